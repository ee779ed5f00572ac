#include "devkit/command.h"

#include "gate/plan.h"

static const command_kind kinds[] = {
    {"run", TRAVEL_TEXT, .records = TRUE, .replays = TRUE},
    {"diagnose", TRAVEL_TEXT, .records = TRUE, .replays = TRUE, .traces = TRUE},
    {"judge", TRAVEL_FILE, .records = TRUE, .traces = TRUE},
    {"bench", TRAVEL_TEXT, .replays = TRUE},
    {"doctor", TRAVEL_TEXT, .traces = TRUE},
    {"baseline", TRAVEL_EDITED, .replays = TRUE},
    {"compare", TRAVEL_FILE, .replays = TRUE},
    {"decode", TRAVEL_FIXTURE, .records = FALSE},
};

static const argument *find_flag(const remote_command *self, const char *flag) {
    for (guint i = self->arguments->len; i-- > 0;) {
        const argument *next = self->arguments->pdata[i];
        if (g_strcmp0(next->flag, flag) == 0)
            return next;
    }
    return NULL;
}

const argument *remote_command_find(const remote_command *self, travel how) {
    for (guint i = 0; i < self->arguments->len; i++) {
        const argument *next = self->arguments->pdata[i];
        if (next->travel == how)
            return next;
    }
    return NULL;
}

/* A bad value is found here, before anything is sent or recorded. */
static gboolean read_options(remote_command *self, GError **error) {
    for (guint i = 0; i < self->arguments->len; i++) {
        const argument *next = self->arguments->pdata[i];
        if (!next->flag)
            continue;

        option_id id = option_of_flag(next->flag);
        if (!next->value && flag_takes_value(next->flag))
            return FAIL(error, "%s needs a value, or is not a flag of %s", next->flag,
                        self->kind->name);
        if (id < OPT_COUNT &&
            !options_set(&self->given, id, next->value ? next->value : "true", NULL, error))
            return FAIL_IN(error, next->flag);
    }
    return TRUE;
}

/* Operands are scenarios' names unless they are files. Then --scenario may name one. */
static GStrv scenarios_named(const remote_command *self) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (self->kind->operands != TRAVEL_TEXT) {
        const argument *named = find_flag(self, "--scenario");
        if (named)
            g_strv_builder_add(names, named->value);
        return g_strv_builder_end(names);
    }

    for (guint i = 0; i < self->arguments->len; i++) {
        const argument *next = self->arguments->pdata[i];
        if (!next->flag)
            g_strv_builder_add(names, next->value);
    }
    return g_strv_builder_end(names);
}

static gboolean is_here(const argument *path, const char *absolute) {
    if (path->travel == TRAVEL_EDITED)
        return TRUE;
    if (path->travel != TRAVEL_OUTPUT)
        return g_file_test(absolute, G_FILE_TEST_EXISTS);

    g_autofree char *folder = g_path_get_dirname(absolute);
    return g_file_test(folder, G_FILE_TEST_IS_DIR);
}

static gboolean is_stdout(const argument *self) {
    return self->travel == TRAVEL_OUTPUT &&
           (g_str_equal(self->value, "-") || g_str_has_prefix(self->value, "/dev/std") ||
            g_str_equal(self->value, "/dev/null"));
}

