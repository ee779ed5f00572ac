#include "gate/origin.h"

#include "base/error.h"

/* NULL if it is empty. */
static const char *variable(const char *name) {
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static char *ci_job_url(void) {
    const char *server = variable("GITHUB_SERVER_URL"), *repository = variable("GITHUB_REPOSITORY");
    const char *run = variable("GITHUB_RUN_ID");
    if (server && repository && run)
        return g_strdup_printf("%s/%s/actions/runs/%s", server, repository, run);
    return g_strdup(variable("CI_JOB_URL"));
}

launch_origin origin_here(void) {
    const char *github = variable("GITHUB_SHA");
    return (launch_origin){.timestamp = timestamp_now(),
                           .revision = g_strdup(github ? github : variable("CI_COMMIT_SHA")),
                           .ci_job_url = ci_job_url()};
}

gboolean origin_find(launch_context *found, GError **error) {
    const char *sent = variable(LAUNCH_CONTEXT_VARIABLE);
    if (sent)
        return launch_context_parse(found, sent, error) || FAIL_IN(error, LAUNCH_CONTEXT_VARIABLE);

    found->origin = origin_here();
    return TRUE;
}

char *origin_machine_at(const options *given, const launch_origin *origin) {
    const char *chosen = given->given[OPT_MACHINE], *board = origin->board;
    if (chosen || !board)
        return g_strdup(chosen ? chosen : g_get_host_name());

    const char *end_of_user = strrchr(board, '@');
    return g_strjoin(":", end_of_user ? end_of_user + 1 : board, origin->port, NULL);
}

char *origin_machine(const options *given) {
    g_auto(launch_context) context = {0};
    origin_find(&context, NULL);
    return origin_machine_at(given, &context.origin);
}

void origin_apply(const launch_origin *origin, const options *given, attempt_request *request) {
    const char *revision = given->given[OPT_REVISION];
    launch_origin_clear(&request->origin);
    request->origin = (launch_origin){.timestamp = g_strdup(origin->timestamp),
                                      .revision = g_strdup(revision ? revision : origin->revision),
                                      .ci_job_url = g_strdup(origin->ci_job_url),
                                      .board = g_strdup(origin->board),
                                      .port = g_strdup(origin->port),
                                      .board_options = g_strdupv(origin->board_options),
                                      .profile_dir = g_strdup(origin->profile_dir)};
    g_free(request->identity.machine);
    const char *traced_on =
        given->given[OPT_MACHINE] || origin->board ? NULL : request->identity.recorded_on;
    request->identity.machine = traced_on ? g_strdup(traced_on) : origin_machine_at(given, origin);
}
