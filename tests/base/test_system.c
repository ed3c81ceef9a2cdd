/* Counting the cores that the process may use, with cgroups mocked in a scratch folder. */
#include "support/support.h"

#include "base/system.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#define NO_QUOTA SIZE_MAX

static const struct {
    size_t cores;
    const char *membership;
    const char *files[4][2];
} groups[] = {
    /* Version 2. */
    {2, "0::/\n", {{"cpu.max", "200000 100000\n"}}},
    {2, "0::/a\n", {{"a/cpu.max", "150000 100000\n"}}},
    {1, "0::/a\n", {{"a/cpu.max", "1000 100000\n"}}},
    {NO_QUOTA, "0::/a\n", {{"a/cpu.max", "max 100000\n"}}},
    {3, "0::/a/b\n", {{"a/cpu.max", "300000 100000\n"}, {"a/b/cpu.max", "800000 100000\n"}}},
    {4, "0::/seen/only/by/the/host\n", {{"cpu.max", "400000 100000\n"}}},
    {NO_QUOTA, "0::/\n", {{"a/cpu.max", "100000 100000\n"}}},
    /* Version 1. */
    {5,
     "9:memory:/m\n4:cpu,cpuacct:/a\n0::/\n",
     {{"cpu/a/cpu.cfs_quota_us", "250000\n"}, {"cpu/a/cpu.cfs_period_us", "50000\n"}}},
    {6,
     "4:cpuacct,cpu:/docker/0123\n",
     {{"cpu/cpu.cfs_quota_us", "600000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}},
    {NO_QUOTA,
     "4:cpu:/a\n",
     {{"cpu/a/cpu.cfs_quota_us", "-1\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}},
    {NO_QUOTA,
     "5:cpuset:/a\n",
     {{"cpu/a/cpu.cfs_quota_us", "100000\n"}, {"cpu/a/cpu.cfs_period_us", "100000\n"}}},
    /* Files that make no sense set no limit. */
    {NO_QUOTA, "0::/\n", {{"cpu.max", "100000 0\n"}}},
    {NO_QUOTA, "0::/\n", {{"cpu.max", ""}}},
    {NO_QUOTA, "4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "100000\n"}}},
    {NO_QUOTA, "\nnonsense\n7:\n", {{"cpu.max", "100000 100000\n"}}},
};

static const char *mock_mount(void) {
    static const char *const folders[] = {"fs", "fs/a", "fs/a/b", "fs/cpu", "fs/cpu/a"};
    for (size_t i = 0; i < MINIML_COUNT(folders); i++)
        ck_assert_int_eq(mkdir(scratch_path(folders[i]), 0700), 0);
    return scratch_path("fs");
}

START_TEST(finds_the_tightest_quota) {
    const char *mount = mock_mount();
    for (size_t i = 0; groups[_i].files[i][0]; i++) {
        char name[64];
        snprintf(name, sizeof name, "fs/%s", groups[_i].files[i][0]);
        scratch_text(name, groups[_i].files[i][1]);
    }
    ck_assert_uint_eq(miniml_cgroup_cores(scratch_text("cgroup", groups[_i].membership), mount),
                      groups[_i].cores);
}
END_TEST

START_TEST(survives_a_missing_list_and_a_very_long_path) {
    const char *mount = mock_mount();
    char line[3000] = "0::/";
    memset(line + 4, 'x', sizeof line - 6);
    line[sizeof line - 2] = '\n';
    scratch_text("fs/cpu.max", "200000 100000\n");
    ck_assert_uint_eq(miniml_cgroup_cores(scratch_path("absent"), mount), NO_QUOTA);
    ck_assert_uint_eq(miniml_cgroup_cores(scratch_text("cgroup", line), mount), 2);
}
END_TEST

START_TEST(counts_no_more_cores_than_the_affinity_mask_allows) {
    ck_assert_uint_ge(miniml_core_count(), 1);
#ifdef __linux__
    cpu_set_t allowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    ck_assert_uint_le(miniml_core_count(), (size_t)CPU_COUNT(&allowed));
    for (size_t core = 0; CPU_COUNT(&allowed) > 1; core++)
        CPU_CLR(core, &allowed);
    ck_assert_int_eq(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    ck_assert_uint_eq(miniml_core_count(), 1);
#endif
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("system", survives_a_missing_list_and_a_very_long_path,
                         counts_no_more_cores_than_the_affinity_mask_allows);
    suite_add_loop(suite, finds_the_tightest_quota, MINIML_COUNT(groups));
    return suite;
}
