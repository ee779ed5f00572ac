#include "host/rails.h"

#include "host/sysfs.h"

#include <math.h>

static void rail_clear(gpointer data) {
    power_rail *self = data;
    g_free(self->name);
    g_free(self->path);
}

static void add_rail(GArray *rails, const char *path, const char *label, gboolean counts_energy) {
    if (isnan(host_read_number(path)))
        return;

    g_autofree char *device = host_read_beside(path, "name");
    g_autofree char *range = host_read_beside(path, "max_energy_range_uj");
    g_autofree char *file = g_path_get_basename(path);
    power_rail rail = {
        .name = g_strdup_printf("%s/%s", device ? device : "sensor", label ? label : file),
        .path = g_strdup(path),
        .counts_energy = counts_energy,
        .range = range ? g_ascii_strtod(range, NULL) : NAN,
        .last = NAN,
    };
    g_array_append_val(rails, rail);
}

/* Each CPU package once: not its sub-zones (intel-rapl:0:1), its second interface
 * (intel-rapl-mmio:0), or the platform that holds it (psys). */
static void add_packages(GArray *rails) {
    g_auto(GStrv) paths = host_sysfs_glob("class/powercap/*/energy_uj");
    for (char **path = paths; *path; path++) {
        g_autofree char *zone = host_read_beside(*path, "name");
        if (g_strcmp0(zone, "psys") != 0 &&
            !g_regex_match_simple("(:\\d+:\\d+|-mmio:\\d+)/energy_uj$", *path, G_REGEX_RAW, 0))
            add_rail(rails, *path, NULL, TRUE);
    }
}

/* How a channel of one chip is known to relate to its others, from worst to best. */
typedef enum { PHASE, UNLABELLED, NAMED_RAIL, REGULATOR_OUTPUT, REGULATOR_INPUT } channel_kind;

/* PMBus labels an input "pin" and an output "pout1", whose phases are "pout1.0" and so on. */
static channel_kind kind_of(const char *label) {
    if (!label)
        return UNLABELLED;
    if (g_regex_match_simple("^p(in|out)\\d*\\.\\d+$", label, G_REGEX_RAW, 0))
        return PHASE;
    if (g_regex_match_simple("^pin\\d*$|input", label, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return REGULATOR_INPUT;
    if (g_regex_match_simple("^pout\\d*$|output", label, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return REGULATOR_OUTPUT;
    return NAMED_RAIL;
}

/* power1_input is labelled by power1_label. */
static char *label_of(const char *path) {
    g_autofree char *label_path =
        g_strdup_printf("%.*s_label", (int)(strlen(path) - strlen("_input")), path);
    return host_read_line(label_path);
}

/* A regulator's outputs are part of its input, so only a chip's best kind of channel is used.
 * Channels without labels may be just such a pair, so only the first of those is. */
static void add_chip(GArray *rails, const char *chip, gboolean counts_energy) {
    g_autofree char *pattern =
        g_strdup_printf("class/hwmon/%s/%s*_input", chip, counts_energy ? "energy" : "power");
    g_auto(GStrv) paths = host_sysfs_glob(pattern);

    channel_kind best = PHASE;
    for (char **path = paths; *path; path++) {
        g_autofree char *label = label_of(*path);
        if (!isnan(host_read_number(*path)))
            best = MAX(best, kind_of(label));
    }

    const guint before = rails->len;
    for (char **path = paths; *path; path++) {
        g_autofree char *label = label_of(*path);
        if (kind_of(label) == best && (best != UNLABELLED || rails->len == before))
            add_rail(rails, *path, label, counts_energy);
    }
}

static void add_chips(GArray *rails, gboolean counts_energy) {
    g_auto(GStrv) folders = host_sysfs_glob("class/hwmon/hwmon*");
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *chip = g_path_get_basename(*folder);
        add_chip(rails, chip, counts_energy);
    }
}

GArray *rails_find(void) {
    GArray *rails = g_array_new(FALSE, FALSE, sizeof(power_rail));
    g_array_set_clear_func(rails, rail_clear);

    /* These are views of the same power, so only the first kind that exists is used. */
    add_packages(rails);
    if (rails->len == 0)
        add_chips(rails, FALSE);
    if (rails->len == 0)
        add_chips(rails, TRUE);
    return rails;
}

double rail_advance(power_rail *self, double seconds) {
    /* A chip on a busy bus misses a reading now and then. Its last one stands in. */
    double value = host_read_number(self->path);
    if (isnan(value))
        value = self->last;

    double microjoules = (value + self->last) / 2 * seconds;
    if (self->counts_energy)
        microjoules = value >= self->last ? value - self->last : value - self->last + self->range;
    self->last = value;

    /* It is NAN at the first reading, and when a counter of unknown range has wrapped. */
    double joules = microjoules >= 0 ? microjoules / 1e6 : 0;
    self->joules += joules;
    return joules;
}
