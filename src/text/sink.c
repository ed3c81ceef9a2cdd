#include "text/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_LINKS = 40, MAX_NAME_ATTEMPTS = 1000 };

bool miniml_path_ends(const char *path, const char *ending) {
    if (strlen(path) < strlen(ending))
        return false;
    for (path += strlen(path) - strlen(ending); *path; path++, ending++)
        if ((*path >= 'A' && *path <= 'Z' ? *path - 'A' + 'a' : *path) != *ending)
            return false;
    return true;
}

const char *miniml_path_name(const char *path) {
#if defined(_WIN32)
    static const char separators[] = "/\\:";
#else
    static const char separators[] = "/";
#endif
    for (const char *found; (found = strpbrk(path, separators)) != NULL;)
        path = found + 1;
    return path;
}

/* Each system supplies four steps, which leave the cause of a failure in errno:
 *
 * find_target       Follows links, and says whether the target is a file that can be replaced.
 * create_temporary  Opens a new file, or sets `taken` if there is one of that name.
 * sync_stream       Waits for the bytes to reach the disk.
 * replace_target    Gives the target the temporary file's bytes, and leaves no temporary file. */
typedef enum target_kind { TARGET_FILE, TARGET_DEVICE, TARGET_REFUSED } target_kind;

#if !defined(MINIML_PORTABLE) && defined(_WIN32)

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

static target_kind find_target(miniml_buffer *target) {
    char full[8]; /* devices and pipes, however they are spelled, resolve to \\.\ and a name */
    const DWORD length = GetFullPathNameA(target->bytes, sizeof full, full, NULL);
    const char *path = length > 0 && length < sizeof full ? full : target->bytes;
    return strncmp(path, "\\\\.\\", 4) == 0 ? TARGET_DEVICE : TARGET_FILE;
}

static FILE *create_temporary(miniml_sink *sink, bool *taken) {
    const int flags = _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT;
    const int file = _open(sink->temporary.bytes, flags, _S_IREAD | _S_IWRITE);
    *taken = file < 0 && errno == EEXIST;
    FILE *stream = file < 0 ? NULL : _fdopen(file, "wb");
    if (file >= 0 && !stream) {
        _close(file);
        (void)remove(sink->temporary.bytes);
    }
    return stream;
}

static bool sync_stream(FILE *stream) {
    return _commit(_fileno(stream)) == 0;
}

