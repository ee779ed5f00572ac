#include "devkit/arguments.h"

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

option_id option_of_flag(const char *flag) {
    option_id id = 0;
    while (id < OPT_COUNT && !(g_str_has_prefix(flag, "--") &&
                               g_str_equal(flag + strlen("--"), option_specs[id].flag)))
        id++;
    return id;
}

gboolean flag_takes_value(const char *flag) {
    option_id id = option_of_flag(flag);
    if (id < OPT_COUNT)
        return option_specs[id].kind != OPTION_FLAG;
    return g_str_has_prefix(flag, "--") && !g_strv_contains(switches, flag);
}

static travel travel_of(const char *flag) {
    for (size_t i = 0; i < G_N_ELEMENTS(special_flags); i++)
        if (g_str_equal(flag, special_flags[i].flag))
            return special_flags[i].travel;

    option_id id = option_of_flag(flag);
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
    else if (flag_takes_value(self->flag) && (*cursor)[1])
        self->value = g_strdup(*++*cursor);
    self->travel = self->value ? travel_of(self->flag) : TRAVEL_TEXT;
    return self;
}

GPtrArray *arguments_read(char *const *words, travel operands) {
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

char *argument_on_board(const argument *self, const board_places *places) {
    if (self->travel == TRAVEL_OUTPUT)
        return g_build_filename(places->run, self->flag + strlen("--"), NULL);
    return g_strconcat(places->inputs, self->value, NULL);
}

static char *value_on_board(const argument *self, const board_places *places) {
    if (self->travel == TRAVEL_TEXT)
        return g_strdup(self->value);
    if (self->travel != TRAVEL_OPTIONS)
        return argument_on_board(self, places);

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    arguments_to_words(self->inner, places, builder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    for (char **word = words; *word; word++) {
        g_autofree char *plain = *word;
        *word = g_shell_quote(plain);
    }
    return g_strjoinv(" ", words);
}

void arguments_to_words(const GPtrArray *arguments, const board_places *places,
                        GStrvBuilder *words) {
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
