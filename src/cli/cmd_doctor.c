#include "bench/doctor.h"
#include "cli/cli.h"
#include "launch/lock.h"

extern const cli_command cmd_doctor;

static void show(const json_t *report) {
    size_t i, warnings = 0;
    json_t *check;
    json_array_foreach (json_at(report, "checks"), i, check) {
        gboolean ok = json_is_true(json_at(check, "ok"));
        warnings += !ok;
        cli_print(ok ? CLI_GOOD : CLI_WARN, "%-6s", ok ? "ok" : "warn");
        cli_print(CLI_PLAIN, "%-24s%s\n", json_text_at(check, "name"),
                  json_text_at(check, "summary"));
        if (!ok || i == 0)
            cli_print(CLI_DIM, "%30s%s\n", "", json_text_at(check, "advice"));
    }
    cli_print(CLI_BOLD,
              warnings ? "\n%zu of these may disturb a measurement.\n"
                       : "\nThis machine is fit to measure on.\n",
              warnings);
}

static int doctor(char **argv) {
    gboolean json = FALSE;
    const GOptionEntry flags[] = {CLI_JSON_FLAG(&json), G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = cli_parse(&cmd_doctor, argv, flags, 0, NULL, 0, 0);
    g_autoptr(GError) error = NULL;
    if (!operands)
        return EXIT_USAGE;
    if (!measurement_lock(&error))
        return cli_fail(EXIT_FAILED, "%s", error->message);
    g_autoptr(json_t) report = doctor_examine();
    (json ? json_print : show)(report);
    return EXIT_PASSED;
}

const cli_command cmd_doctor = {"doctor", "", "Say whether this machine is fit to measure on",
                                "boxgate doctor --json", doctor};
