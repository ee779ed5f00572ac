#include "base/sheet.h"

#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void sheet_row_clear(sheet_row *self) {
    g_free(self->cells);
}

sheet sheet_of(const char *text, gsize size, char separator) {
    const gsize mark = strlen(BYTE_ORDER_MARK);
    const gboolean is_marked = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0;
    return (sheet){text + (is_marked ? mark : 0), text + size, separator, .line = 1};
}

sheet sheet_of_bytes(GBytes *file, char separator) {
    gsize size;
    const char *text = g_bytes_get_data(file, &size);
    return sheet_of(size > 0 ? text : "", size, separator);
}

static gboolean ends_line(const sheet *self, const char *at) {
    return at == self->end || *at == '\n' || *at == '\r';
}

static gboolean ends_cell(const sheet *self, const char *at) {
    return ends_line(self, at) || *at == self->separator;
}

static gboolean is_space(const sheet *self, char c) {
    return c == ' ' || (c == '\t' && self->separator != '\t');
}

static gboolean is_no_break_space(const char *at) {
    return at[0] == '\xc2' && at[1] == '\xa0';
}

static const char *after_spaces(const sheet *self, const char *at) {
    for (;;) {
        if (at < self->end && is_space(self, *at))
            at++;
        else if (self->end - at >= 2 && is_no_break_space(at))
            at += 2;
        else
            return at;
    }
}

static const char *before_spaces(const sheet *self, const char *start, const char *end) {
    for (;;) {
        if (end > start && is_space(self, end[-1]))
            end--;
        else if (end - start >= 2 && is_no_break_space(end - 2))
            end -= 2;
        else
            return end;
    }
}

/* What lies between a quote and the one that closes it. */
typedef struct {
    const char *closing; /* NULL if there is none */
    gsize line_ends;
    gboolean holds_row; /* after a line end it has a separator beside a digit */
} quotation;

static quotation quotation_from(const sheet *self, const char *opening) {
    quotation found = {0};
    for (const char *at = opening + 1; at < self->end && !found.closing; at++) {
        const char next = (char)(at + 1 < self->end ? at[1] : '\0');
        if (*at == '"' && next == '"')
            at++;
        else if (*at == '"')
            found.closing = at;
        else if (*at == '\n' || (*at == '\r' && next != '\n'))
            found.line_ends++;
        else if (*at == self->separator && found.line_ends > 0)
            found.holds_row |= g_ascii_isdigit(at[-1]) || g_ascii_isdigit(next);
    }
    return found;
}

/* FALSE if the quote is only a character of its cell: a ditto mark, or one that nothing closes. */
static gboolean read_quoted(sheet *self, sheet_cell *cell) {
    const quotation found = quotation_from(self, self->at);
    if (!found.closing)
        return FALSE;

    const char *after = found.closing + 1;
    if (!ends_cell(self, after))
        after = after_spaces(self, after);
    const gboolean is_alone = ends_cell(self, after_spaces(self, self->at + 1));
    if (!ends_cell(self, after) || (is_alone && found.line_ends > 0))
        return FALSE;
    if (found.holds_row) {
        self->fault = "a quote opens a cell that would swallow the rows below; close or remove it";
        return FALSE;
    }

    *cell = (sheet_cell){self->at + 1, (gsize)(found.closing - self->at - 1), TRUE};
    self->at = after;
    self->line += found.line_ends;
    return TRUE;
}

static sheet_cell read_cell(sheet *self) {
    const char *start = self->at = after_spaces(self, self->at);
    sheet_cell cell;
    if (start < self->end && *start == '"' && read_quoted(self, &cell))
        return cell;

    const char *end = start;
    while (!ends_cell(self, end))
        end++;
    self->at = end;
    return (sheet_cell){start, (gsize)(before_spaces(self, start, end) - start), FALSE};
}

static void skip_line_end(sheet *self) {
    self->at += self->at < self->end && *self->at == '\r';
    self->at += self->at < self->end && *self->at == '\n';
    self->line++;
}

static void read_line(sheet *self, sheet_row *row) {
    row->line = self->line;
    row->count = 0;

    guint read = 0;
    for (;; self->at++) {
        if (read == SHEET_MOST_CELLS)
            self->fault = "it has more than four million cells";
        if (self->fault)
            return;
        if (read == row->room)
            row->cells = g_renew(sheet_cell, row->cells, row->room = 2 * read + 16);

        row->cells[read] = read_cell(self);
        if (row->cells[read++].length > 0)
            row->count = read;
        if (ends_line(self, self->at))
            break;
    }

    if (read == 1 && row->cells[0].quoted)
        row->count = 1;
    if (read > 1 && row->count == 0 && self->hollow_rows++ == 0)
        self->first_hollow_line = row->line;
    if (!self->fault)
        skip_line_end(self);
}

gboolean sheet_next(sheet *self, sheet_row *row) {
    row->count = 0;
    while (row->count == 0 && self->at < self->end && !self->fault)
        read_line(self, row);
    return row->count > 0 && !self->fault;
}

gboolean sheet_check(const sheet *self, GError **error) {
    return !self->fault || FAIL(error, "line %zu: %s", self->line, self->fault);
}

const char *sheet_copy(sheet_cell cell, GString *text) {
    g_string_truncate(text, 0);
    for (gsize i = 0; i < cell.length; i += cell.quoted && cell.at[i] == '"' ? 2 : 1)
        g_string_append_c(text, cell.at[i]);
    return text->str;
}

char *sheet_text(sheet_cell cell) {
    GString *text = g_string_sized_new(cell.length);
    sheet_copy(cell, text);
    return g_string_free(text, FALSE);
}

GStrv sheet_texts(const sheet_row *row) {
    GStrv texts = g_new0(char *, row->count + 1);
    for (guint i = 0; i < row->count; i++)
        texts[i] = sheet_text(row->cells[i]);
    return texts;
}
