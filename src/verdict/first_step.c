#include "verdict/first_step.h"

#include "base/shell.h"
#include "records/files.h"

first_step first_step_after(const attempt_result *failure) {
    const attempt_request *request = failure->request;
    if (failure->disturbed)
        return FIRST_MEASURE_AGAIN;
    if (request_source(request) == SOURCE_RECORDING)
        return g_strcmp0(request->input, INPUT_TRACE_FOLDER) == 0 ? FIRST_READ_TRACE
                                                                  : FIRST_RECORD_AGAIN;
    return reason_is_regression(failure->reason) ? FIRST_DIAGNOSE : FIRST_FIX_CAUSE;
}

GString *command_where_it_ran(const attempt_request *request, const char *name) {
    const launch_origin *origin = &request->origin;
    GString *command = g_string_new(origin->port ? "env" : "boxgate");
    if (origin->port) {
        g_autofree char *setting = g_strconcat("DEVKIT_SYNC_DEVKIT_PORT=", origin->port, NULL);
        shell_append_utf8(command, setting);
        g_string_append(command, " boxgate");
    }
    if (origin->board || request_is_from_unnamed_board(request)) {
        g_string_append(command, " devkit");
        shell_append_utf8(command, origin->board ? origin->board : "HOST");
        g_string_append(command, " --");
    }
    shell_append(command, name);
    return command;
}

char *command_to_diagnose(const attempt_request *failure, const char *results, gboolean by_name) {
    GString *command = command_where_it_ran(failure, "diagnose");
    g_string_append(command, " --from");
    shell_append_utf8(command, results);
    if (by_name)
        shell_append_utf8(command, failure->scenario_id);
    return g_string_free(command, FALSE);
}
