#include "host/cgroup.h"

#include "host/sysfs.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

/* The CPU controller is in a hierarchy of version 1 if one lists it, and else in version 2's. */
static char *own_path(gboolean is_version_1) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return g_strdup("/");

    const char *line = is_version_1 ? "^\\d+:(?:[^:]*,)?cpu(?:,[^:]*)?:(.*)$" : "^0::(.*)$";
    g_auto(GStrv) parts = g_regex_split_simple(line, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return g_strdup(parts[0] && parts[1] ? parts[1] : "/");
}

/* The folders of this group and of those above it, innermost first. Some may not exist: a container
 * can be told its path on the host, and have only its own group mounted. */
static GStrv own_groups(void) {
    g_autoptr(GStrvBuilder) groups = g_strv_builder_new();
    g_auto(GStrv) mounts = host_sysfs_glob("fs/cgroup{/cpu,}");
    if (!mounts[0])
        return g_strv_builder_end(groups);

    g_autofree char *path = own_path(g_str_has_suffix(mounts[0], "/cpu"));
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *folder = g_strconcat(mounts[0], path, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(groups, folder);
    }
    return g_strv_builder_end(groups);
}

static double read_number(const char *group, const char *name) {
    g_autofree char *path = g_build_filename(group, name, NULL);
    return host_read_number(path);
}

/* Not above 0 if the group has none, which version 2 writes as "max 100000" and version 1 as -1. */
static double quota_of(const char *group) {
    g_autofree char *path = g_build_filename(group, "cpu.max", NULL);
    g_autofree char *line = host_read_line(path);
    if (line && strchr(line, ' '))
        return g_ascii_strtod(line, NULL) / g_ascii_strtod(strchr(line, ' '), NULL);
    return read_number(group, "cpu.cfs_quota_us") / read_number(group, "cpu.cfs_period_us");
}

/* NULL if no group has a quota. */
static char *tightest_group(void) {
    g_auto(GStrv) groups = own_groups();
    const char *tightest = NULL;
    double least = INFINITY;
    for (char **group = groups; *group; group++) {
        const double quota = quota_of(*group);
        if (quota > 0 && quota < least) {
            tightest = *group;
            least = quota;
        }
    }
    return g_strdup(tightest);
}

double cgroup_cpu_quota(void) {
    g_autofree char *group = tightest_group();
    return group ? quota_of(group) : NAN;
}

int cgroup_open_statistics(void) {
    g_autofree char *group = tightest_group();
    g_autofree char *path = group ? g_build_filename(group, "cpu.stat", NULL) : NULL;
    return path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static gint64 value_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? g_ascii_strtoll(found + strlen(key), NULL, 10) : 0;
}

gint64 cgroup_throttled_ns(int statistics) {
    char text[1024] = "";
    if (statistics < 0 || pread(statistics, text, sizeof text - 1, 0) < 0)
        return 0;

    /* Version 1 has the first, and version 2 the second. */
    return value_after(text, "throttled_time ") + 1000 * value_after(text, "throttled_usec ");
}

gboolean cgroup_forbids_real_time(void) {
    g_auto(GStrv) groups = own_groups();
    return groups[0] && read_number(groups[0], "cpu.rt_runtime_us") == 0;
}
