/* Telling real machines from emulated and virtual ones. */
#include "host/machine.h"
#include "tests/host/fake_sysfs.h"

static void cpus_are_named_from_cpuinfo(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd06\n",
         "Cortex-A65"},
        {"CPU implementer\t: 0x61\nCPU part\t: 0xd06\n", "implementer 0x61, part 0xd06"},
        {"model\t: 1\nmodel name\t: Some x86\n", "Some x86"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = host_cpu_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void docker_on_apple_silicon_is_not_qemu(G_GNUC_UNUSED void **state) {
    assert_false(host_cpu_is_qemu("CPU implementer\t: 0x00\nCPU part\t: 0x000\n"));
    assert_true(host_cpu_is_qemu("CPU implementer\t: 0x00\nCPU part\t: 0x051\n"));
}

static void the_firmware_tells_a_virtual_machine_from_a_board(void **state) {
    static const struct {
        const char *path, *text;
        gboolean is_virtual;
    } cases[] = {
        {"firmware/devicetree/base/compatible", "linux,dummy-virt", TRUE},
        {"firmware/devicetree/base/fw-cfg@9020000/name", "fw-cfg", TRUE},
        {"bus/acpi/devices/QEMU0002:00/hid", "QEMU0002\n", TRUE},
        {"class/dmi/id/sys_vendor", "QEMU\n", TRUE},
        {"firmware/devicetree/base/compatible", "vendor,some-board", FALSE},
        {"class/dmi/id/sys_vendor", "Some Vendor\n", FALSE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        sysfs_put(cases[i].path, cases[i].text);
        assert_int_equal(host_is_virtual(), cases[i].is_virtual);
        sysfs_tear_down(state);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cpus_are_named_from_cpuinfo),
        cmocka_unit_test(docker_on_apple_silicon_is_not_qemu),
        sysfs_test(the_firmware_tells_a_virtual_machine_from_a_board),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
