#include "support/sample_models.h"

#include "text/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

static const miniml_allocator heap;

/* These two stand in for the C library's, and fail on request. */
static int rename_error;
static int syncs_until_failure;

int rename(const char *from, const char *to) { /* NOLINT: libc has its own parameter names */
    errno = rename_error;
    return rename_error ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int fsync(int file) { /* NOLINT */
    errno = ENOSPC;
    return file < 0 || --syncs_until_failure == 0 ? -1 : 0;
}

static miniml_status write_text(const char *path, const char *text, miniml_error *error) {
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &heap, error));
    miniml_buffer_text(&sink.out, text);
    return miniml_sink_close(&sink, MINIML_OK, error);
}

START_TEST(replaces_a_file_only_at_the_end) {
    const char *path = scratch_text("file", "old");
    miniml_sink sink;
    ASSERT_OK(miniml_sink_open(&sink, path, &heap, &error));
    miniml_buffer_text(&sink.out, "new");
    miniml_buffer_flush(&sink.out);
    ck_assert_str_eq(file_contents(path, NULL), "old");
    ASSERT_OK(write_text(path, "rival", &error));
    ASSERT_OK(miniml_sink_close(&sink, MINIML_OK, &error));
    ck_assert_str_eq(file_contents(path, NULL), "new");
    ck_assert_uint_eq(scratch_count(), 1);
}
END_TEST

START_TEST(a_writers_failure_keeps_the_old_file) {
    const char *path = scratch_text("file", "old");
    miniml_sink sink;
    ASSERT_OK(miniml_sink_open(&sink, path, &heap, &error));
    miniml_buffer_text(&sink.out, "half");
    ck_assert_int_eq(miniml_sink_close(&sink, MINIML_ERROR_DATA, NULL), MINIML_ERROR_DATA);
    ck_assert_str_eq(file_contents(path, NULL), "old");
    ck_assert_uint_eq(scratch_count(), 1);
}
END_TEST

START_TEST(a_failed_rename_keeps_the_old_file) {
    const char *path = scratch_text("file", "old");
    rename_error = EIO;
    ASSERT_FAILS(write_text(path, "new", &error), MINIML_ERROR_FILE, strerror(EIO));
    ck_assert_str_eq(file_contents(path, NULL), "old");
    ck_assert_uint_eq(scratch_count(), 1);
}
END_TEST

START_TEST(bad_paths_name_their_cause) {
    static char endless[5001];
    memset(endless, 'x', sizeof endless - 1);
    ASSERT_FAILS(write_text(endless, "", &error), MINIML_ERROR_FILE, "too long");
    ASSERT_FAILS(write_text(scratch_path("no/file"), "", &error), MINIML_ERROR_FILE, "No such");
    ASSERT_FAILS(write_text(NULL, "", &error), MINIML_ERROR_ARGUMENT, "path is NULL");
    ASSERT_FAILS(write_text("", "", &error), MINIML_ERROR_ARGUMENT, "empty");
    ck_assert_int_eq(mkdir(scratch_path("folder"), 0700), 0);
    ASSERT_FAILS(write_text(scratch_path("folder"), "", &error), MINIML_ERROR_FILE, "directory");
    ck_assert_uint_eq(scratch_count(), 1);
    ck_assert_int_eq(rmdir(scratch_path("folder")), 0);

    endless[255] = '\0';
    ASSERT_OK(write_text(scratch_path(endless), "the longest name", &error));
}
END_TEST

START_TEST(a_descriptor_is_written_in_place) {
    const char *path = scratch_text("log", "first ");
    const int file = open(path, O_WRONLY | O_APPEND);
    char name[32];
    snprintf(name, sizeof name, "/dev/fd/%d", file);
    ASSERT_OK(write_text(name, "second ", &error));
    ck_assert_int_eq(write(file, "third", 5), 5);
    close(file);
    ck_assert_str_eq(file_contents(path, NULL), "first second third");
}
END_TEST

START_TEST(a_closed_pipe_is_reported) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    FILE *stream = fdopen(ends[1], "w");
    miniml_sink sink;
    miniml_sink_attach(&sink, stream, &heap);
    miniml_buffer_text(&sink.out, "unheard");
    ASSERT_FAILS(miniml_sink_close(&sink, MINIML_OK, &error), MINIML_ERROR_FILE, "Broken pipe");
    fclose(stream);
}
END_TEST

START_TEST(splits_paths) {
    ck_assert(miniml_path_ends("a/b.NPY", ".npy"));
    ck_assert(!miniml_path_ends("npy", ".npy") && !miniml_path_ends("a.npz", ".npy"));
    ck_assert_str_eq(miniml_path_name("a/b/c.h"), "c.h");
    ck_assert_str_eq(miniml_path_name("c.h"), "c.h");
}
END_TEST

#ifndef MINIML_PORTABLE

static unsigned mode_of(const char *path) {
    struct stat facts;
    ck_assert_int_eq(lstat(path, &facts), 0);
    return facts.st_mode;
}

START_TEST(keeps_a_files_rights) {
    const char *path = scratch_path("file");
    umask(027);
    ASSERT_OK(write_text(path, "new", &error));
    ck_assert_uint_eq(mode_of(path) & 0777, 0640);
    ck_assert_int_eq(chmod(path, 0604), 0);
    ASSERT_OK(write_text(path, "newer", &error));
    ck_assert_uint_eq(mode_of(path) & 0777, 0604);

    ck_assert_int_eq(chmod(path, 0400), 0);
    if (access(path, W_OK) != 0) /* root may write anything */
        ASSERT_FAILS(write_text(path, "newest", &error), MINIML_ERROR_FILE, "denied");
}
END_TEST

