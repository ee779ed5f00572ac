#include "report/markup.h"

void markup(GString *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(out, text);
}

void markup_finish(GString *out) {
    g_autofree char *valid = g_utf8_make_valid(out->str, (gssize)out->len);
    g_autoptr(GRegex) forbidden =
        g_regex_new("&#x[0-9a-f]+;|\\xef\\xbf[\\xbe\\xbf]", G_REGEX_RAW, 0, NULL);
    g_autofree char *clean = g_regex_replace_literal(forbidden, valid, -1, 0, "\uFFFD", 0, NULL);
    g_string_assign(out, clean);
}
