#include "host/sensors.h"

#include "host/sysfs.h"

#include <math.h>

enum { HISTORY = 1024, PERIOD_US = 100000 };

typedef struct {
    char *name, *path;
    gboolean counts_energy; /* microjoules; otherwise microwatts */
    double range, last, joules;
} rail;

typedef struct {
    gint64 time_ns;
    double mhz, celsius;
} reading;

struct sensors {
    GStrv frequencies, temperatures;
    GArray *rails;
    reading history[HISTORY];
    guint kept, spacing; /* one reading in `spacing` is kept */
    gint64 taken, first_ns, last_ns;
    double least_watts, most_watts;
    GThread *thread;
    GAsyncQueue *stop;
};

static double read_number(const char *path) {
    g_autofree char *line = host_read_line(path);
    return line && *line ? g_ascii_strtod(line, NULL) : NAN;
}

static char *beside(const char *path, const char *name) {
    g_autofree char *folder = g_path_get_dirname(path);
    return g_build_filename(folder, name, NULL);
}

static void add_rails(sensors *self, const char *pattern, gboolean counts_energy) {
    g_auto(GStrv) paths = host_sysfs_glob(pattern);
    for (char **path = paths; *path; path++) {
        g_autofree char *name_path = beside(*path, "name"),
                        *range_path = beside(*path, "max_energy_range_uj");
        g_autofree char *device = host_read_line(name_path), *file = g_path_get_basename(*path);
        /* Sub-zones, the second interface to a package and the whole platform would count twice. */
        if (g_regex_match_simple("/[^/]*(:\\d+:\\d+|-mmio:\\d+)/energy_uj$", *path, 0, 0) ||
            g_strcmp0(device, "psys") == 0 || isnan(read_number(*path)))
            continue;
        rail added = {g_strdup_printf("%s/%s", device ? device : "sensor", file),
                      g_strdup(*path),
                      counts_energy,
                      read_number(range_path),
                      NAN,
                      0};
        g_array_append_val(self->rails, added);
    }
}

static void clear_rail(gpointer data) {
    g_free(((rail *)data)->name);
    g_free(((rail *)data)->path);
}

sensors *sensors_new(void) {
    sensors *self = g_new0(sensors, 1);
    self->frequencies = host_sysfs_glob("devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq");
    self->temperatures =
        host_sysfs_glob("class/{thermal/thermal_zone*/temp,hwmon/hwmon*/temp*_input}");
    self->rails = g_array_new(FALSE, FALSE, sizeof(rail));
    g_array_set_clear_func(self->rails, clear_rail);
    self->spacing = 1;
    self->least_watts = self->most_watts = NAN;
    /* These are other views of the same power, so only the first kind that exists is used. */
    add_rails(self, "class/powercap/*/energy_uj", TRUE);
    if (self->rails->len == 0)
        add_rails(self, "class/hwmon/hwmon*/power*_input", FALSE);
    if (self->rails->len == 0)
        add_rails(self, "class/hwmon/hwmon*/energy*_input", TRUE);
    return self;
}

void sensors_free(sensors *self) {
    sensors_stop(self);
    g_strfreev(self->frequencies);
    g_strfreev(self->temperatures);
    g_array_unref(self->rails);
    g_free(self);
}

static double highest(char *const *paths) {
    double found = NAN;
    for (; *paths; paths++)
        found = fmax(found, read_number(*paths));
    return found;
}

static reading read_now(const sensors *self, gint64 now_ns) {
    return (reading){now_ns, highest(self->frequencies) / 1e3, highest(self->temperatures) / 1e3};
}

/* The energy since the last reading; none where this one or that one failed. */
static double advance(rail *meter, double seconds) {
    double value = read_number(meter->path), step = value - meter->last;
    if (!meter->counts_energy)
        step = (value + meter->last) / 2 * seconds;
    else if (step < 0)
        step += meter->range;
    meter->last = isnan(value) ? meter->last : value;
    double joules = step >= 0 ? step / 1e6 : 0;
    meter->joules += joules;
    return joules;
}

