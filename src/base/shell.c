#include "base/shell.h"

char *shell_word(const char *word) {
    const gboolean is_plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", word, G_REGEX_RAW, 0);
    return is_plain ? g_strdup(word) : g_shell_quote(word);
}

void shell_append(GString *command, const char *word) {
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(command, " %s", quoted);
}

void shell_append_utf8(GString *command, const char *word) {
    g_autofree char *valid = g_utf8_make_valid(word, -1);
    shell_append(command, valid);
}

const char *path_below(const char *path, const char *folder) {
    if (!g_str_has_prefix(path, folder))
        return path;

    const char *rest = path + strlen(folder);
    if (!*rest)
        return ".";
    return *rest == '/' ? rest + 1 : path;
}
