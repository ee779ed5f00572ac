/* Facts about this machine. */
#ifndef BOXGATE_HOST_MACHINE_H
#define BOXGATE_HOST_MACHINE_H

#include "base/json.h"

/* The first line of a file under /proc or /sys, without its newline; NULL if it cannot be read. */
char *host_read_line(const char *path);

/* The paths under /sys that match a shell pattern. BOXGATE_SYSFS names another tree. */
GStrv host_sysfs_glob(const char *pattern);

/* The CPU's model, from the text of /proc/cpuinfo. */
char *host_cpu_name(const char *cpuinfo);
gboolean host_is_cortex_a65(void);
gboolean host_is_emulated(void);

/* What goes into run_meta.machine. A fact that this machine does not give is null. */
json_t *host_facts(void);

/* Keeps this thread, and those that it starts from now on, on one CPU. */
gboolean host_pin(int cpu, GError **error);

/* This process's peak resident memory. */
double host_peak_rss_kb(void);

/* "x86_64", "aarch64" or "another architecture" for an ELF file; NULL for any other file. */
const char *host_architecture_of(const char *path);
const char *host_architecture(void);

#endif
