#include "host/sensors.h"

#include "host/rails.h"
#include "host/sysfs.h"

#include <math.h>

enum { HISTORY = 1024, PERIOD_US = 100000 };

typedef struct {
    gint64 time_ns;
    double mhz, celsius;
} sensor_values;

struct sensors {
    GStrv frequencies, temperatures; /* paths */
    GArray *rails;
    sensor_values history[HISTORY];
    guint kept, spacing; /* one reading in `spacing` is kept */
    gint64 taken, first_ns, last_ns;
    double least_watts, most_watts;
    GThread *thread;
    GAsyncQueue *stop;
};

/* A board also has sensors in its Ethernet PHY, its drive and its regulators, and on the PCB. Only
 * those whose name says that they are in the CPU's own chip are used. */
static void add_cpu_temperatures(GStrvBuilder *found, const char *pattern, const char *name_file) {
    static const char cpu_names[] = "^(t?cpu|soc([-_0-9]|$)|cluster|(big|little)core|"
                                    "x86_pkg_temp|coretemp|k10temp|zenpower)";

    g_auto(GStrv) paths = host_sysfs_glob(pattern);
    for (char **path = paths; *path; path++) {
        g_autofree char *name = host_read_beside(*path, name_file);
        if (name && g_regex_match_simple(cpu_names, name, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            g_strv_builder_add(found, *path);
    }
}

sensors *sensors_new(void) {
    g_autoptr(GStrvBuilder) temperatures = g_strv_builder_new();
    add_cpu_temperatures(temperatures, "class/thermal/thermal_zone*/temp", "type");
    add_cpu_temperatures(temperatures, "class/hwmon/hwmon*/temp*_input", "name");

    sensors *self = g_new0(sensors, 1);
    self->frequencies = host_sysfs_glob("devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq");
    self->temperatures = g_strv_builder_end(temperatures);
    self->rails = rails_find();
    self->spacing = 1;
    self->least_watts = self->most_watts = NAN;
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
        found = fmax(found, host_read_number(*paths));
    return found;
}

/* The kernel gives kHz and thousandths of a degree. */
static sensor_values read_now(const sensors *self, gint64 now_ns) {
    return (sensor_values){.time_ns = now_ns,
                           .mhz = highest(self->frequencies) / 1e3,
                           .celsius = highest(self->temperatures) / 1e3};
}

static void sample_power(sensors *self, gint64 now_ns) {
    const double seconds = (double)(now_ns - self->last_ns) / 1e9;
    double joules = 0;
    for (guint i = 0; i < self->rails->len; i++)
        joules += rail_advance(&g_array_index(self->rails, power_rail, i), seconds);

    /* Counters tick about once a millisecond, so a short last interval says little about power. */
    gboolean long_enough = seconds * 1e6 >= PERIOD_US / 2.0;
    if (self->taken == 1 || (self->taken > 1 && long_enough)) {
        self->least_watts = fmin(self->least_watts, joules / seconds);
        self->most_watts = fmax(self->most_watts, joules / seconds);
    }
}

/* A full history drops every second reading, and from then on keeps half as many. */
static void keep_values(sensors *self, gint64 now_ns) {
    if (self->kept == HISTORY) {
        for (gsize i = 0; i < HISTORY / 2; i++)
            self->history[i] = self->history[2 * i];
        self->kept /= 2;
        self->spacing *= 2;
    }
    self->history[self->kept++] = read_now(self, now_ns);
}

void sensors_sample(sensors *self, gint64 now_ns) {
    sample_power(self, now_ns);
    if (self->taken % self->spacing == 0)
        keep_values(self, now_ns);

    if (self->taken == 0)
        self->first_ns = now_ns;
    self->last_ns = now_ns;
    self->taken++;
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
static json_t *values_to_json(sensor_values taken) {
    return json_pack("{s:o?, s:o?}", "cpu_mhz", json_real(taken.mhz), "temperature_c",
                     json_real(taken.celsius));
}

json_t *sensors_read_once(void) {
    g_autoptr(sensors) self = sensors_new();
    return values_to_json(read_now(self, 0));
}

json_t *sensors_history(const sensors *self) {
    json_t *history = json_array();
    for (guint i = 0; self && i < self->kept; i++) {
        json_t *entry = values_to_json(self->history[i]);
        json_object_set_new(entry, "time_ns", json_integer(self->history[i].time_ns));
        json_array_append_new(history, entry);
    }
    return history;
}

typedef struct {
    gint64 samples;
    double seconds, joules;
    double mean_watts, least_watts, most_watts;
} power_totals;

/* Takes over `rails`. */
static json_t *power_to_json(const power_totals *totals, json_t *rails) {
    json_t *power = json_object();
    json_object_set_new(power, "enabled", json_boolean(totals->samples > 0));
    json_object_set_new(power, "samples", json_integer(totals->samples));
    json_object_set_new(power, "duration_seconds", json_real(totals->seconds));
    json_object_set_new(power, "total_avg_watts", json_real(totals->mean_watts));
    json_object_set_new(power, "total_min_watts", json_real(totals->least_watts));
    json_object_set_new(power, "total_max_watts", json_real(totals->most_watts));
    json_object_set_new(power, "energy_joules", json_real(totals->joules));
    json_object_set_new(power, "rails", rails);
    return power;
}

json_t *sensors_power(const sensors *self) {
    json_t *rails = json_array();
    if (!self || self->rails->len == 0 || self->last_ns == self->first_ns)
        return power_to_json(&(power_totals){0}, rails);

    power_totals totals = {.samples = self->taken,
                           .seconds = (double)(self->last_ns - self->first_ns) / 1e9};
    for (guint i = 0; i < self->rails->len; i++) {
        const power_rail *rail = &g_array_index(self->rails, power_rail, i);
        totals.joules += rail->joules;
        json_array_append_new(rails, json_pack("{s:o, s:f, s:f}", "name", json_text(rail->name),
                                               "power_avg_watts", rail->joules / totals.seconds,
                                               "energy_joules", rail->joules));
    }

    totals.mean_watts = totals.joules / totals.seconds;
    totals.least_watts = fmin(self->least_watts, totals.mean_watts);
    totals.most_watts = fmax(self->most_watts, totals.mean_watts);
    return power_to_json(&totals, rails);
}
