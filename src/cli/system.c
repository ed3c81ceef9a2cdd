/* Signals, terminals, clocks and files: POSIX where there is one, and otherwise ISO C. */
#if !defined(MINIML_PORTABLE) && (defined(__unix__) || defined(__APPLE__))
#define HAS_POSIX
#define _DEFAULT_SOURCE      /* NOLINT: the C library asks for these names */
#define _DARWIN_C_SOURCE     /* NOLINT */
#define _FILE_OFFSET_BITS 64 /* NOLINT */
#endif

#include "cli/cli.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if defined(HAS_POSIX)
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#elif defined(_WIN32) && !defined(MINIML_PORTABLE)
#include <io.h>
#endif

#define USUAL_COLUMNS 80

static volatile sig_atomic_t interrupt_seen;

void survive_failed_writes(void) {
#ifdef SIGPIPE
    signal(SIGPIPE, SIG_IGN);
#endif
#ifdef SIGXFSZ
    signal(SIGXFSZ, SIG_IGN);
#endif
}

/* It stays installed, so that a second Ctrl-C cannot cut the save short. */
static void note_interrupt(int number) {
    signal(number, note_interrupt);
    interrupt_seen = 1;
}

void catch_interrupts(void) {
    signal(SIGINT, note_interrupt);
}

bool interrupted(void) {
    return interrupt_seen != 0;
}

#ifdef HAS_POSIX

double seconds_now(void) {
    struct timespec now = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

size_t terminal_columns(FILE *stream) {
    struct winsize size;
    if (!isatty(fileno(stream)))
        return 0;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return USUAL_COLUMNS;
    return size.ws_col;
}

bool holds_file(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

/* Only the file system knows which spellings are one name, so the file is made for a moment. */
static bool same_new_file(const char *path, const char *other) {
    int trial = open(path, O_WRONLY | O_CREAT, 0600);
    if (trial < 0)
        return strcmp(path, other) == 0;
    close(trial);
    bool same = holds_file(other);
    char *made = realpath(path, NULL); /* `path` may be a link to it */
    remove(made ? made : path);
    free(made);
    return same;
}

bool same_file(const char *path, const char *other) {
    struct stat first;
    struct stat second;
    bool has_other = stat(other, &second) == 0;
    if (stat(path, &first) != 0)
        return errno == ENOENT && !has_other && same_new_file(path, other);
    return has_other && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool can_write(const char *path) {
    struct stat found;
    if (stat(path, &found) == 0) {
        errno = EISDIR;
        return !S_ISDIR(found.st_mode) && access(path, W_OK) == 0;
    }
    if (errno != ENOENT)
        return false;
    char folder[FILENAME_MAX + 1];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    return access(folder, W_OK | X_OK) == 0;
}

#else

double seconds_now(void) {
    return (double)clock() /
           (double)CLOCKS_PER_SEC; /* one thread's time or, on Windows, real time */
}

size_t terminal_columns(FILE *stream) {
#if defined(_WIN32) && !defined(MINIML_PORTABLE)
    return _isatty(_fileno(stream)) ? USUAL_COLUMNS : 0;
#else
    (void)stream;
    return 0;
#endif
}

/* A name that can be renamed to itself is taken. */
bool holds_file(const char *path) {
    FILE *existing = fopen(path, "r+b");
    if (existing)
        fclose(existing);
    return existing || rename(path, path) == 0;
}

/* ISO C cannot tell two names for one file from two copies, so this says yes to both. A file that
 * is not there yet is made for a moment. */
bool same_file(const char *path, const char *other) {
    FILE *trial = holds_file(path) || holds_file(other) ? NULL : fopen(path, "ab");
    if (trial) {
        fclose(trial);
        bool appeared = holds_file(other);
        remove(path);
        return appeared;
    }
    FILE *first = fopen(path, "rb");
    FILE *second = first && fseek(first, 0, SEEK_SET) == 0 ? fopen(other, "rb") : NULL;
    bool same = strcmp(path, other) == 0;
    if (second && fseek(second, 0, SEEK_SET) == 0) {
        int byte = getc(first);
        while (byte != EOF && byte == getc(second))
            byte = getc(first);
        same = same || (byte == EOF && ftell(first) > 0 && getc(second) == EOF);
    }
    if (second)
        fclose(second);
    if (first)
        fclose(first);
    return same;
}

bool can_write(const char *path) {
    FILE *existing = fopen(path, "r+b");
    if (existing)
        return fclose(existing) == 0;

    int reason = errno;
    if (holds_file(path)) {
        errno = reason;
        return false;
    }
    FILE *trial = fopen(path, "ab");
    return trial && fclose(trial) == 0 && remove(path) == 0;
}

#endif
