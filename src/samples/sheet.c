#include "samples/sheet.h"

#include "base/error.h"

#include <math.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"

sheet_row sheet_row_new(void) {
    return (sheet_row){g_string_new(""), g_array_new(FALSE, FALSE, sizeof(gsize)), 0};
}

void sheet_row_clear(sheet_row *self) {
    g_string_free(self->text, TRUE);
    g_array_unref(self->starts);
}

const char *sheet_cell(const sheet_row *row, guint column) {
    if (column >= row->starts->len)
        return "";
    return row->text->str + g_array_index(row->starts, gsize, column);
}

static gboolean ends_line(char c) {
    return c == '\0' || c == '\n' || c == '\r';
}

/* The length of the space at `at`, or 0. */
static gsize space_at(const sheet *self, const char *at) {
    if (*at == ' ' || (*at == '\t' && self->separator != '\t'))
        return 1;
    return at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static gboolean read_quoted(sheet *self, GString *text, GError **error) {
    const gsize first_line = self->line;
    for (self->at++; *self->at; self->at++) {
        /* A quote closes the cell, unless it is doubled. */
        if (*self->at == '"' && *++self->at != '"')
            return TRUE;
        self->line += *self->at == '\n';
        g_string_append_c(text, *self->at);
    }
    return FAIL(error, "line %zu: a quote is never closed", first_line);
}

static gboolean read_cell(sheet *self, GString *text, GError **error) {
    while (space_at(self, self->at))
        self->at += space_at(self, self->at);
    if (*self->at == '"' && !read_quoted(self, text, error))
        return FALSE;

    gsize kept = text->len;
    while (!ends_line(*self->at) && *self->at != self->separator) {
        const gsize space = space_at(self, self->at);
        for (gsize i = 0; i < MAX(space, 1); i++)
            g_string_append_c(text, *self->at++);
        if (!space)
            kept = text->len;
    }

    g_string_truncate(text, kept);
    g_string_append_c(text, '\0');
    return TRUE;
}

static gboolean read_line(sheet *self, sheet_row *row, GError **error) {
    g_string_truncate(row->text, 0);
    g_array_set_size(row->starts, 0);
    row->line = self->line;

    guint filled = 0;
    for (;; self->at++) {
        if (row->starts->len == SHEET_MOST_CELLS)
            return FAIL(error, "line %zu has more than %d cells", row->line, SHEET_MOST_CELLS);
        g_array_append_val(row->starts, row->text->len);
        if (!read_cell(self, row->text, error))
            return FALSE;
        if (*sheet_cell(row, row->starts->len - 1))
            filled = row->starts->len;
        if (ends_line(*self->at))
            break;
    }
    g_array_set_size(row->starts, filled);

    self->at += *self->at == '\r';
    self->at += *self->at == '\n';
    self->line++;
    return TRUE;
}

gboolean sheet_next(sheet *self, sheet_row *row, GError **error) {
    do {
        if (!read_line(self, row, error))
            return FALSE;
    } while (row->starts->len == 0 && *self->at);
    return TRUE;
}

static char other_mark(char mark) {
    return mark == '.' ? ',' : '.';
}

char sheet_decimal_mark(const char *number) {
    const char *digits = number + (*number == '+' || *number == '-');
    const char *first = strpbrk(digits, ".,");
    if (!first)
        return 0;

    /* A number has one decimal mark, and it comes last. */
    if (strchr(first, other_mark(*first)) || strchr(first + 1, *first))
        return other_mark(*first);

    const gboolean could_lead_a_group = first > digits && first - digits <= 3 && *digits != '0';
    if (could_lead_a_group && strspn(first + 1, DIGITS) == 3 && first[4] == '\0')
        return '?';
    return *first;
}

/* The length of the mark at `at` if that could group thousands, and otherwise 0. */
static gsize group_mark_at(const char *at, char decimal_mark) {
    static const char *const spaces[] = {" ", NO_BREAK_SPACE, "\u202f"};
    for (gsize i = 0; i < G_N_ELEMENTS(spaces); i++)
        if (strncmp(at, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    return *at == other_mark(decimal_mark);
}

gboolean sheet_number(const char *text, char decimal_mark, double *value) {
    char plain[64];
    gsize length = 0;
    gboolean may_group = TRUE;
    for (const char *c = text; *c; c++) {
        const gsize mark = g_ascii_isdigit(*c) ? 0 : group_mark_at(c, decimal_mark);
        if (mark > 0 && (length == 0 || !may_group || strspn(c + mark, DIGITS) != 3))
            return FALSE;
        c += mark;

        if (length + 1 == sizeof plain || !strchr(DIGITS "+-.,eE", *c))
            return FALSE;
        may_group &= *c != decimal_mark;
        plain[length++] = (char)(*c == decimal_mark ? '.' : *c);
    }
    plain[length] = '\0';

    char *end;
    *value = g_ascii_strtod(plain, &end);
    return end > plain && *end == '\0' && isfinite(*value);
}