static bool replace_target(miniml_sink *sink) {
    errno = EACCES;
    return MoveFileExA(sink->temporary.bytes, sink->target.bytes,
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}

#elif !defined(MINIML_PORTABLE) && (defined(__unix__) || defined(__APPLE__))

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

/* Such as /dev/stdout. It may lead to a plain file, but one that the shell is holding open. */
static bool names_descriptor(const char *path) {
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
}

static void follow_links(miniml_buffer *path) {
    for (int hops = 0; hops < MAX_LINKS && !path->failure; hops++) {
        char link[4096];
        const ssize_t length = readlink(path->bytes, link, sizeof link);
        if (length <= 0 || names_descriptor(path->bytes))
            return;
        path->size = link[0] == '/' ? 0 : (size_t)(miniml_path_name(path->bytes) - path->bytes);
        miniml_buffer_add(path, link, (size_t)length);
    }
}

static target_kind find_target(miniml_buffer *target) {
    follow_links(target);
    struct stat facts;
    if (target->failure)
        return TARGET_REFUSED;
    if (stat(target->bytes, &facts) != 0)
        return errno == ENOENT ? TARGET_FILE : TARGET_REFUSED;
    if (!S_ISREG(facts.st_mode) || names_descriptor(target->bytes))
        return TARGET_DEVICE;
    /* A rename would not respect write protection. */
    return access(target->bytes, W_OK) == 0 ? TARGET_FILE : TARGET_REFUSED;
}

/* With an ACL, a mode's group bits are only a mask. And a new file has its folder's default ACL,
 * which the old one may not have had. */
static bool inherit_acl(int file, const char *old) {
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    char acl[2048];
    const ssize_t size = getxattr(old, name, acl, sizeof acl);
    if (size >= 0)
        return fsetxattr(file, name, acl, (size_t)size, 0) == 0;
    return errno == ENOTSUP ||
           (errno == ENODATA && (!fremovexattr(file, name) || errno == ENODATA));
#else
    (void)file;
    (void)old;
    return true;
#endif
}

/* False if the file would not be open to the same people as the old one. */
static bool inherit_rights(int file, const char *path, const struct stat *old) {
    struct stat facts;
    if (fstat(file, &facts) != 0 ||
        (fchown(file, old->st_uid, old->st_gid) != 0 && facts.st_gid != old->st_gid &&
         fchown(file, (uid_t)-1, old->st_gid) != 0))
        return false;
    return inherit_acl(file, path) &&
           (fchmod(file, old->st_mode & 0777) == 0 || facts.st_mode == old->st_mode);
}

static int create_file(const char *path, mode_t mode) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Whether errno says that a folder's entry cannot change, though its file might. */
static bool entry_is_fixed(void) {
    return errno == EBUSY || errno == EXDEV || errno == EROFS || errno == EACCES || errno == EPERM;
}

static int create_elsewhere(miniml_buffer *path) {
    const char *folder = getenv("TMPDIR");
    char name[64];
    (void)snprintf(name, sizeof name, "%s", miniml_path_name(path->bytes));
    path->size = 0;
    miniml_buffer_format(path, "%s/%s", folder && *folder ? folder : "/tmp", name);
    return path->failure ? -1 : create_file(path->bytes, 0600);
}

static FILE *create_temporary(miniml_sink *sink, bool *taken) {
    struct stat old;
    const bool replacing = stat(sink->target.bytes, &old) == 0;
    int file = create_file(sink->temporary.bytes, replacing ? 0600 : 0666);
    sink->in_place = replacing && (file < 0 ? entry_is_fixed()
                                            : !inherit_rights(file, sink->target.bytes, &old));
    if (file < 0 && sink->in_place)
        file = create_elsewhere(&sink->temporary);
    *taken = file < 0 && errno == EEXIST;
    if (file < 0)
        return NULL;
    FILE *stream = fdopen(file, "wb");
    if (!stream) {
        close(file);
        (void)remove(sink->temporary.bytes);
    }
    return stream;
}

static bool sync_file(int file) {
    return fsync(file) == 0 || errno == EINVAL; /* some file systems cannot */
}

static bool sync_stream(FILE *stream) {
    return sync_file(fileno(stream));
}

static bool copy_bytes(int to, int from, off_t start, off_t end) {
    char block[4096];
    while (start < end) {
        const size_t size =
            end - start < (off_t)sizeof block ? (size_t)(end - start) : sizeof block;
        const ssize_t got = pread(from, block, size, start);
        const ssize_t put = got > 0 ? pwrite(to, block, (size_t)got, start) : -1;
        if (put <= 0)
            return false;
        start += put;
    }
    return true;
}

/* What lies past the old end goes first, so that a full disk shows while the old bytes are whole.
 */
static bool copy_over(miniml_sink *sink, int to, int from) {
    const off_t old_size = lseek(to, 0, SEEK_END), size = lseek(from, 0, SEEK_END);
    if (old_size < 0 || size < 0)
        return false;
    if (!copy_bytes(to, from, old_size, size) || !sync_file(to)) {
        const int cause = errno;
        sink->torn = ftruncate(to, old_size) != 0;
        errno = cause;
        return false;
    }
    sink->torn = !copy_bytes(to, from, 0, size < old_size ? size : old_size) ||
                 ftruncate(to, size) != 0 || !sync_file(to);
    return !sink->torn;
}

/* A file that is a mount point, as a container's often is, can be written but not renamed over. */
static bool replace_target(miniml_sink *sink) {
    if (!sink->in_place && rename(sink->temporary.bytes, sink->target.bytes) == 0)
        return true;
    if (!sink->in_place && !entry_is_fixed())
        return false;
    const int from = open(sink->temporary.bytes, O_RDONLY | O_CLOEXEC);
    const int to = from < 0 ? -1 : open(sink->target.bytes, O_WRONLY | O_CLOEXEC);
    const bool copied = to >= 0 && copy_over(sink, to, from);
    const int cause = errno;
    if (to >= 0)
        close(to);
    if (from >= 0)
        close(from);
    if (copied)
        (void)remove(sink->temporary.bytes);
    errno = cause;
    return copied;
}

#else

/* ISO C knows nothing of devices, so only a name can keep /dev/null from being replaced. */
static target_kind find_target(miniml_buffer *target) {
    const bool device =
        strncmp(target->bytes, "/dev/", 5) == 0 && strncmp(target->bytes, "/dev/shm/", 9) != 0;
    return device ? TARGET_DEVICE : TARGET_FILE;
}

static bool can_open(const char *path, const char *mode) {
    FILE *stream = fopen(path, mode);
    return stream && fclose(stream) == 0;
}

static FILE *create_temporary(miniml_sink *sink, bool *taken) {
    *taken = can_open(sink->temporary.bytes, "rb");
    return *taken ? NULL : fopen(sink->temporary.bytes, "wb");
}

static bool sync_stream(FILE *stream) {
    return fflush(stream) == 0;
}

/* Where rename does not replace a file, as on Windows, the old one first steps aside. */
static bool replace_target(miniml_sink *sink) {
    const char *temporary = sink->temporary.bytes, *target = sink->target.bytes;
    if (rename(temporary, target) == 0)
        return true;
    miniml_buffer aside = miniml_buffer_start(&sink->out.allocator);
    miniml_buffer_format(&aside, "%s.old", temporary);
    const bool moved =
        !aside.failure && can_open(target, "r+b") && rename(target, aside.bytes) == 0;
    const bool replaced = moved && rename(temporary, target) == 0;
    if (moved)
        (void)(replaced ? remove(aside.bytes) : rename(aside.bytes, target));
    miniml_buffer_release(&aside);
    return replaced;
}

#endif

/* Keeps the first failure and its cause. */
static bool sink_step(miniml_sink *sink, bool succeeded) {
    if (!succeeded && !sink->out.failure) {
        sink->out.failure = MINIML_ERROR_FILE;
        sink->cause = errno;
    }
    return succeeded;
}

static bool drain_to_stream(void *context, const void *bytes, size_t size) {
    miniml_sink *sink = context;
    return sink_step(sink, fwrite(bytes, 1, size, sink->stream) == size);
}

void miniml_sink_attach(miniml_sink *sink, FILE *stream, const miniml_allocator *allocator) {
    const miniml_buffer empty = miniml_buffer_start(allocator);
    *sink = (miniml_sink){.out = empty, .stream = stream, .target = empty, .temporary = empty};
    sink->out.drain = drain_to_stream;
    sink->out.context = sink;
}

/* In the target's folder, since a rename cannot cross file systems, and with a name of its own,
 * since the target's may already be as long as names can be. */
static FILE *open_temporary(miniml_sink *sink) {
    const size_t folder = (size_t)(miniml_path_name(sink->target.bytes) - sink->target.bytes);
    const unsigned long first = (unsigned long)((uintptr_t)sink + (uintptr_t)time(NULL));
    FILE *stream = NULL;
    bool taken = true;
    for (unsigned long attempt = 0; taken && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        sink->temporary.size = 0;
        miniml_buffer_add(&sink->temporary, sink->target.bytes, folder);
        miniml_buffer_format(&sink->temporary, ".miniml-%lx.tmp", first + attempt);
        if (sink->temporary.failure)
            return NULL;
        stream = create_temporary(sink, &taken);
    }
    return stream;
}

miniml_status miniml_sink_open(miniml_sink *sink, const char *path,
                               const miniml_allocator *allocator, miniml_error *error) {
    MINIML_REQUIRE(path, error);
    if (!*path)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "path is empty");
    miniml_sink_attach(sink, NULL, allocator);
    sink->path = path;
    miniml_buffer_text(&sink->target, path);
    const target_kind kind = sink->target.failure ? TARGET_REFUSED : find_target(&sink->target);
    if (kind != TARGET_REFUSED)
        sink->stream = kind == TARGET_DEVICE ? fopen(path, "ab") : open_temporary(sink);
    if (sink->target.failure || sink->temporary.failure)
        sink->out.failure = MINIML_ERROR_MEMORY;
    if (!sink_step(sink, sink->stream != NULL))
        return miniml_sink_close(sink, MINIML_OK, error);
    (void)setvbuf(sink->stream, NULL, _IONBF, 0); /* `out` is the buffer */
    return MINIML_OK;
}

