#include "host/machine.h"

#include "base/error.h"
#include "base/files.h"
#include "host/sensors.h"

#include <elf.h>
#include <glob.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

static char *read_whole(const char *path) {
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

char *host_read_line(const char *path) {
    FILE *file = path ? fopen(path, "re") : NULL;
    char line[256];
    gboolean read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    return read ? g_strdup(g_strchomp(line)) : NULL;
}

GStrv host_sysfs_glob(const char *pattern) {
    const char *root = g_getenv("BOXGATE_SYSFS");
    g_autofree char *whole = g_build_filename(root ? root : "/sys", pattern, NULL);
    glob_t found = {0};
    GStrv paths =
        glob(whole, GLOB_BRACE, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
    globfree(&found);
    return paths;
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
    g_autofree char *implementer = field(cpuinfo, "CPU implementer"),
                    *part = field(cpuinfo, "CPU part");
    if (!*implementer)
        return field(cpuinfo, "model name");
    for (size_t i = 0; i < G_N_ELEMENTS(arm_parts); i++)
        if (g_str_equal(implementer, "0x41") && g_str_equal(part, arm_parts[i][0]))
            return g_strdup(arm_parts[i][1]);
    return g_strdup_printf("implementer %s, part %s", implementer, part);
}

gboolean host_is_cortex_a65(void) {
    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo"), *name = host_cpu_name(cpuinfo);
    return g_str_has_prefix(name, "Cortex-A65") && !host_is_emulated();
}

const char *host_architecture(void) {
    static struct utsname system;
    uname(&system);
    return system.machine;
}

/* Each sign is missing in some set-up: an old kernel, binfmt_misc, a qemu that fakes cpuinfo. */
gboolean host_is_emulated(void) {
    g_autofree char *kernel = host_read_line("/proc/sys/kernel/arch"),
                    *program = host_read_line("/proc/self/comm");
    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo"),
                    *implementer = field(cpuinfo, "CPU implementer");
    gboolean arm = g_str_equal(host_architecture(), "aarch64");
    return (kernel && !g_str_equal(kernel, host_architecture())) ||
           (program && g_str_has_prefix(program, "qemu-")) ||
           (arm && (strstr(cpuinfo, "vendor_id") || g_str_equal(implementer, "0x00")));
}

static json_t *sysfs_text(const char *pattern) {
    g_auto(GStrv) paths = host_sysfs_glob(pattern);
    g_autofree char *line = host_read_line(paths[0]);
    return json_text(line);
}

json_t *host_facts(void) {
    struct utsname system;
    uname(&system);
    g_autofree char *cpuinfo = read_whole("/proc/cpuinfo"), *cpu = host_cpu_name(cpuinfo);
    g_autofree char *os = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    double load = 0;
    getloadavg(&load, 1);
    json_t *facts = json_pack(
        "{s:o, s:o, s:o, s:i, s:o, s:o, s:b, s:o, s:o, s:o, s:f}", "hostname",
        json_text(system.nodename), "cpu", json_text(cpu), "architecture",
        json_text(system.machine), "cpus", g_get_num_processors(), "os", json_text(os), "kernel",
        json_text(system.release), "emulated", host_is_emulated(), "thread_siblings",
        sysfs_text("devices/system/cpu/cpu0/topology/thread_siblings_list"), "governor",
        sysfs_text("devices/system/cpu/cpu0/cpufreq/scaling_governor"), "clock_source",
        sysfs_text("devices/system/clocksource/clocksource0/current_clocksource"), "load", load);
    g_autoptr(json_t) now = sensors_read_once();
    json_object_update(facts, now);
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
    g_autofree char *status = read_whole("/proc/self/status"), *peak = field(status, "VmHWM");
    return g_ascii_strtod(peak, NULL);
}

const char *host_architecture_of(const char *path) {
    int fd = file_open(path, G_MAXSIZE, NULL);
    Elf64_Ehdr header;
    gboolean is_elf = fd >= 0 && read(fd, &header, sizeof header) == sizeof header &&
                      memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    if (fd >= 0)
        close(fd);
    if (!is_elf)
        return NULL;
    return header.e_machine == EM_X86_64    ? "x86_64"
           : header.e_machine == EM_AARCH64 ? "aarch64"
                                            : "another architecture";
}
