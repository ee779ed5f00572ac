/* Text, tables and progress on the user's terminal. */
#include "cli/cli.h"

#include "base/shell.h"

#include <unistd.h>

/* Appends the character at `text`, as an escape if a terminal would act on it or cannot show it.
 * Returns the next one. */
static const char *append_visible(GString *out, const char *text) {
    gunichar character = g_utf8_get_char_validated(text, -1);
    if (!g_unichar_validate(character)) {
        g_string_append_printf(out, "\\x%02x", (guchar)*text);
        return text + 1;
    }

    if (character == '\n')
        g_string_append(out, "\\n");
    else if (g_unichar_iscntrl(character))
        g_string_append_printf(out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
    else
        g_string_append_unichar(out, character);
    return g_utf8_next_char(text);
}

char *cli_visible(const char *text) {
    GString *out = g_string_new("");
    while (*text)
        text = append_visible(out, text);
    return g_string_free(out, FALSE);
}

/* To tell the format's newlines from its arguments', it is expanded once more without its own. */
G_GNUC_PRINTF(2, 0) static void print_visible(FILE *stream, const char *format, va_list values) {
    g_autofree char *one_line = g_strdelimit(g_strdup(format), "\n", ' ');
    va_list again;
    va_copy(again, values);
    g_autofree char *text = g_strdup_vprintf(format, values);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    g_autofree char *without = g_strdup_vprintf(one_line, again);
#pragma GCC diagnostic pop
    va_end(again);

    g_autoptr(GString) out = g_string_new("");
    for (const char *at = text; *at;) {
        gboolean ends_line =
            *at == '\n' && (without[at - text] != '\n' || !at[1] || g_str_has_prefix(at, "\n  "));
        if (ends_line)
            g_string_append_c(out, *at++);
        else
            at = append_visible(out, at);
    }
    fputs(out->str, stream);
}

int cli_fail(int exit_status, const char *format, ...) {
    fflush(stdout);
    cli_progress(NULL, -1);
    fputs("boxgate: ", stderr);
    va_list values;
    va_start(values, format);
    print_visible(stderr, format, values);
    va_end(values);
    fputc('\n', stderr);
    return exit_status;
}

gboolean cli_is_fancy(FILE *stream) {
    const char *no_color = g_getenv("NO_COLOR");
    return !(no_color && *no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(stream == stdout ? STDOUT_FILENO : fileno(stream)); /* even while it is spooled */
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
    print_visible(stdout, format, values);
    va_end(values);
    if (coloured)
        fputs("\033[0m", stdout);
}

static int width_of(const char *text) {
    g_autofree char *visible = cli_visible(text);
    int width = 0;
    for (const char *at = visible; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

/* The length of the text's first word. A `command` counts as one, so that it can be copied. */
static gsize word_length(const char *text) {
    const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
    const char *rest = closing ? closing : text;
    return (gsize)(rest - text) + strcspn(rest, " ");
}

static void append_wrapped(GString *out, int column, int indent, const char *text) {
    g_autofree char *visible = cli_visible(text);
    for (const char *at = visible; *at; at += strspn(at, " ")) {
        g_autofree char *word = g_strndup(at, word_length(at));
        if (column > indent && column + 1 + width_of(word) > CLI_COLUMNS) {
            g_string_append_c(out, '\n');
            column = 0;
        }

        int gap = column > indent ? 1 : indent - column;
        g_string_append_printf(out, "%*s%s", gap, "", word);
        column += gap + width_of(word);
        at += strlen(word);
    }
}

void cli_print_wrapped(int column, int indent, const char *text) {
    g_autoptr(GString) out = g_string_new("");
    append_wrapped(out, column, indent, text);
    puts(out->str);
}

char *cli_fit(FILE *stream, const char *lead, const char *text) {
    if (!isatty(fileno(stream)))
        return g_strconcat(lead, text, NULL);

    /* Any further lines are a listing, which has its own layout. */
    const char *listing = strchrnul(text, '\n');
    g_autofree char *first = g_strndup(text, (gsize)(listing - text));
    GString *out = g_string_new(lead);
    append_wrapped(out, width_of(lead), width_of(lead), first);
    return g_string_free(g_string_append(out, listing), FALSE);
}

void cli_print_sentences(cli_style style, const char *lead, const char *text) {
    g_autofree char *fitted = cli_fit(stdout, lead, text);
    cli_print(style, "%s\n", fitted);
}

/* Returns the cursor's column after it. A cell that is too wide ends its line, as in df's output,
 * and the row goes on below. */
static int print_cell(const text_table *table, guint column, const char *text, int at, int width,
                      cli_style style) {
    const int padding = width - width_of(text);
    g_autofree char *visible = cli_visible(text);
    if (table_is_numeric(table, column))
        cli_print(style, "  %*s%s", padding, "", visible);
    else
        cli_print(style, "  %s", visible);

    if (!table->titles[column + 1]) {
        putchar('\n');
        return 0;
    }
    if (padding < 0)
        printf("\n%*s", at + 2 + width, "");
    else if (!table_is_numeric(table, column))
        printf("%*s", padding, "");
    return at + 2 + width;
}

/* Narrows the widest column of text, but for the last, by as much as the table is too wide. */
static void fit_columns(const text_table *table, int *widths, guint columns) {
    int excess = -CLI_COLUMNS, *widest = NULL, least = 0;
    for (guint c = 0; c < columns; c++) {
        excess += 2 + widths[c];
        if (c + 1 < columns && !table_is_numeric(table, c) && (!widest || widths[c] > *widest)) {
            widest = &widths[c];
            least = width_of(table_title(table, c));
        }
    }
    if (widest && excess > 0)
        *widest = MAX(*widest - excess, least);
}

/* A phrase may need several lines, but a command is kept on one. */
static void print_labelled(const text_table *table, int label_width) {
    for (guint i = 0; i + 1 < table->cells->len; i += 2) {
        int at = print_cell(table, 0, table->cells->pdata[i], 0, label_width, CLI_DIM);
        const char *phrase = table->cells->pdata[i + 1];
        if (g_str_has_prefix(phrase, "boxgate ") || g_str_has_prefix(phrase, "env "))
            cli_print(CLI_PLAIN, "  %s\n", phrase);
        else
            cli_print_wrapped(at, at + 2, phrase);
    }
}

void cli_print_table(text_table *table) {
    g_autoptr(text_table) self = table;
    const guint columns = table_columns(self);
    if (self->cells->len == 0 || columns == 0)
        return;

    g_autofree int *widths = g_new(int, columns);
    for (guint c = 0; c < columns; c++) {
        widths[c] = width_of(table_title(self, c));
        for (guint i = c; i < self->cells->len; i += columns)
            widths[c] = MAX(widths[c], width_of(self->cells->pdata[i]));
    }

    putchar('\n');
    if (!*self->titles[0]) {
        print_labelled(self, widths[0]);
        return;
    }

    fit_columns(self, widths, columns);
    int at = 0;
    for (guint c = 0; c < columns; c++)
        at = print_cell(self, c, table_title(self, c), at, widths[c], CLI_DIM);
    for (guint i = 0; i < self->cells->len; i++)
        at = print_cell(self, i % columns, self->cells->pdata[i], at, widths[i % columns],
                        CLI_PLAIN);

    if (self->notes->len > 0)
        putchar('\n');
    for (guint i = 0; i < self->notes->len; i++)
        cli_print_wrapped(0, 2, self->notes->pdata[i]);
}

void cli_progress(const char *label, double fraction) {
    static const char bar[] = "##############################";
    const int width = sizeof bar - 1;
    if (!cli_is_fancy(stderr))
        return;
    fputs("\r\033[K", stderr);
    if (fraction < 0)
        return;

    g_autofree char *visible = cli_visible(label);
    fprintf(stderr, "%.36s [%-*.*s] %3.0f%%", visible, width, (int)(MIN(fraction, 1) * width), bar,
            100 * MIN(fraction, 1));
}

char *cli_path(const char *path) {
    g_autofree char *here = g_get_current_dir();
    return shell_word(path_below(path, here));
}
