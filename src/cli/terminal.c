/* Text, tables and progress on the user's terminal. */
#include "cli/cli.h"

#include <unistd.h>

G_GNUC_PRINTF(2, 0) static void print_harmless(FILE *stream, const char *format, va_list values) {
    g_autofree char *text = g_strdup_vprintf(format, values);
    for (char *c = text; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = '?';
    fputs(text, stream);
}

int cli_fail(int exit_status, const char *format, ...) {
    fflush(stdout);
    cli_progress(NULL, -1);
    fputs("boxgate: ", stderr);
    va_list values;
    va_start(values, format);
    print_harmless(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return exit_status;
}

gboolean cli_is_fancy(FILE *stream) {
    const char *no_color = g_getenv("NO_COLOR");
    return !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(fileno(stream));
}

void cli_print(cli_style style, const char *format, ...) {
    static const char *const codes[] = {[CLI_BOLD] = "1",
                                        [CLI_DIM] = "2",
                                        [CLI_GOOD] = "1;32",
                                        [CLI_BAD] = "1;31",
                                        [CLI_WARN] = "1;33"};
    gboolean coloured = style != CLI_PLAIN && cli_is_fancy(stdout);
    if (coloured)
        printf("\033[%sm", codes[style]);
    va_list values;
    va_start(values, format);
    print_harmless(stdout, format, values);
    va_end(values);
    if (coloured)
        fputs("\033[0m", stdout);
}

static void print_cell(const text_table *table, guint column, const char *text, const int *widths,
                       cli_style style) {
    gboolean right = table->titles[column][0] == '>', last = !table->titles[column + 1];
    int padding = widths[column] - (int)g_utf8_strlen(text, -1);
    cli_print(style, "  %*s%s%*s%s", right ? padding : 0, "", text, right || last ? 0 : padding, "",
              last ? "\n" : "");
}

void cli_print_table(text_table *table) {
    g_autoptr(text_table) self = table;
    const guint columns = table_columns(self);
    g_autofree int *widths = g_new(int, columns);
    g_autofree const char **titles = g_new(const char *, columns);
    for (guint c = 0; c < columns; c++) {
        titles[c] = self->titles[c] + (self->titles[c][0] == '>');
        widths[c] = (int)g_utf8_strlen(titles[c], -1);
        for (guint i = c; i < self->cells->len; i += columns)
            widths[c] = MAX(widths[c], (int)g_utf8_strlen(self->cells->pdata[i], -1));
    }
    if (self->cells->len == 0 || columns == 0)
        return;
    putchar('\n');
    for (guint c = 0; c < columns && *titles[0]; c++)
        print_cell(self, c, titles[c], widths, CLI_DIM);
    for (guint i = 0; i < self->cells->len; i++)
        print_cell(self, i % columns, self->cells->pdata[i], widths,
                   !*titles[0] && i % columns == 0 ? CLI_DIM : CLI_PLAIN);
}

void cli_progress(const char *label, double fraction) {
    static const char bar[] = "##############################";
    const int width = sizeof bar - 1;
    if (!cli_is_fancy(stderr))
        return;
    fputs("\r\033[K", stderr);
    if (fraction >= 0)
        fprintf(stderr, "%.36s [%-*.*s] %3.0f%%", label, width, (int)(MIN(fraction, 1) * width),
                bar, 100 * MIN(fraction, 1));
}

char *cli_path(const char *path) {
    g_autofree char *here = g_get_current_dir(), *below = g_strconcat(here, "/", NULL);
    const char *shown = g_str_has_prefix(path, below) ? path + strlen(below) : path;
    return g_regex_match_simple("^[\\w/.][\\w/.+-]*\\z", shown, G_REGEX_RAW, 0)
               ? g_strdup(shown)
               : g_shell_quote(shown);
}
