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
    sysfs_put("class/hwmon/hwmon1/name", "k10temp\n");
    sysfs_put("class/thermal/thermal_zone0/type", "cpu-thermal\n");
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

static json_t *power_over_a_second(void) {
    g_autoptr(sensors) meter = sensors_new();
    sensors_sample(meter, 0);
    sensors_sample(meter, 1000000000);
    return sensors_power(meter);
}

static void assert_total_watts(double expected) {
    g_autoptr(json_t) power = power_over_a_second();
    assert_float_equal(json_number_at(power, "total_avg_watts"), expected, 1e-6);
}

static void a_regulators_input_and_outputs_are_not_summed(G_GNUC_UNUSED void **state) {
    sysfs_put("class/hwmon/hwmon0/name", "pmbus\n");
    sysfs_put("class/hwmon/hwmon0/power1_input", "10000000\n");
    sysfs_put("class/hwmon/hwmon0/power2_input", "6000000\n");
    sysfs_put("class/hwmon/hwmon0/power3_input", "3000000\n");
    sysfs_put("class/hwmon/hwmon0/power4_input", "1500000\n");
    assert_total_watts(10);

    sysfs_put("class/hwmon/hwmon0/power1_label", "pin\n");
    sysfs_put("class/hwmon/hwmon0/power2_label", "pout1\n");
    sysfs_put("class/hwmon/hwmon0/power3_label", "pout2\n");
    sysfs_put("class/hwmon/hwmon0/power4_label", "pout2.0\n");
    g_autoptr(json_t) power = power_over_a_second();
    const json_t *rails = json_at(power, "rails");
    assert_int_equal(json_array_size(rails), 1);
    assert_string_equal(json_text_at(json_array_get(rails, 0), "name"), "pmbus/pin");
    assert_float_equal(json_number_at(json_array_get(rails, 0), "power_avg_watts"), 10, 1e-6);

    /* With an input that cannot be read, the outputs are what is known. */
    sysfs_put("class/hwmon/hwmon0/power1_input", "");
    assert_total_watts(9);
}

static void a_missed_reading_does_not_count_as_no_power(G_GNUC_UNUSED void **state) {
    sysfs_put("class/hwmon/hwmon0/power1_input", "4000000\n");
    g_autoptr(sensors) meter = sensors_new();
    sensors_sample(meter, 0);
    sysfs_put("class/hwmon/hwmon0/power1_input", "");
    sensors_sample(meter, 1000000000);

    g_autoptr(json_t) power = sensors_power(meter);
    assert_float_equal(json_number_at(power, "total_min_watts"), 4, 1e-6);
}

static void another_chips_temperature_is_not_the_cpus(G_GNUC_UNUSED void **state) {
    sysfs_put("class/hwmon/hwmon0/name", "stmmac_0:00\n");
    sysfs_put("class/hwmon/hwmon0/temp1_input", "78000\n");
    sysfs_put("class/hwmon/hwmon1/name", "lm75\n");
    sysfs_put("class/hwmon/hwmon1/temp1_input", "70000\n");
    sysfs_put("class/thermal/thermal_zone0/type", "board-thermal\n");
    sysfs_put("class/thermal/thermal_zone0/temp", "65000\n");
    g_autoptr(json_t) without = sensors_read_once();
    assert_true(json_is_null(json_at(without, "temperature_c")));

    sysfs_put("class/thermal/thermal_zone1/type", "cpu0-thermal\n");
    sysfs_put("class/thermal/thermal_zone1/temp", "52000\n");
    g_autoptr(json_t) with = sensors_read_once();
    assert_true(json_number_at(with, "temperature_c") == 52);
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
        sysfs_test(a_regulators_input_and_outputs_are_not_summed),
        sysfs_test(a_missed_reading_does_not_count_as_no_power),
        sysfs_test(another_chips_temperature_is_not_the_cpus),
        sysfs_test(a_machine_without_sensors_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
