/* What the user may have meant by a mistyped command or flag. */
#include "cli/help.h"

enum { LONGEST_WORD = 40 };

/* The fewest letters to add, remove, replace or swap with a neighbour. Case does not count. */
static gsize edit_distance(const char *a, const char *b) {
    const gsize a_length = strnlen(a, LONGEST_WORD), b_length = strnlen(b, LONGEST_WORD);
    gsize distance[LONGEST_WORD + 1][LONGEST_WORD + 1]; /* between prefixes of these lengths */

    for (gsize i = 0; i <= a_length; i++) {
        for (gsize j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                distance[i][j] = i + j;
                continue;
            }
            gboolean differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            gsize least = MIN(distance[i - 1][j], distance[i][j - 1]) + 1;
            least = MIN(least, distance[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, distance[i - 2][j - 2] + 1);
            distance[i][j] = least;
        }
    }
    return distance[a_length][b_length];
}

static const char *without_dashes(const char *word) {
    return word + strspn(word, "-");
}

/* A name is close if a third of the typed letters would mend it, or if they are a part of it. */
static char *suggest(const char *typed, const char *const *names) {
    const char *word = without_dashes(typed), *closest = NULL;
    if (strlen(word) > LONGEST_WORD)
        return g_strdup("");

    gsize least = G_MAXSIZE;
    for (const char *const *name = names; *name; name++) {
        gsize distance = edit_distance(word, without_dashes(*name));
        gboolean is_part = strlen(word) >= 3 && strstr(*name, word);
        if (distance < least && (is_part || distance <= strlen(word) / 3)) {
            closest = *name;
            least = distance;
        }
    }
    return closest ? g_strdup_printf("; did you mean %s?", closest) : g_strdup("");
}

char *help_suggest_command(const char *typed) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "help", "--version", NULL);
    for (const cli_command *const *command = cli_commands; *command; command++)
        g_strv_builder_add(builder, (*command)->name);

    g_auto(GStrv) names = g_strv_builder_end(builder);
    return suggest(typed, (const char *const *)names);
}

static GStrv flag_names(const cli_command *command) {
    GPtrArray *names = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_ptr_array_add(names, g_strdup("--help"));
    for (int id = 0; id < OPT_COUNT; id++)
        if (option_specs[id].group & command->groups)
            g_ptr_array_add(names, g_strconcat("--", option_specs[id].flag, NULL));
    return (GStrv)g_ptr_array_free(names, FALSE);
}

char *help_suggest_flag(const cli_command *command, char *const *argv) {
    g_auto(GStrv) names = flag_names(command);
    for (char *const *word = argv; *word; word++) {
        /* A word with a space in it is a value, such as a side of `compare`. */
        g_autofree char *typed = g_strndup(*word, strcspn(*word, "="));
        gboolean is_long_flag = typed[0] == '-' && strlen(typed) > 2 && !strchr(typed, ' ');
        if (is_long_flag && !g_strv_contains((const char *const *)names, typed))
            return suggest(typed, (const char *const *)names);
    }
    return g_strdup("");
}
