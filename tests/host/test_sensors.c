/* Sensors on a sysfs tree with the kernel's units: kHz, millidegrees, microwatts and microjoules.
 */
#include "host/machine.h"
#include "host/sensors.h"
#include "tests/host/fake_sysfs.h"

static void an_energy_counter_may_wrap_and_no_zone_counts_twice(G_GNUC_UNUSED void **state) {
    static const char *const readings[] = {"90000000\n", "96000000\n", "2000000\n", "12000000\n"};
    sysfs_put("class/powercap/intel-rapl:0/max_energy_range_uj", "100000000\n");
    sysfs_put("class/powercap/intel-rapl:0/energy_uj", "0\n");
    sysfs_put("class/powercap/intel-rapl:0:0/energy_uj", "0\n");
    sysfs_put("class/hwmon/hwmon0/power1_input", "5000000\n");
    g_autoptr(sensors) meter = sensors_new();
    for (gint64 i = 0; i < 4; i++) {
        sysfs_put("class/powercap/intel-rapl:0/energy_uj", readings[i]);
        sensors_sample(meter, i * 2000000000);
    }
    g_autoptr(json_t) power = sensors_power(meter);
    assert_int_equal(json_array_size(json_at(power, "rails")), 1);
    assert_float_equal(json_number_at(power, "energy_joules"), 22, 1e-6);
    assert_float_equal(json_number_at(power, "total_min_watts"), 3, 1e-6);
    assert_float_equal(json_number_at(power, "total_max_watts"), 5, 1e-6);
}

static void rails_add_up_and_the_history_stays_bounded(G_GNUC_UNUSED void **state) {
    sysfs_put("class/hwmon/hwmon0/power1_input", "1500000\n");
    sysfs_put("class/hwmon/hwmon1/power1_input", "2000000\n");
    sysfs_put("class/hwmon/hwmon1/temp1_input", "61500\n");
    sysfs_put("class/thermal/thermal_zone0/temp", "40000\n");
    sysfs_put("devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "1400000\n");
    g_autoptr(sensors) meter = sensors_new();
    for (gint64 i = 0; i <= 3000; i++)
        sensors_sample(meter, i * 100000000);
    g_autoptr(json_t) power = sensors_power(meter), history = sensors_history(meter),
                      facts = host_facts();
    assert_float_equal(json_number_at(power, "energy_joules"), 3.5 * 300, 1e-3);
    assert_int_equal(json_array_size(history), 751);
    assert_true(json_number_at(json_array_get(history, 750), "time_ns") == 300e9);
    assert_true(json_number_at(facts, "cpu_mhz") == 1400 &&
                json_number_at(facts, "temperature_c") == 61.5);
}

static void a_machine_without_sensors_says_so(G_GNUC_UNUSED void **state) {
    g_autoptr(sensors) meter = sensors_new();
    sensors_start(meter);
    sensors_stop(meter);
    g_autoptr(json_t) power = sensors_power(meter), now = sensors_read_once();
    assert_true(json_is_false(json_at(power, "enabled")) &&
                json_is_null(json_at(now, "temperature_c")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sysfs_test(an_energy_counter_may_wrap_and_no_zone_counts_twice),
        sysfs_test(rails_add_up_and_the_history_stays_bounded),
        sysfs_test(a_machine_without_sensors_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