/* A path that is not here is the board's own if it is absolute, or can be under --repo-root. */
static gboolean locate(remote_command *self, argument *path, GError **error) {
    if (is_stdout(path)) {
        path->travel = TRAVEL_TEXT;
        self->prints_data = TRUE;
        return TRUE;
    }

    if (path->travel == TRAVEL_OUTPUT && g_file_test(path->value, G_FILE_TEST_EXISTS) &&
        !g_file_test(path->value, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "%s: give %s a file's name, or - for stdout", path->value, path->flag);

    g_autofree char *absolute = g_canonicalize_filename(path->value, NULL);
    if (is_here(path, absolute)) {
        g_free(path->value);
        path->value = g_steal_pointer(&absolute);
        return TRUE;
    }

    path->travel = TRAVEL_TEXT;
    if (!g_path_is_absolute(path->value) && !self->given.given[OPT_REPO_ROOT])
        self->missing = path->value;
    return TRUE;
}

static gboolean locate_all(remote_command *self, GPtrArray *arguments, GError **error) {
    for (guint i = 0; i < arguments->len; i++) {
        argument *next = arguments->pdata[i];
        if (next->travel == TRAVEL_TEXT)
            continue;
        if (next->travel != TRAVEL_OPTIONS) {
            if (!locate(self, next, error))
                return FALSE;
            continue;
        }

        /* With a word before it, an empty line parses too. */
        g_autofree char *line = g_strconcat("options ", next->value, NULL);
        g_auto(GStrv) words = NULL;
        if (!g_shell_parse_argv(line, NULL, &words, error))
            return FAIL_IN(error, next->flag);
        next->inner = arguments_read(words + 1, TRAVEL_TEXT);
        if (!locate_all(self, next->inner, error))
            return FALSE;
    }
    return TRUE;
}

scenario_choice remote_command_scenarios(const remote_command *self) {
    static char *const none[] = {NULL};
    if (!self->selects_scenarios)
        return (scenario_choice){none, .include_long = TRUE};

    return (scenario_choice){self->scenarios, options_flag(&self->given, OPT_INCLUDE_LONG) ||
                                                  options_flag(&self->given, OPT_FAILFAST_ONLY)};
}

static void list_inputs(remote_command *self, const GPtrArray *arguments, GPtrArray *paths) {
    scenario_choice choice = remote_command_scenarios(self);
    for (guint i = 0; i < arguments->len; i++) {
        const argument *next = arguments->pdata[i];
        if (next->travel == TRAVEL_FILE || next->travel == TRAVEL_EDITED)
            g_ptr_array_add(paths, g_strdup(next->value));
        if (next->travel == TRAVEL_FIXTURE)
            references_of_fixture(next->value, paths);
        if (next->travel == TRAVEL_PROFILE)
            self->uses_shipped_frames |= references_of_profile(next->value, &choice, paths);
        if (next->travel == TRAVEL_OPTIONS)
            list_inputs(self, next->inner, paths);
    }
}

static void collect_inputs(remote_command *self) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    list_inputs(self, self->arguments, paths);

    const argument *frames = remote_command_find(self, TRAVEL_FIXTURE);
    const argument *pictures = remote_command_find(self, TRAVEL_PICTURES);
    if (frames && find_flag(self, "--draw"))
        references_to_pictures(frames->value, pictures ? pictures->value : NULL, paths);

    for (guint i = 0; i < paths->len; i++)
        tree_add(self->inputs, (char *)paths->pdata[i] + strlen("/"), paths->pdata[i]);
}

static char *choose_results_dir(const remote_command *self, const char *otherwise) {
    const argument *named = find_flag(self, "--results-dir"), *from = find_flag(self, "--from");
    if (named || otherwise)
        return g_strdup(named ? named->value : otherwise);
    return g_strdup(from ? from->value : option_specs[OPT_RESULTS_DIR].fallback);
}

/* The board has a results folder of its own, so its gate cannot notice this. */
static gboolean check_results_dir(const remote_command *self, GError **error) {
    const argument *profile = remote_command_find(self, TRAVEL_PROFILE);
    if (!profile || !self->results_dir)
        return TRUE;
    return gate_check_results_dir(self->results_dir, profile->value, error);
}

static const command_kind *kind_named(const char *name, GError **error) {
    g_autoptr(GString) names = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(name, kinds[i].name))
            return &kinds[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", kinds[i].name);
    }
    return FAIL_NULL(error, "devkit does not run '%s'; it runs %s", name, names->str);
}

remote_command *remote_command_new(char *const *words, const char *results_dir, const char *machine,
                                   GError **error) {
    const command_kind *kind = kind_named(words[0], error);
    if (!kind)
        return NULL;

    g_autoptr(remote_command) self = g_new0(remote_command, 1);
    self->kind = kind;
    self->inputs = tree_new();
    self->arguments = arguments_read(words + 1, kind->operands);
    if (machine && kind->records) {
        argument *name = g_new(argument, 1);
        *name = (argument){.flag = g_strdup("--machine"), .value = g_strdup(machine)};
        g_ptr_array_insert(self->arguments, 0, name);
    }
    if (!read_options(self, error))
        return NULL;

    self->scenarios = scenarios_named(self);
    self->results_dir = kind->records ? choose_results_dir(self, results_dir) : NULL;
    self->selects_scenarios = kind->records && kind->replays && !find_flag(self, "--from");
    self->prints_data = find_flag(self, "--json") != NULL;
    self->measures = !find_flag(self, "--help") && !find_flag(self, "--help-all") &&
                     !find_flag(self, "-h") && !find_flag(self, "--failfast-only");
    if (!locate_all(self, self->arguments, error) || !check_results_dir(self, error))
        return NULL;

    collect_inputs(self);
    return g_steal_pointer(&self);
}

void remote_command_free(remote_command *self) {
    g_ptr_array_unref(self->arguments);
    g_strfreev(self->scenarios);
    options_clear(&self->given);
    g_free(self->results_dir);
    tree_free(self->inputs);
    g_free(self);
}

void remote_command_words(const remote_command *self, const board_places *places,
                          GStrvBuilder *words) {
    g_strv_builder_add(words, self->kind->name);
    if (self->results_dir) {
        g_autofree char *results = g_build_filename(places->run, RUN_RESULTS, NULL);
        g_strv_builder_add_many(words, "--results-dir", results, NULL);
    }
    arguments_to_words(self->arguments, places, words);
}
