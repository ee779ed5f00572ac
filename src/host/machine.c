#include "host/machine.h"

#include "base/error.h"
#include "base/files.h"
#include "host/cgroup.h"
#include "host/sensors.h"
#include "host/sysfs.h"
#include "host/timing.h"

#include <elf.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

static char *read_whole(const char *path) {
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The value of the first "key : value" line; "" without one. */
static char *field(const char *text, const char *key) {
    g_autofree char *pattern = g_strdup_printf("^%s\\s*:[ \t]*(.*)$", key);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return g_strdup(parts[0] && parts[1] ? parts[1] : "");
}

char *host_cpu_name(const char *cpuinfo) {
    static const char *const arm_parts[][2] = {{"0xd06", "Cortex-A65"},   {"0xd43", "Cortex-A65AE"},
                                               {"0xd03", "Cortex-A53"},   {"0xd05", "Cortex-A55"},
                                               {"0xd08", "Cortex-A72"},   {"0xd0b", "Cortex-A76"},
                                               {"0xd42", "Cortex-A78AE"}, {"0xd0c", "Neoverse-N1"}};

    g_autofree char *implementer = field(cpuinfo, "CPU implementer");
    if (!*implementer)
        return field(cpuinfo, "model name");

    g_autofree char *part = field(cpuinfo, "CPU part");
    for (size_t i = 0; i < G_N_ELEMENTS(arm_parts); i++)
        if (g_str_equal(implementer, "0x41") && g_str_equal(part, arm_parts[i][0]))
            return g_strdup(arm_parts[i][1]);
    return g_strdup_printf("implementer %s, part %s", implementer, part);
}

gboolean host_is_cortex_a65(void) {
    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo");
    g_autofree char *name = host_cpu_name(cpuinfo);
    return g_str_has_prefix(name, "Cortex-A65") && !host_is_emulated();
}

const char *host_architecture(void) {
    static struct utsname system;
    uname(&system);
    return system.machine;
}

/* Implementer 0x00 alone is no sign: Apple's hypervisor gives it to Linux on real silicon. */
gboolean host_cpu_is_qemu(const char *cpuinfo) {
    g_autofree char *implementer = field(cpuinfo, "CPU implementer");
    g_autofree char *part = field(cpuinfo, "CPU part");
    return g_str_equal(implementer, "0x00") && g_str_equal(part, "0x051");
}

/* Each sign is missing in some set-up: an old kernel, binfmt_misc, a qemu that fakes cpuinfo. */
gboolean host_is_emulated(void) {
    g_autofree char *kernel = host_read_line("/proc/sys/kernel/arch");
    if (kernel && !g_str_equal(kernel, host_architecture()))
        return TRUE;

    g_autofree char *program = host_read_line("/proc/self/comm");
    if (program && g_str_has_prefix(program, "qemu-"))
        return TRUE;

    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo");
    gboolean shows_x86 = strstr(cpuinfo, "vendor_id") != NULL;
    return g_str_equal(host_architecture(), "aarch64") && (shows_x86 || host_cpu_is_qemu(cpuinfo));
}

static char *sysfs_line(const char *pattern) {
    g_auto(GStrv) paths = host_sysfs_glob(pattern);
    return host_read_line(paths[0]);
}

static gboolean sysfs_matches(const char *pattern, const char *regex) {
    g_autofree char *line = sysfs_line(pattern);
    return line && g_regex_match_simple(regex, line, G_REGEX_RAW, 0);
}

/* An Arm CPU has no flag for it, so the firmware's description of the machine has to tell: a device
 * tree, or ACPI and DMI tables. qemu's configuration device (fw-cfg) shows in either. */
gboolean host_is_virtual(void) {
    g_auto(GStrv) devices = host_sysfs_glob("{firmware/devicetree/base/{fw-cfg*,hypervisor},"
                                            "bus/acpi/devices/QEMU0002:*,hypervisor/type}");
    return devices[0] ||
           sysfs_matches("firmware/devicetree/base/compatible", "^(linux,dummy-virt|arm,fvp-)") ||
           sysfs_matches("class/dmi/id/sys_vendor", "^QEMU");
}

gboolean host_is_virtual_a65(void) {
    return host_is_virtual() && host_is_cortex_a65();
}

static void set_sysfs_fact(json_t *facts, const char *key, const char *pattern) {
    g_autofree char *line = sysfs_line(pattern);
    json_object_set_new(facts, key, json_text(line));
}

json_t *host_facts(void) {
    struct utsname system;
    uname(&system);
    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo");
    g_autofree char *cpu = host_cpu_name(cpuinfo);
    g_autofree char *os = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);

    json_t *facts = json_object();
    json_object_set_new(facts, "hostname", json_text(system.nodename));
    json_object_set_new(facts, "cpu", json_text(cpu));
    json_object_set_new(facts, "architecture", json_text(system.machine));
    json_object_set_new(facts, "cpus", json_integer(g_get_num_processors()));
    json_object_set_new(facts, "os", json_text(os));
    json_object_set_new(facts, "kernel", json_text(system.release));
    json_object_set_new(facts, "emulated", json_boolean(host_is_emulated()));
    json_object_set_new(facts, "virtual_a65", json_boolean(host_is_virtual_a65()));

    set_sysfs_fact(facts, "thread_siblings",
                   "devices/system/cpu/cpu0/topology/thread_siblings_list");
    set_sysfs_fact(facts, "governor", "devices/system/cpu/cpu0/cpufreq/scaling_governor");
    set_sysfs_fact(facts, "clock_source",
                   "devices/system/clocksource/clocksource0/current_clocksource");

    json_object_set_new(facts, "clock_tick_ns", json_integer(host_clock_tick_ns()));
    json_object_set_new(facts, "cpu_quota", json_real(cgroup_cpu_quota()));

    double load = 0;
    getloadavg(&load, 1);
    json_object_set_new(facts, "load", json_real(load));
    json_object_update_new(facts, sensors_read_once());
    return facts;
}

gboolean host_pin(int cpu, GError **error) {
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    return sched_setaffinity(0, sizeof only, &only) == 0 ||
           FAIL(error, "--cpu %d: this process cannot run on that CPU", cpu);
}

/* getrusage() would report the launcher's peak where that was higher: it survives exec. */
double host_peak_rss_kb(void) {
    g_autofree char *status = read_whole("/proc/self/status");
    g_autofree char *peak = field(status, "VmHWM");
    return g_ascii_strtod(peak, NULL);
}

const char *host_architecture_of(const char *path) {
    int fd = file_open(path, G_MAXSIZE, NULL);
    if (fd < 0)
        return NULL;

    Elf64_Ehdr header;
    const gboolean has_header = read(fd, &header, sizeof header) == sizeof header;
    close(fd);
    if (!has_header || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;

    if (header.e_machine == EM_X86_64)
        return "x86_64";
    return header.e_machine == EM_AARCH64 ? "aarch64" : "another architecture";
}
