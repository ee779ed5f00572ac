/* Carries wide numbers (see json.h) through jansson as strings: a mark, and then the digits. The
 * mark starts with a NUL, so code that expects text sees an empty string and never the digits. */
#include "base/json.h"

#include <errno.h>
#include <math.h>

#define MARK "\0number:"
#define MARK_LENGTH (sizeof MARK - 1)
#define ESCAPED_MARK "\\u0000number:"
#define NUMBER_SYNTAX "-?(?:0|[1-9][0-9]*+)(?:\\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"

static const char *end_of_string(const char *quote, const char *end) {
    const char *at = quote + 1;
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end ? at + 1 : end;
}

static const char *end_of_number(const char *at, const char *end) {
    while (at < end && *at && strchr("0123456789+-.eE", *at))
        at++;
    return at;
}

/* A malformed number is not wide: it is left for jansson to refuse. */
static gboolean is_wide(const char *start, gsize length) {
    g_autofree char *digits = g_strndup(start, length);

    errno = 0;
    if (strpbrk(digits, ".eE"))
        (void)g_ascii_strtod(digits, NULL);
    else
        (void)g_ascii_strtoll(digits, NULL, 10);
    return errno == ERANGE && g_regex_match_simple("^" NUMBER_SYNTAX "$", digits, G_REGEX_RAW, 0);
}

static GString *mark_wide_numbers(const char *text, gsize size) {
    GString *marked = g_string_sized_new(size);
    const char *copied = text, *end = text + size;

    for (const char *at = text, *next; at < end; at = next) {
        if (*at != '-' && !g_ascii_isdigit(*at)) {
            next = *at == '"' ? end_of_string(at, end) : at + 1;
            continue;
        }

        next = end_of_number(at, end);
        if (is_wide(at, (gsize)(next - at))) {
            g_string_append_len(marked, copied, at - copied);
            g_string_append_printf(marked, "\"%s%.*s\"", ESCAPED_MARK, (int)(next - at), at);
            copied = next;
        }
    }
    return g_string_append_len(marked, copied, end - copied);
}

json_t *json_parse(const char *text, gsize size, json_error_t *problem) {
    g_autoptr(GString) marked = mark_wide_numbers(size > 0 ? text : "", size);
    return json_loadb(marked->str, marked->len, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, problem);
}

char *json_format(const json_t *value, size_t flags) {
    g_autofree char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    if (!text || !strstr(text, ESCAPED_MARK))
        return g_steal_pointer(&text);

    /* A quote that follows a backslash is inside some other string. */
    g_autoptr(GRegex) marked =
        g_regex_new("(?<!\\\\)\"\\" ESCAPED_MARK "(" NUMBER_SYNTAX ")\"", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(marked, text, -1, 0, "\\1", 0, NULL);
}

/* NULL for any value that is not a wide number. */
static const char *wide_digits(const json_t *value) {
    if (json_string_length(value) <= MARK_LENGTH)
        return NULL;

    const char *text = json_string_value(value);
    return memcmp(text, MARK, MARK_LENGTH) == 0 ? text + MARK_LENGTH : NULL;
}

gboolean json_to_double(const json_t *value, double *number) {
    const char *digits = wide_digits(value);
    *number = digits ? g_ascii_strtod(digits, NULL) : json_number_value(value);
    return digits ? isfinite(*number) != 0 : json_is_number(value);
}

gboolean json_is_text(const json_t *value) {
    return json_is_string(value) && !wide_digits(value);
}