START_TEST(a_mount_point_is_written_over) {
    static char large[20000];
    for (size_t i = 0; i + 1 < sizeof large; i++)
        large[i] = (char)('a' + i % 23);
    const char *path = scratch_text("file", "old"), *texts[] = {large, "less", ""};
    rename_error = EBUSY;
    for (size_t i = 0; i < MINIML_COUNT(texts); i++) {
        ASSERT_OK(write_text(path, texts[i], &error));
        ck_assert(strcmp(file_contents(path, NULL), texts[i]) == 0);
        ck_assert_uint_eq(scratch_count(), 1);
    }
}
END_TEST

/* The syncs are of the temporary file, of a mount point's new tail, and of all of it. */
START_TEST(a_failed_sync_leaves_one_file_whole) {
    const char *path = scratch_text("file", "old");
    rename_error = _i ? EBUSY : 0;
    syncs_until_failure = _i + 1;
    miniml_error error;
    ck_assert_int_eq(write_text(path, "longer", &error), MINIML_ERROR_FILE);
    ck_assert_ptr_nonnull(strstr(error.message, strerror(ENOSPC)));
    if (_i < 2)
        ck_assert_str_eq(file_contents(path, NULL), "old");
    else
        ck_assert_str_eq(file_contents(strrchr(error.message, ' ') + 1, NULL), "longer");
    ck_assert_uint_eq(scratch_count(), _i < 2 ? 1 : 2);
}
END_TEST

#ifdef __linux__

static const char access_acl[] = "system.posix_acl_access";

/* Version 2, then a tag, rights and an id for each entry. */
static const unsigned char one_guest[] = {
    2,  0, 0, 0,                     /* */
    1,  0, 6, 0, 255, 255, 255, 255, /* user::rw- */
    2,  0, 6, 0, 57,  48,  0,   0,   /* user:12345:rw- */
    4,  0, 0, 0, 255, 255, 255, 255, /* group::--- */
    16, 0, 6, 0, 255, 255, 255, 255, /* mask::rw- */
    32, 0, 0, 0, 255, 255, 255, 255, /* other::--- */
};

START_TEST(keeps_a_files_acl) {
    const char *path = scratch_text("file", "old");
    if (setxattr(path, access_acl, one_guest, sizeof one_guest, 0) != 0)
        return; /* this file system has none */
    ASSERT_OK(write_text(path, "new", &error));
    unsigned char acl[256];
    ck_assert_int_eq(getxattr(path, access_acl, acl, sizeof acl), sizeof one_guest);
    ck_assert_mem_eq(acl, one_guest, sizeof one_guest);
}
END_TEST

START_TEST(only_a_new_file_takes_the_folders_acl) {
    const char *old = scratch_text("old", ""), *fresh = scratch_path("fresh");
    ck_assert_int_eq(chmod(old, 0640), 0);
    if (setxattr(scratch_path(""), "system.posix_acl_default", one_guest, sizeof one_guest, 0) != 0)
        return;
    ASSERT_OK(write_text(old, "new", &error));
    ASSERT_OK(write_text(fresh, "new", &error));
    ck_assert_int_eq(getxattr(old, access_acl, NULL, 0), -1);
    ck_assert_uint_eq(mode_of(old) & 0777, 0640);
    ck_assert_int_eq(getxattr(fresh, access_acl, NULL, 0), sizeof one_guest);
    ck_assert_int_eq(removexattr(scratch_path(""), "system.posix_acl_default"), 0);
}
END_TEST

#endif

START_TEST(follows_links) {
    ck_assert_int_eq(symlink("file", scratch_path("relative")), 0);
    ck_assert_int_eq(symlink(scratch_path("relative"), scratch_path("absolute")), 0);
    ASSERT_OK(write_text(scratch_path("absolute"), "dangling", &error));
    ASSERT_OK(write_text(scratch_path("absolute"), "new", &error));
    ck_assert_str_eq(file_contents(scratch_path("file"), NULL), "new");
    ck_assert(S_ISLNK(mode_of(scratch_path("absolute"))));
    ck_assert(S_ISLNK(mode_of(scratch_path("relative"))));

    ck_assert_int_eq(symlink("loop", scratch_path("loop")), 0);
    ASSERT_FAILS(write_text(scratch_path("loop"), "", &error), MINIML_ERROR_FILE, "loop");
}
END_TEST

START_TEST(writes_straight_to_a_named_pipe) {
    const char *path = scratch_path("pipe");
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    const int reader = open(path, O_RDONLY | O_NONBLOCK);
    ASSERT_OK(write_text(path, "piped", &error));
    char text[8] = "";
    ck_assert_int_eq(read(reader, text, sizeof text), 5);
    ck_assert_str_eq(text, "piped");
    ck_assert(S_ISFIFO(mode_of(path)));
    close(reader);
}
END_TEST

#endif

Suite *test_suite(void) {
    Suite *suite =
        SUITE("sink", replaces_a_file_only_at_the_end, a_writers_failure_keeps_the_old_file,
              a_failed_rename_keeps_the_old_file, bad_paths_name_their_cause,
              a_descriptor_is_written_in_place, a_closed_pipe_is_reported, splits_paths);
#ifndef MINIML_PORTABLE
    suite_add_loop(suite, keeps_a_files_rights, 1);
    suite_add_loop(suite, a_mount_point_is_written_over, 1);
    suite_add_loop(suite, a_failed_sync_leaves_one_file_whole, 3);
#ifdef __linux__
    suite_add_loop(suite, keeps_a_files_acl, 1);
    suite_add_loop(suite, only_a_new_file_takes_the_folders_acl, 1);
#endif
    suite_add_loop(suite, follows_links, 1);
    suite_add_loop(suite, writes_straight_to_a_named_pipe, 1);
#endif
    return suite;
}
