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

/* Any other path in the table of options is sent as a file, and any other flag's value is text. */
static const struct {
    const char *flag;
    travel travel;
} special_flags[] = {
    {"--fixture", TRAVEL_FIXTURE},
    {"--profile-dir", TRAVEL_PROFILE},
    {"--from", TRAVEL_FILE},
    {"--pictures", TRAVEL_PICTURES},
    {"--wire", TRAVEL_OUTPUT},
    {"--draw", TRAVEL_OUTPUT},
    {"--a", TRAVEL_OPTIONS},
    {"--b", TRAVEL_OPTIONS},
    /* These two are replaced. */
    {"--results-dir", TRAVEL_TEXT},
    {"--trace-dir", TRAVEL_TEXT},
    /* Neat is built on the board. */
    {"--repo-root", TRAVEL_TEXT},
    {"--build-dir", TRAVEL_TEXT},
    {"--prebuilt-tests-dir", TRAVEL_TEXT},
};

/* The commands' own flags that take no value. */
static const char *const switches[] = {"--json", "--force",    "--headroom",
                                       "--help", "--help-all", NULL};

/* OPT_COUNT if it is not in the table. */
static option_id option_named(const char *flag) {
    option_id id = 0;
    while (id < OPT_COUNT && !(g_str_has_prefix(flag, "--") &&
                               g_str_equal(flag + strlen("--"), option_specs[id].flag)))
        id++;
    return id;
}

static gboolean takes_value(const char *flag) {
    option_id id = option_named(flag);
    if (id < OPT_COUNT)
        return option_specs[id].kind != OPTION_FLAG;
    return g_str_has_prefix(flag, "--") && !g_strv_contains(switches, flag);
}

static travel travel_of(const char *flag) {
    for (size_t i = 0; i < G_N_ELEMENTS(special_flags); i++)
        if (g_str_equal(flag, special_flags[i].flag))
            return special_flags[i].travel;

    option_id id = option_named(flag);
    return id < OPT_COUNT && option_specs[id].kind == OPTION_PATH ? TRAVEL_FILE : TRAVEL_TEXT;
}

static void argument_free(gpointer data) {
    argument *self = data;
    g_free(self->flag);
    g_free(self->value);
    g_clear_pointer(&self->inner, g_ptr_array_unref);
    g_free(self);
}

/* Reads the argument that starts at *cursor, and leaves that at its last word. */
static argument *read_flag(char *const **cursor) {
    const char *word = **cursor, *equals = strchr(word, '=');
    argument *self = g_new0(argument, 1);
    self->flag = equals ? g_strndup(word, (gsize)(equals - word)) : g_strdup(word);

    if (equals)
        self->value = g_strdup(equals + 1);
    else if (takes_value(self->flag) && (*cursor)[1])
        self->value = g_strdup(*++*cursor);
    self->travel = self->value ? travel_of(self->flag) : TRAVEL_TEXT;
    return self;
}

static GPtrArray *read_arguments(char *const *words, travel operands) {
    GPtrArray *arguments = g_ptr_array_new_with_free_func(argument_free);
    gboolean flags_ended = FALSE;
    for (char *const *word = words; *word; word++) {
        if (!flags_ended && g_str_equal(*word, "--")) {
            flags_ended = TRUE;
        } else if (!flags_ended && (*word)[0] == '-' && (*word)[1]) {
            g_ptr_array_add(arguments, read_flag(&word));
        } else {
            argument *operand = g_new(argument, 1);
            *operand = (argument){.value = g_strdup(*word), .travel = operands};
            g_ptr_array_add(arguments, operand);
        }
    }
    return arguments;
}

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

        option_id id = option_named(next->flag);
        if (!next->value && takes_value(next->flag))
            return FAIL(error, "%s needs a value, or is not a flag of %s", next->flag,
                        self->kind->name);
        if (id < OPT_COUNT &&
            !options_set(&self->given, id, next->value ? next->value : "true", NULL, error))
            return FAIL_IN(error, next->flag);
    }
    return TRUE;
}

/* Operands are scenarios' names unless they are files. Then there is one scenario, as for `judge`.
 */
static GStrv scenarios_named(const remote_command *self) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (self->kind->operands != TRAVEL_TEXT) {
        const argument *named = find_flag(self, "--scenario");
        g_strv_builder_add(names, named ? named->value : CANONICAL_SCENARIO);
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
        next->inner = read_arguments(words + 1, TRAVEL_TEXT);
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
    self->arguments = read_arguments(words + 1, kind->operands);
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

char *argument_on_board(const argument *self, const board_places *places) {
    if (self->travel == TRAVEL_OUTPUT)
        return g_build_filename(places->run, self->flag + strlen("--"), NULL);
    return g_strconcat(places->inputs, self->value, NULL);
}

static void add_words(const GPtrArray *arguments, const board_places *places, GStrvBuilder *words);

static char *value_on_board(const argument *self, const board_places *places) {
    if (self->travel == TRAVEL_TEXT)
        return g_strdup(self->value);
    if (self->travel != TRAVEL_OPTIONS)
        return argument_on_board(self, places);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    add_words(self->inner, places, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    for (char **word = words; *word; word++) {
        g_autofree char *plain = *word;
        *word = g_shell_quote(plain);
    }
    return g_strjoinv(" ", words);
}

static void add_words(const GPtrArray *arguments, const board_places *places, GStrvBuilder *words) {
    gboolean flags_ended = FALSE;
    for (guint i = 0; i < arguments->len; i++) {
        const argument *next = arguments->pdata[i];
        g_autofree char *value = value_on_board(next, places);

        if (!next->flag && value[0] == '-' && !flags_ended) {
            g_strv_builder_add(words, "--");
            flags_ended = TRUE;
        }
        if (!next->flag || !value) {
            g_strv_builder_add(words, next->flag ? next->flag : value);
        } else if (g_str_equal(next->flag, "--trace-dir")) {
            /* The trace is then inside its attempt, and comes back with it. */
            g_strv_builder_add(words, "--trace");
        } else if (!g_str_equal(next->flag, "--results-dir")) {
            g_autofree char *joined = g_strconcat(next->flag, "=", value, NULL);
            g_strv_builder_add(words, joined);
        }
    }
}

void remote_command_words(const remote_command *self, const board_places *places,
                          GStrvBuilder *words) {
    g_strv_builder_add(words, self->kind->name);
    if (self->results_dir) {
        g_autofree char *results = g_build_filename(places->run, RUN_RESULTS, NULL);
        g_strv_builder_add_many(words, "--results-dir", results, NULL);
    }
    add_words(self->arguments, places, words);
}
