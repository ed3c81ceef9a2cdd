/* Scratch files, in a folder for each test process under one that main removes. */
#include "support/support.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[1024];

/* What was handed out stays on this list, so that it is no leak. */
static void **kept;

static char *keep(size_t size) {
    void **block = calloc(1, 2 * sizeof *block + size);
    ck_assert_ptr_nonnull(block);
    block[0] = kept;
    kept = block;
    return (char *)(block + 2);
}

bool scratch_open(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/miniml-test-XXXXXX", parent && *parent ? parent : "/tmp");
    return mkdtemp(root) != NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

void scratch_close(void) {
    if (nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        perror(root);
}

const char *scratch_path(const char *name) {
    const size_t size = sizeof root + 32 + strlen(name);
    char *path = keep(size);
    const size_t length = (size_t)snprintf(path, size, "%s/%ld/", root, (long)getpid());
    ck_assert_msg(mkdir(path, 0700) == 0 || errno == EEXIST, "cannot make %s", path);
    snprintf(path + length, size - length, "%s", name);
    return path;
}

const char *scratch_bytes(const char *name, const void *bytes, size_t size) {
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file != NULL, "cannot write %s", path);
    ck_assert(size == 0 || fwrite(bytes, 1, size, file) == size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *scratch_text(const char *name, const char *text) {
    return scratch_bytes(name, text, strlen(text));
}

char *file_contents(const char *path, size_t *size) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file && fstat(fileno(file), &status) == 0, "cannot read %s", path);
    const size_t length = (size_t)status.st_size;
    char *bytes = keep(length + 1);
    ck_assert_uint_eq(fread(bytes, 1, length, file), length);
    fclose(file);
    if (size)
        *size = length;
    return bytes;
}
