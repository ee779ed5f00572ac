#include "bench/doctor.h"
#include "cli/cli.h"
#include "launch/lock.h"

enum { MARK_COLUMNS = 6, NAME_COLUMNS = 24, TEXT_COLUMN = MARK_COLUMNS + NAME_COLUMNS };

static void show(const doctor_report *report) {
    guint warnings = 0;
    for (guint i = 0; i < report->checks->len; i++) {
        const doctor_check *check = &g_array_index(report->checks, doctor_check, i);
        warnings += !check->ok;

        cli_print(check->ok ? CLI_GOOD : CLI_WARN, "%-*s", MARK_COLUMNS, check->ok ? "ok" : "warn");
        cli_print(CLI_PLAIN, "%-*s", NAME_COLUMNS, check->name);
        cli_print_wrapped(TEXT_COLUMN, TEXT_COLUMN, check->summary);

        /* The CPU's advice names the default profile, which is always worth knowing. */
        if (!check->ok || i == 0)
            cli_print_wrapped(0, TEXT_COLUMN, check->advice);
    }

    if (warnings > 0)
        cli_print(CLI_BOLD, "\n%u of these may disturb a measurement.\n", warnings);
    else
        cli_print(CLI_BOLD, "\nThis machine is fit to measure on.\n");
}

static int doctor(const command_request *request) {
    g_autoptr(GError) error = NULL;
    if (!measurement_lock(&error))
        return cli_fail(EXIT_FAILED, "%s", error->message);

    g_auto(doctor_report) report = doctor_examine();
    if (options_flag(&request->given, OPT_JSON)) {
        g_autoptr(json_t) document = doctor_report_to_json(&report);
        json_print(document);
    } else {
        show(&report);
    }
    return EXIT_PASSED;
}

const cli_command cmd_doctor = {
    .name = "doctor",
    .job = JOB_MACHINE,
    .summary = "Say whether this machine is fit to measure on",
    .details = "Looks for what would make times unsteady or stop a trace from being recorded, and "
               "says how to mend it.",
    .example = "boxgate doctor --json",
    .groups = OPTIONS_JSON,
    .on_board = NEEDS_TRACING,
    .main = doctor,
};
