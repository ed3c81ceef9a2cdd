/* What the operating system says about cores and pages. */
#ifndef MINIML_BASE_SYSTEM_H
#define MINIML_BASE_SYSTEM_H

#include "base/base.h"

/* How many cores the process may keep busy, by its affinity mask and its cgroup quota. This reads
 * files, so ask only once a job is known to merit threads. */
size_t miniml_core_count(void);

/* The tightest CPU quota, in whole cores, of the cgroups (v1 or v2) that the file `membership`
 * lists and of their parents, under the folder `mount`; SIZE_MAX if there is none. */
size_t miniml_cgroup_cores(const char *membership, const char *mount);

/* A hint that a large block is about to be used whole. */
void miniml_prefer_large_pages(void *memory, size_t bytes);

#endif
