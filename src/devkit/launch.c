#include "devkit/devkit.h"

#include "devkit/relay.h"
#include "launch/launch.h"

enum { STATUS_OF_FAILURE = 1, STATUS_OF_USAGE = 2, STATUS_OF_SIGNAL = 128 };
enum { STATUS_OF_NO_PERMISSION = 126, STATUS_OF_NO_PROGRAM = 127 };

typedef struct {
    session *session;
    const remote_command *command;
    const launch_context *context;
    /* On the board, relative to boxgate's folder. */
    char *run, *programs, *inputs;
} launch;

static void launch_clear(launch *self) {
    g_clear_pointer(&self->session, session_close);
    g_free(self->run);
    g_free(self->programs);
    g_free(self->inputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch, launch_clear)

static char *absolute(const launch *self, const char *relative) {
    return g_build_filename(self->session->root, relative, NULL);
}

static void name_folders(launch *self) {
    self->run = session_name_run();
    self->programs = tree_cache_folder(self->session->bundle->files);

    /* A tree that the command edits cannot be shared. */
    self->inputs = named_path_find(self->command->local, PATH_EDITED)
                       ? g_build_filename(self->run, "inputs", NULL)
                       : tree_cache_folder(self->command->inputs);
}

static gboolean send_files(const launch *self, GError **error) {
    const session *open = self->session;
    guint64 cache_bytes = open->settings->cache_bytes;

    /* The first call only marks the programs as in use. Making room for either tree then never
     * evicts the other's files. */
    g_autoptr(file_tree) nothing = tree_new();
    g_autoptr(GError) cause = NULL;
    if (tree_send(nothing, open->board, self->programs, cache_bytes, &cause) &&
        tree_send(self->command->inputs, open->board, self->inputs, cache_bytes, &cause) &&
        tree_send(open->bundle->files, open->board, self->programs, cache_bytes, &cause) &&
        connection_ask(open->board, REQUEST_CLAIM, (const char *[]){self->run, NULL}, &cause))
        return TRUE;

    if (!g_error_matches(cause, DEVKIT_ERROR, DEVKIT_REFUSED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    return FAIL(error, UNWRITABLE_MESSAGE, open->root, cause->message);
}

static void add_variable(GStrvBuilder *variables, const char *name, const char *value) {
    g_autofree char *setting = g_strconcat(name, "=", value, NULL);
    g_strv_builder_add(variables, setting);
}

static gboolean send_variables(const launch *self, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (g_getenv(SUPERVISOR_SOCKET_VARIABLE))
        add_variable(builder, SUPERVISOR_SOCKET_VARIABLE, g_getenv(SUPERVISOR_SOCKET_VARIABLE));

    g_autofree char *context = launch_context_format(self->context);
    add_variable(builder, LAUNCH_CONTEXT_VARIABLE, context);

    g_auto(GStrv) variables = g_strv_builder_end(builder);
    return connection_ask(self->session->board, REQUEST_VARIABLES, (const char **)variables,
                          error) != NULL;
}

static gboolean start_command(const launch *self, GError **error) {
    g_autofree char *run = absolute(self, self->run), *inputs = absolute(self, self->inputs);
    g_autofree char *program =
        g_build_filename(self->session->root, self->programs, BUNDLE_PROGRAM, NULL);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (self->session->emulator)
        g_strv_builder_addv(builder, (const char **)self->session->emulator);
    g_strv_builder_add(builder, program);
    remote_command_words(self->command, &(board_places){inputs, run}, builder);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    return connection_request(self->session->board, REQUEST_RUN, (const char **)words, error);
}

/* As a relay takes them. */
static GStrv paths_there_and_here(const launch *self) {
    g_autofree char *run = absolute(self, self->run), *inputs = absolute(self, self->inputs);
    g_autofree char *programs = absolute(self, self->programs);
    g_autofree char *results = g_build_filename(run, RUN_RESULTS, NULL);

    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    g_strv_builder_add_many(pairs, inputs, "", programs, self->session->bundle->folder, NULL);
    if (self->command->results_dir)
        g_strv_builder_add_many(pairs, results, self->command->results_dir, NULL);

    for (guint i = 0; i < self->command->local->len; i++) {
        const named_path *next = &g_array_index(self->command->local, named_path, i);
        if (next->use != PATH_OUTPUT)
            continue;
        g_autofree char *there = path_on_board(next, &(board_places){inputs, run});
        g_strv_builder_add_many(pairs, there, next->absolute, NULL);
    }
    return g_strv_builder_end(pairs);
}

static gboolean await_command(const launch *self, int *exit_status, GError **error) {
    g_auto(GStrv) paths = paths_there_and_here(self);
    char *const none[] = {NULL};
    g_auto(relay) out = {.stream = stdout, .paths = self->command->prints_data ? none : paths};
    g_auto(relay) err = {.stream = stderr, .paths = paths};

    connection *board = self->session->board;
    connection_forward_interrupt(board, TRUE);
    const message *reply;
    while ((reply = connection_receive(board, error)) && reply->type != REPLY_DONE)
        relay_write(reply->type == REPLY_STDOUT ? &out : &err, reply->data, reply->size);
    connection_forward_interrupt(board, FALSE);

    if (reply)
        *exit_status = (int)strtol(reply->data, NULL, 10);
    return reply != NULL;
}

static gboolean bring_back(const launch *self, launch_report *report, GError **error) {
    connection *board = self->session->board;
    const char *results_dir = self->command->results_dir;
    if (results_dir && !retrieve_results(board, self->run, results_dir, &report->evidence, error))
        return FAIL_IN(error, "the evidence could not be fetched");

    for (guint i = 0; i < self->command->local->len; i++) {
        const named_path *next = &g_array_index(self->command->local, named_path, i);
        gboolean is_edited = next->use == PATH_EDITED && report->exit_status == 0;
        if (next->use != PATH_OUTPUT && !is_edited)
            continue;

        g_autofree char *there = path_on_board(next, &(board_places){self->inputs, self->run});
        if (!retrieve_files(board, there, next->absolute, error))
            return FALSE;
    }

    /* If only this step is lost, a later fetch finds that the run is here already. */
    connection_ask(board, REQUEST_REMOVE, (const char *[]){self->run, NULL}, NULL);
    report->left_evidence = FALSE;

    g_auto(GStrv) others = results_dir ? session_list_runs(self->session, NULL) : NULL;
    report->other_runs = others ? g_strv_length(others) : 0;
    return TRUE;
}

static gboolean check_ending(const remote_command *command, const launch_report *report,
                             GError **error) {
    int code = report->exit_status;
    if (code > STATUS_OF_SIGNAL)
        return FAIL(error, "boxgate was ended on the board by a signal: %s",
                    g_strsignal(code - STATUS_OF_SIGNAL));
    if (code == STATUS_OF_NO_PERMISSION || code == STATUS_OF_NO_PROGRAM)
        return FAIL_AS(error, DEVKIT_UNFIT,
                       "boxgate could not be started on the board (status %d); a bundle from "
                       "`tools/dev cross` brings every library but glibc",
                       code);

    const gboolean measures = !options_flag(&command->request->given, OPT_FAILFAST_ONLY);
    if (!command->results_dir || !measures || code == STATUS_OF_USAGE)
        return TRUE;
    if (report->evidence.runs == 0)
        return FAIL(error, "the board recorded no attempt");
    if (code != STATUS_OF_FAILURE && report->evidence.worst == STATUS_FAIL)
        return FAIL(error, "the board reported no failure, but its evidence shows one");
    return TRUE;
}

gboolean devkit_launch(const board_settings *settings, const remote_command *command,
                       remote_run *run, launch_report *report, GError **error) {
    if (command->missing)
        return FAIL_AS(error, DEVKIT_NO_INPUT, "%s: no such file or folder here", command->missing);

    /* The record is written while ssh logs in, so it costs no time. */
    g_auto(launch) self = {
        .session = session_open(settings, error), .command = command, .context = &run->context};
    if (!self.session || !remote_run_begin(run, error) ||
        !session_start(self.session, command, error))
        return FALSE;

    name_folders(&self);
    if (!send_files(&self, error) || !send_variables(&self, error) || !start_command(&self, error))
        return FALSE;

    report->left_evidence = command->results_dir != NULL;
    return await_command(&self, &report->exit_status, error) && bring_back(&self, report, error) &&
           check_ending(command, report, error);
}

void launch_report_clear(launch_report *self) {
    retrieved_clear(&self->evidence);
}
