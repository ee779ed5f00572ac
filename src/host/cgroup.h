/* What this process's control group, which is a container's, allows it of the CPUs. */
#ifndef BOXGATE_HOST_CGROUP_H
#define BOXGATE_HOST_CGROUP_H

#include <glib.h>

/* The tightest CPU quota of the group and those above it, in CPUs; NAN if there is none. */
double cgroup_cpu_quota(void);

/* Opens the statistics of the group that has that quota, or gives -1. */
int cgroup_open_statistics(void);

/* For how long the quota has stopped that group so far, summed over the CPUs. 0 if `statistics` is
 * -1. It does not allocate. */
gint64 cgroup_throttled_ns(int statistics);

/* Whether the kernel gives each group its own real-time budget, and this group has none. */
gboolean cgroup_forbids_real_time(void);

#endif
