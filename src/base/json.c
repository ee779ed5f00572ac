#include "base/json.h"

#include "base/error.h"
#include "base/files.h"

json_t *json_file_read(const char *path, GError **error) {
    g_autofree char *text = file_read_text(path, JSON_MAX_BYTES, error);
    if (!text)
        return NULL;
    json_error_t problem;
    g_autoptr(json_t) document = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!document)
        return FAIL_NULL(error, "%s:%d:%d: not valid JSON: %s", path, problem.line, problem.column,
                         problem.text);
    if (!json_is_object(document))
        return FAIL_NULL(error, "%s: expected a JSON object", path);
    return g_steal_pointer(&document);
}

gboolean json_file_write(const char *path, const json_t *document, GError **error) {
    g_autofree char *body = json_dumps(document, JSON_STYLE);
    if (!body)
        return FAIL(error, "%s: the document cannot be written as JSON", path);
    g_autofree char *text = g_strconcat(body, "\n", NULL);
    return file_write(path, text, -1, error);
}

void json_print(const json_t *document) {
    json_dumpf(document, stdout, JSON_STYLE);
    putchar('\n');
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}