void sensors_sample(sensors *self, gint64 now_ns) {
    double seconds = (double)(now_ns - self->last_ns) / 1e9, joules = 0;
    for (guint i = 0; i < self->rails->len; i++)
        joules += advance(&g_array_index(self->rails, rail, i), seconds);
    /* Counters tick about once a millisecond, so a short last interval says little about power. */
    if (self->taken > 0 && (seconds * 2e6 >= PERIOD_US || self->taken == 1)) {
        self->least_watts = fmin(self->least_watts, joules / seconds);
        self->most_watts = fmax(self->most_watts, joules / seconds);
    }
    self->first_ns = self->taken == 0 ? now_ns : self->first_ns;
    self->last_ns = now_ns;
    if (self->taken++ % self->spacing != 0)
        return;
    if (self->kept == HISTORY) {
        for (gsize i = 0; i < HISTORY / 2; i++)
            self->history[i] = self->history[2 * i];
        self->kept /= 2;
        self->spacing *= 2;
    }
    self->history[self->kept++] = read_now(self, now_ns);
}

static gpointer watch(gpointer data) {
    sensors *self = data;
    while (!g_async_queue_timeout_pop(self->stop, PERIOD_US))
        sensors_sample(self, g_get_monotonic_time() * 1000);
    return NULL;
}

void sensors_start(sensors *self) {
    if (!*self->frequencies && !*self->temperatures && self->rails->len == 0)
        return;
    sensors_sample(self, g_get_monotonic_time() * 1000);
    self->stop = g_async_queue_new();
    self->thread = g_thread_new("sensors", watch, self);
}

void sensors_stop(sensors *self) {
    if (!self->thread)
        return;
    g_async_queue_push(self->stop, self);
    g_thread_join(g_steal_pointer(&self->thread));
    g_async_queue_unref(self->stop);
    sensors_sample(self, g_get_monotonic_time() * 1000);
}

/* json_real() gives NULL for NaN, which "o?" packs as null. */
static json_t *reading_to_json(reading taken) {
    return json_pack("{s:o?, s:o?}", "cpu_mhz", json_real(taken.mhz), "temperature_c",
                     json_real(taken.celsius));
}

json_t *sensors_read_once(void) {
    g_autoptr(sensors) self = sensors_new();
    return reading_to_json(read_now(self, 0));
}

json_t *sensors_history(const sensors *self) {
    json_t *history = json_array();
    for (guint i = 0; self && i < self->kept; i++) {
        json_t *entry = reading_to_json(self->history[i]);
        json_object_set_new(entry, "time_ns", json_integer(self->history[i].time_ns));
        json_array_append_new(history, entry);
    }
    return history;
}

json_t *sensors_power(const sensors *self) {
    gboolean enabled = self && self->rails->len > 0 && self->last_ns > self->first_ns;
    double seconds = enabled ? (double)(self->last_ns - self->first_ns) / 1e9 : 0, joules = 0;
    json_t *rails = json_array();
    for (guint i = 0; enabled && i < self->rails->len; i++) {
        const rail *meter = &g_array_index(self->rails, rail, i);
        joules += meter->joules;
        json_array_append_new(rails, json_pack("{s:o, s:f, s:f}", "name", json_text(meter->name),
                                               "avg_watts", meter->joules / seconds,
                                               "energy_joules", meter->joules));
    }
    double mean = enabled ? joules / seconds : 0;
    return json_pack(
        "{s:b, s:I, s:f, s:f, s:f, s:f, s:f, s:o}", "enabled", enabled, "samples",
        (json_int_t)(enabled ? self->taken : 0), "duration_seconds", seconds, "total_avg_watts",
        mean, "total_min_watts", enabled ? fmin(self->least_watts, mean) : 0, "total_max_watts",
        enabled ? fmax(self->most_watts, mean) : 0, "energy_joules", joules, "rails", rails);
}