static void finish_stream(miniml_sink *sink) {
    miniml_buffer_flush(&sink->out);
    sink_step(sink, fflush(sink->stream) == 0);
    const bool replacing = sink->temporary.size > 0;
    if (replacing && !sink->out.failure)
        sink_step(sink, sync_stream(sink->stream));
    if (sink->path)
        sink_step(sink, fclose(sink->stream) == 0);
    if (replacing && (sink->out.failure || !sink_step(sink, replace_target(sink))) && !sink->torn)
        (void)remove(sink->temporary.bytes);
}

static miniml_status explain_failure(const miniml_sink *sink, miniml_error *error) {
    if (sink->out.failure == MINIML_ERROR_MEMORY)
        return MINIML_NO_MEMORY(error);
    if (sink->torn)
        return MINIML_FAIL(error, MINIML_ERROR_FILE,
                           "%.180s is half written: %s; the whole new file is %.220s", sink->path,
                           strerror(sink->cause), sink->temporary.bytes);
    return MINIML_FAIL(error, MINIML_ERROR_FILE, "cannot write %.300s: %s",
                       sink->path ? sink->path : "the output", strerror(sink->cause));
}

miniml_status miniml_sink_close(miniml_sink *sink, miniml_status status, miniml_error *error) {
    if (status)
        sink->out.failure = status;
    if (sink->stream)
        finish_stream(sink);
    if (!status && sink->out.failure)
        status = explain_failure(sink, error);
    miniml_buffer_release(&sink->out);
    miniml_buffer_release(&sink->target);
    miniml_buffer_release(&sink->temporary);
    return status;
}
