#include "verdict/recording.h"

#include "samples/rows.h"

static void read_table(const observation *seen, printout *printed) {
    const duration_table *table = seen->durations;
    g_autoptr(json_t) rows =
        seen->samples ? rows_of_samples(seen->samples, NULL, NULL) : rows_of_durations(table);
    printout_of_rows(printed, rows, table ? table->ignored : NULL);
}

gboolean recording_read_rows(const observation *seen, attempt_result *result) {
    if (!seen->samples && !seen->durations && (seen->samples_problem || seen->request->format >= 3))
        return verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE, "The spans cannot be read: %s.",
                            seen->samples_problem ? seen->samples_problem : "there are none");

    /* Format 2 kept the rows in stdout.log, with labels that its table of spans lacks. */
    if (seen->request->format >= 3)
        read_table(seen, &result->printed);
    else if (!seen->printed || !printout_parse(&result->printed, seen->printed, NULL))
        return verdict_fail(result, HARNESS_SCHEMA_INVALID, "The stored rows cannot be read.");

    if (seen->durations && seen->durations->loss)
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE, "%s.", seen->durations->loss);
    memset(result->printed.metrics, 0, sizeof result->printed.metrics);
    return TRUE;
}
