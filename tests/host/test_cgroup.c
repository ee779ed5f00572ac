/* Version 2's files, which a machine with version 1 cannot give a test. */
#include "host/cgroup.h"
#include "tests/host/fake_sysfs.h"

#include <math.h>
#include <unistd.h>

/* A container sees its own group at the top, whatever path the kernel gives for it. */
static void a_container_s_quota_and_throttling_are_read(G_GNUC_UNUSED void **state) {
    sysfs_put("fs/cgroup/cpu.max", "150000 100000");
    sysfs_put("fs/cgroup/cpu.stat", "usage_usec 9\nuser_usec 5\nsystem_usec 4\nnr_periods 70\n"
                                    "nr_throttled 3\nthrottled_usec 1250\nnr_bursts 0");
    assert_float_equal(cgroup_cpu_quota(), 1.5, 0);

    const int statistics = cgroup_open_statistics();
    assert_int_equal(cgroup_throttled_ns(statistics), 1250000);
    close(statistics);
}

static void a_machine_without_cgroups_has_no_limits(G_GNUC_UNUSED void **state) {
    assert_true(isnan(cgroup_cpu_quota()));
    assert_int_equal(cgroup_throttled_ns(cgroup_open_statistics()), 0);
    assert_false(cgroup_forbids_real_time());
}

int main(void) {
    const struct CMUnitTest tests[] = {sysfs_test(a_container_s_quota_and_throttling_are_read),
                                       sysfs_test(a_machine_without_cgroups_has_no_limits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
