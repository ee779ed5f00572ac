#include "analysis/remedies.h"

#include "base/files.h"
#include "base/shell.h"
#include "verdict/first_step.h"

static const char *const advice[CAUSES] = {
    [BY_ACQUISITION] =
        "Look for a consumer that holds outputs too long, or slow dma-buf synchronisation.",
    [BY_CONVERSION] = "Give the decoder a storage that it reads directly: cblock, hwc or chw.",
    [BY_DISPATCH] =
        "Use --dispatch continuation or fewer streams, and check the machine's wake-up latency.",
    [BY_DECODE] = "Make that work cheaper, or move it out of the frame. To see what there is to "
                  "gain, time the decoder beside the read floor.",
    [BY_PUBLICATION] =
        "Lower --top-k, which sets the message's size, and check that the output memory is cached.",
    [BY_RETIREMENT] = "Look at what closing the access epoch costs, and for earlier frames that "
                      "hold this one back.",
    [BY_CROWDING] = "Look at their boxes; raise the score threshold, or budget for such scenes.",
    [BY_FAULTS] = "Allocate that memory once, before the first frame, write to all of it then, and "
                  "reuse it.",
    [BY_SLEEP] =
        "Take that lock, sleep or blocking call out of the frame, or shorten what it waits "
        "for. A faster CPU will not help.",
    [BY_SYSTEM] = "Stop other work on the machine or give the run a --priority, check the machine, "
                  "and run the gate again.",
    [BY_QUOTA] = "Lift the quota, and run the gate again. To confine a container, give it whole "
                 "CPUs, as with --cpuset-cpus.",
};

static void append_path(GString *command, const char *path) {
    g_autofree char *here = g_get_current_dir();
    const char *shorter = path_below(path, here);
    shell_append_utf8(command, *shorter && *shorter != '-' ? shorter : path);
}

static void append_decode_options(GString *command, const options *work) {
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        const char *value = work->given[id];
        if (!(spec->group & OPTIONS_DECODE) || !value || g_strcmp0(value, spec->fallback) == 0)
            continue;

        g_string_append_printf(command, " --%s", spec->flag);
        if (spec->kind == OPTION_PATH)
            append_path(command, value);
        else if (spec->kind != OPTION_FLAG)
            shell_append(command, value);
    }
}

static gboolean names_a_file(const options *work) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (work->given[id] && option_specs[id].kind == OPTION_PATH)
            return TRUE;
    return FALSE;
}

/* A board's paths mean nothing where `devkit` is typed, but the profile's place there is known. */
static char *bench_on_board(const attempt_request *request) {
    if (!request->origin.profile_dir || names_a_file(&request->overrides))
        return NULL;

    GString *command = command_where_it_ran(request, "bench");
    g_string_append(command, " --profile-dir");
    shell_append(command, request->origin.profile_dir);
    g_string_append(command, " --scenario");
    shell_append(command, request->scenario_id);
    append_decode_options(command, &request->overrides);
    return g_string_free(command, FALSE);
}

/* `bench` or `decode` of the attempt's own frames and decoder; NULL if they cannot be named. */
static char *command_on_work(const attempt_request *request, const char *name) {
    const options *work = &request->identity.work.options;
    const gboolean needs_fixture = g_str_equal(name, "decode");
    if (request->origin.board && (needs_fixture || names_a_file(work)))
        return needs_fixture ? NULL : bench_on_board(request);

    GString *command = command_where_it_ran(request, name);
    g_autofree char *shipped = file_installed("share/boxgate/frames");
    if (work->given[OPT_FIXTURE] || needs_fixture)
        append_path(command, work->given[OPT_FIXTURE] ? work->given[OPT_FIXTURE] : shipped);
    append_decode_options(command, work);
    return g_string_free(command, FALSE);
}

static char *command_for(cause found, const attempt_request *request) {
    if (found == BY_DECODE || found == BY_CROWDING)
        return command_on_work(request, found == BY_DECODE ? "bench" : "decode");
    if (found == BY_DISPATCH || found == BY_SYSTEM)
        return g_string_free(command_where_it_ran(request, "doctor"), FALSE);
    return NULL;
}

remedy remedy_for(cause found, const attempt_request *request) {
    remedy self = {advice[found], command_for(found, request)};
    if (found == BY_SYSTEM && request->identity.work.options.given[OPT_PRIORITY])
        self.advice = "Stop other real-time work on the machine or its host, or raise the "
                      "priority; check the machine, and run the gate again.";
    return self;
}

remedy remedy_for_no_repeat(const attempt_request *repeat) {
    remedy self = {.advice = "Run the gate again: only a canonical pass clears the failure. Its "
                             "slowest frames are still in the results folder."};
    if (repeat->origin.board)
        return self;

    /* An attempt's folder is two levels down in the results. */
    g_autofree char *results = g_canonicalize_filename("../..", repeat->folder);
    GString *command = g_string_new("boxgate verify");
    append_path(command, results);
    self.command = g_string_free(command, FALSE);
    return self;
}
