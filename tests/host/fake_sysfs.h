/* A temporary tree that stands for /sys. */
#ifndef BOXGATE_TESTS_HOST_FAKE_SYSFS_H
#define BOXGATE_TESTS_HOST_FAKE_SYSFS_H

#include "tests/unit.h"

int sysfs_set_up(void **state);
int sysfs_tear_down(void **state);
#define sysfs_test(test) cmocka_unit_test_setup_teardown(test, sysfs_set_up, sysfs_tear_down)

void sysfs_put(const char *relative, const char *text);

#endif
