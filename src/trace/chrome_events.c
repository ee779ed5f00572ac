#include "trace/chrome_events.h"

#include "base/error.h"

#define SPACES " \t\r\n"
#define NOT_A_TRACE                                                                                \
    "it is JSON, but not a Chrome trace, which is an array of events with \"ph\" and \"ts\", or "  \
    "has one as \"traceEvents\". Save the spans as that, or as CSV"

typedef struct {
    const char *text, *at, *end;
    chrome_visitor visit;
    void *context;
    gboolean has_events;
} scanner;

gboolean text_is_json(const char *text) {
    const char *first = text + strspn(text, SPACES);
    if (*first != '{' && *first != '[')
        return FALSE;

    const char *next = first + 1 + strspn(first + 1, SPACES);
    if (strchr("{}[]\"", *next))
        return TRUE;

    /* A table's title may be in brackets, as in [12], but then more follows. */
    const char *after = next + strspn(next, "0123456789.,-+eE" SPACES);
    return *after == ']' && !after[1 + strspn(after + 1, SPACES)];
}

static char peek(scanner *self) {
    self->at += strspn(self->at, SPACES);
    return *self->at;
}

static gboolean take(scanner *self, char wanted) {
    const gboolean found = peek(self) == wanted;
    self->at += found;
    return found;
}

static gboolean fail_here(const scanner *self, const char *cause, GError **error) {
    gsize line = 1;
    for (const char *at = self->text; at < self->at; at++)
        line += *at == '\n';
    return FAIL(error, "line %zu: the JSON is %s: %s", line,
                self->at == self->end ? "cut short" : "damaged", cause);
}

static json_t *take_value(scanner *self, GError **error) {
    enum {
        FLAGS = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL
    };
    json_error_t problem;
    json_t *value = json_loadb(self->at, (size_t)(self->end - self->at), FLAGS, &problem);
    self->at += CLAMP(problem.position, 0, self->end - self->at);
    if (!value)
        fail_here(self, problem.text, error);
    return value;
}

/* The format lets a program that cannot finish its file leave a bare array open. */
static gboolean read_events(scanner *self, gboolean may_stay_open, GError **error) {
    if (!take(self, '['))
        return FAIL(error, NOT_A_TRACE);

    while (!take(self, ']')) {
        if (may_stay_open && !peek(self))
            return TRUE;
        g_autoptr(json_t) event = take_value(self, error);
        if (!event)
            return FALSE;

        /* Some writers end with {}, so as to put a comma after every event. */
        if (json_object_get(event, "ph"))
            self->has_events = TRUE;
        else if (!json_is_object(event) || json_object_size(event) > 0)
            return self->has_events ? fail_here(self, "an event has no \"ph\"", error)
                                    : FAIL(error, NOT_A_TRACE);
        if (!self->visit(self->context, event, error))
            return FALSE;
        if (!take(self, ',') && peek(self) != ']' && !(may_stay_open && !peek(self)))
            return fail_here(self, "',' or ']' expected", error);
    }
    return TRUE;
}

static gboolean read_member(scanner *self, GError **error) {
    g_autoptr(json_t) key = take_value(self, error);
    if (!key)
        return FALSE;
    if (!json_is_string(key) || !take(self, ':'))
        return fail_here(self, "a key and ':' expected", error);
    if (g_str_equal(json_string_value(key), "traceEvents"))
        return read_events(self, FALSE, error);

    g_autoptr(json_t) other = take_value(self, error);
    return other != NULL;
}

static gboolean read_object(scanner *self, GError **error) {
    while (!take(self, '}')) {
        if (!read_member(self, error))
            return FALSE;
        if (!take(self, ',') && peek(self) != '}')
            return fail_here(self, "',' or '}' expected", error);
    }
    return TRUE;
}

gboolean chrome_visit(const char *text, chrome_visitor visit, void *context, GError **error) {
    scanner self = {text, text, text + strlen(text), visit, context, FALSE};
    if (!(take(&self, '{') ? read_object(&self, error) : read_events(&self, TRUE, error)))
        return FALSE;
    if (!self.has_events)
        return FAIL(error, NOT_A_TRACE);
    return !peek(&self) || fail_here(&self, "more follows the trace's end", error);
}
