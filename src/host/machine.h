/* Facts about this machine. */
#ifndef BOXGATE_HOST_MACHINE_H
#define BOXGATE_HOST_MACHINE_H

#include "base/json.h"

/* The CPU's model, from the text of /proc/cpuinfo; and whether it is qemu's own invention. */
char *host_cpu_name(const char *cpuinfo);
gboolean host_cpu_is_qemu(const char *cpuinfo);

/* Whether this program's instructions are plainly being emulated, as by qemu-aarch64. */
gboolean host_is_emulated(void);

/* Whether the firmware describes a virtual machine, which may run at full speed or be emulated. */
gboolean host_is_virtual(void);

/* Whether the CPU reports a Cortex-A65. That chooses the default profile, but does not make this
 * machine the board: a virtual one can report any CPU, and its times say nothing of a Modalix. */
gboolean host_is_cortex_a65(void);
gboolean host_is_virtual_a65(void);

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
