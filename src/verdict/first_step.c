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

GString *command_from_origin(const launch_origin *origin, const char *name) {
    GString *command = g_string_new(origin->port ? "env" : "boxgate");
    if (origin->port) {
        g_autofree char *setting = g_strconcat("DEVKIT_SYNC_DEVKIT_PORT=", origin->port, NULL);
        shell_append_utf8(command, setting);
        g_string_append(command, " boxgate");
    }
    if (origin->board) {
        g_string_append(command, " devkit");
        shell_append_utf8(command, origin->board);
        for (char **word = origin->board_options; word && *word; word++)
            shell_append_utf8(command, *word);
        g_string_append(command, " --");
    }
    shell_append(command, name);
    return command;
}

GString *command_where_it_ran(const attempt_request *request, const char *name) {
    char unknown[] = "HOST";
    if (request_is_from_unnamed_board(request))
        return command_from_origin(&(launch_origin){.board = unknown}, name);
    return command_from_origin(&request->origin, name);
}

char *command_to_diagnose(const attempt_request *failure, const char *results, gboolean by_name) {
    GString *command = command_where_it_ran(failure, "diagnose");
    g_string_append(command, " --from");
    shell_append_utf8(command, results);
    if (by_name)
        shell_append_utf8(command, failure->scenario_id);
    return g_string_free(command, FALSE);
}
