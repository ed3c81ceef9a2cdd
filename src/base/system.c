#include "base/system.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

#if MINIML_THREADS && !defined(_WIN32)
#include <sys/mman.h>
#include <unistd.h>
#endif

#define CGROUP_PATH_SIZE 512

#if defined(__linux__) && !defined(MINIML_PORTABLE)
#define READ_MODE "re" /* closed on exec, in case another thread forks */
#else
#define READ_MODE "r"
#endif

/* Reads the start of a file as a string, which is empty if there is no such file. */
static void read_start(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, READ_MODE);
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file)
        (void)fclose(file);
}

/* The file's first two numbers; 0 for any that is not there. */
static void read_numbers(const char *folder, const char *name, long *first, long *second) {
    char path[CGROUP_PATH_SIZE + 32];
    char text[64];
    char *rest = NULL;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    read_start(path, text, sizeof text);
    *first = strtol(text, &rest, 10);
    *second = strtol(rest, NULL, 10);
}

static size_t folder_quota(const char *folder, bool unified) {
    long quota = 0;
    long period = 0;
    long unused = 0;
    read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (!unified && quota > 0)
        read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
    return quota > 0 && period > 0 ? miniml_groups((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* `line` is "id:controllers:/path", with no controllers in version 2. */
static size_t group_quota(char *line, const char *mount) {
    char *controllers = strchr(line, ':');
    char *path = controllers ? strchr(++controllers, ':') : NULL;
    if (!path)
        return SIZE_MAX;
    const bool unified = path == controllers;
    if (!unified && !strstr(controllers, "cpu,") && !strstr(controllers, "cpu:"))
        return SIZE_MAX;

    size_t cores = SIZE_MAX;
    for (char *end = strchr(++path, '\0'); end; end = strrchr(path, '/')) {
        char folder[CGROUP_PATH_SIZE];
        *end = '\0';
        (void)snprintf(folder, sizeof folder, "%s%s%s", mount, unified ? "" : "/cpu", path);
        cores = miniml_min(cores, folder_quota(folder, unified));
    }
    return cores;
}

size_t miniml_cgroup_cores(const char *membership, const char *mount) {
    char text[4096];
    read_start(membership, text, sizeof text);
    size_t cores = SIZE_MAX;
    char *end = NULL;
    for (char *line = text; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        *end = '\0';
        cores = miniml_min(cores, group_quota(line, mount));
    }
    return cores;
}

size_t miniml_core_count(void) {
#if !MINIML_THREADS
    return 1;
#elif defined(_WIN32)
    DWORD_PTR process = 1;
    DWORD_PTR machine = 1;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &machine);
    size_t cores = 0;
    for (; process; process &= process - 1)
        cores++;
    return miniml_max(1, cores);
#elif defined(__linux__)
    cpu_set_t allowed;
    const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    if (cores < 2)
        return 1;
    return miniml_min((size_t)cores, miniml_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
#else
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 2 ? 1 : (size_t)cores;
#endif
}

void miniml_prefer_large_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    const size_t page = (size_t)2 << 20;
    const size_t lead = (0 - (uintptr_t)memory) % page;
    if (bytes >= lead + page)
        (void)madvise((char *)memory + lead, (bytes - lead) / page * page, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)bytes;
#endif
}
