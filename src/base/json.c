#include "base/json.h"

#include "base/error.h"
#include "base/files.h"

json_t *json_file_read(const char *path, GError **error) {
    g_autofree char *text = file_read_text(path, JSON_MAX_BYTES, error);
    if (!text)
        return NULL;

    json_error_t problem;
    g_autoptr(json_t) document = json_parse(text, strlen(text), &problem);
    if (!document)
        return FAIL_NULL(error, "%s:%d:%d: not valid JSON: %s", path, problem.line, problem.column,
                         problem.text);
    if (!json_is_object(document))
        return FAIL_NULL(error, "%s: expected a JSON object", path);
    return g_steal_pointer(&document);
}

gboolean json_file_write(const char *path, const json_t *document, GError **error) {
    g_autofree char *body = json_format(document, JSON_STYLE);
    if (!body)
        return FAIL(error, "%s: the document cannot be written as JSON", path);

    g_autofree char *text = g_strconcat(body, "\n", NULL);
    return file_write(path, text, -1, error);
}

void json_print(const json_t *document) {
    g_autofree char *text = json_format(document, JSON_STYLE);
    puts(text ? text : "null");
}

json_t *json_at(const json_t *object, const char *path) {
    size_t length = strcspn(path, ".");
    json_t *value = json_object_getn(object, path, length);
    for (path += length; *path; path += length) {
        length = strcspn(++path, ".");
        value = json_object_getn(value, path, length);
    }
    return value;
}

const char *json_text_at(const json_t *object, const char *path) {
    const char *text = json_string_value(json_at(object, path));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *path) {
    double number;
    return json_to_double(json_at(object, path), &number) ? number : 0;
}

json_t *json_from_strv(char *const *words) {
    json_t *array = json_array();
    for (; words && *words; words++)
        json_array_append_new(array, json_text(*words));
    return array;
}

GStrv json_to_strv(const json_t *array) {
    size_t count = json_array_size(array);
    g_auto(GStrv) words = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const json_t *word = json_array_get(array, i);
        if (!json_is_text(word))
            return NULL;
        words[i] = g_strdup(json_string_value(word));
    }
    return count ? g_steal_pointer(&words) : NULL;
}

json_t *json_now(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *text = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%f%:z");
    return json_string(text);
}

json_t *json_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *sentences_to_json(const GPtrArray *sentences) {
    json_t *array = json_array();
    for (guint i = 0; i < sentences->len; i++)
        json_array_append_new(array, json_text(sentences->pdata[i]));
    return array;
}
