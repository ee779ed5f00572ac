#include "devkit/command.h"

#include "gate/inputs.h"
#include "host/libraries.h"
#include "host/modules.h"

static gboolean is_here(const named_path *path) {
    if (path->use == PATH_EDITED)
        return TRUE;
    if (path->use != PATH_OUTPUT)
        return g_file_test(path->absolute, G_FILE_TEST_EXISTS);

    g_autofree char *folder = g_path_get_dirname(path->absolute);
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

/* Whether the path is sent or comes back. One that is not here is the board's own if it is
 * absolute, or can be under --repo-root. */
static gboolean locate(remote_command *self, const named_path *path) {
    if (named_path_is_stream(path))
        self->prints_data = TRUE;
    if (named_path_is_stream(path) || path->use == PATH_EVIDENCE)
        return FALSE;
    if (path->use != PATH_INSTALLED && is_here(path))
        return TRUE;

    if (path->use == PATH_INSTALLED || g_path_is_absolute(path->typed) ||
        self->request->given.given[OPT_REPO_ROOT])
        self->has_its_own = TRUE;
    else if (!self->missing)
        self->missing = g_strdup(path->typed);
    return FALSE;
}

static gboolean check_outputs(const GArray *paths, GError **error) {
    for (guint i = 0; i < paths->len; i++) {
        const named_path *path = &g_array_index(paths, named_path, i);
        if (path->use == PATH_OUTPUT && g_file_test(path->absolute, G_FILE_TEST_EXISTS) &&
            !g_file_test(path->absolute, G_FILE_TEST_IS_REGULAR))
            return FAIL(error, "%s: give --%s a file's name, or - for stdout", path->typed,
                        option_specs[path->option].flag);
    }
    return TRUE;
}

static const char *results_dir_of(const options *typed) {
    const gboolean follows_failure = typed->given[OPT_FROM] && !typed->given[OPT_RESULTS_DIR];
    return options_text(typed, follows_failure ? OPT_FROM : OPT_RESULTS_DIR);
}

/* A run path may name a folder that the board has too, so the libraries get one of their own. */
static void add_input(file_tree *tree, const char *path) {
    tree_add(tree, path + strlen("/"), path);
    if (module_is_python(path))
        return;

    g_autofree char *folder = libraries_sent_folder(path);
    g_auto(GStrv) libraries = libraries_beside(path);
    for (char **library = libraries; *library; library++) {
        g_autofree char *there = g_strconcat(folder, strrchr(*library, '/'), NULL);
        tree_add(tree, there + strlen("/"), *library);
    }
}

remote_command *remote_command_new(const command_request *request, board_needs needs,
                                   GError **error) {
    g_autoptr(remote_command) self = g_new(remote_command, 1);
    *self = (remote_command){.request = request,
                             .needs = needs,
                             .results_dir =
                                 needs & NEEDS_RESULTS ? results_dir_of(&request->typed) : NULL,
                             .local = command_request_paths(request),
                             .prints_data = options_flag(&request->given, OPT_JSON),
                             .inputs = tree_new()};

    for (guint i = self->local->len; i-- > 0;)
        if (!locate(self, &g_array_index(self->local, named_path, i)))
            g_array_remove_index(self->local, i);
    if (!check_outputs(self->local, error))
        return NULL;

    g_auto(input_list) inputs = inputs_of(request, self->local);
    self->uses_shipped_frames = inputs.uses_shipped_frames;
    for (guint i = 0; i < inputs.paths->len; i++)
        add_input(self->inputs, inputs.paths->pdata[i]);
    return g_steal_pointer(&self);
}

void remote_command_free(remote_command *self) {
    g_array_unref(self->local);
    g_free(self->missing);
    tree_free(self->inputs);
    g_free(self);
}

char *path_on_board(const named_path *path, const board_places *places) {
    if (path->use == PATH_OUTPUT)
        return g_build_filename(places->run, option_specs[path->option].flag, NULL);
    return g_strconcat(places->inputs, path->absolute, NULL);
}

/* `option` is OPT_COUNT for an operand. */
static char *value_on_board(const remote_command *self, option_id option, const char *typed,
                            const board_places *places) {
    for (guint i = 0; typed && i < self->local->len; i++) {
        const named_path *path = &g_array_index(self->local, named_path, i);
        if (path->option == option && g_str_equal(path->typed, typed))
            return path_on_board(path, places);
    }
    return g_strdup(typed);
}

static options options_on_board(const remote_command *self, const options *typed,
                                const board_places *places);

static char *line_on_board(const remote_command *self, const char *line,
                           const board_places *places) {
    g_auto(options) typed = {0};
    options_read_line(&typed, LINE_GROUPS, line, NULL);
    g_auto(options) there = options_on_board(self, &typed, places);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    options_to_argv(&there, LINE_GROUPS, builder);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    for (char **word = words; *word; word++) {
        g_autofree char *plain = *word;
        *word = g_shell_quote(plain);
    }
    return g_strjoinv(" ", words);
}

static options options_on_board(const remote_command *self, const options *typed,
                                const board_places *places) {
    options there = {0};
    for (option_id id = 0; id < OPT_COUNT; id++)
        there.given[id] = typed->given[id] && option_specs[id].kind == OPTION_LINE
                              ? line_on_board(self, typed->given[id], places)
                              : value_on_board(self, id, typed->given[id], places);
    return there;
}

/* All evidence is kept in the run's own results folder, and comes back with that. */
static void redirect_evidence(options *there, const board_places *places) {
    g_autofree char *results = g_build_filename(places->run, RUN_RESULTS, NULL);
    options_set(there, OPT_RESULTS_DIR, results, NULL, NULL);
    if (there->given[OPT_TRACE_DIR])
        options_set(there, OPT_TRACE, "true", NULL, NULL);
    g_clear_pointer(&there->given[OPT_TRACE_DIR], g_free);
}

void remote_command_words(const remote_command *self, const board_places *places,
                          GStrvBuilder *words) {
    const command_request *request = self->request;
    g_auto(options) there = options_on_board(self, &request->typed, places);

    /* What Neat's variables say here goes as flags. */
    options_inherit(&there, &request->given);
    if (self->results_dir)
        redirect_evidence(&there, places);

    g_strv_builder_add(words, request->name);
    options_to_argv(&there, OPTIONS_ALL, words);
    g_strv_builder_add(words, "--");
    for (char **operand = request->operands; *operand; operand++) {
        g_autofree char *value = value_on_board(self, OPT_COUNT, *operand, places);
        g_strv_builder_add(words, value);
    }
}
