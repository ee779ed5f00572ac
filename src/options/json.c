/* Options as JSON keys. */
#include "options/options.h"

#include "base/error.h"

const char *options_key(option_id id) {
    g_autofree char *key = g_strdelimit(g_strdup(option_specs[id].flag), "-", '_');
    return g_intern_string(key);
}

static int option_with_key(const char *key, option_groups groups) {
    for (int id = 0; id < OPT_COUNT; id++) {
        if ((option_specs[id].group & groups) && g_str_equal(options_key(id), key))
            return id;
    }
    return -1;
}

static gboolean append_scalar(GString *text, const json_t *value) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    const gboolean is_wide_number = json_is_string(value) && !json_is_text(value);
    g_autofree char *wide_number = is_wide_number ? json_format(value, 0) : NULL;

    if (json_is_text(value))
        g_string_append(text, json_string_value(value));
    else if (wide_number)
        g_string_append(text, wide_number);
    else if (json_is_number(value))
        g_string_append(text,
                        g_ascii_formatd(digits, sizeof digits, "%.15g", json_number_value(value)));
    else if (json_is_boolean(value))
        g_string_append(text, json_is_true(value) ? "true" : "false");
    else
        return FALSE;
    return TRUE;
}

/* A list may be written as an array or as on the command line: [640, 480] or "640x480". */
static gboolean set_from_json(options *self, option_id id, const json_t *value, const char *base,
                              GError **error) {
    g_autoptr(GString) text = g_string_new("");
    gboolean plain = json_is_array(value) || append_scalar(text, value);
    for (size_t i = 0; plain && i < json_array_size(value); i++) {
        if (i > 0)
            g_string_append_c(text, option_specs[id].kind == OPTION_SIZES ? 'x' : ',');
        plain = append_scalar(text, json_array_get(value, i));
    }
    if (!plain)
        return FAIL(error, "expected a string, a number, a boolean or a list of those");
    return options_set(self, id, text->str, base, error);
}

static char *known_keys(option_groups groups, const char *const *other_keys) {
    GString *list = g_string_new("");
    for (size_t i = 0; other_keys && other_keys[i]; i++)
        g_string_append_printf(list, " %s", other_keys[i]);
    for (int id = 0; id < OPT_COUNT; id++) {
        if (option_specs[id].group & groups)
            g_string_append_printf(list, " %s", options_key(id));
    }
    return g_string_free(list, FALSE);
}

gboolean options_from_json(options *self, option_groups groups, json_t *object,
                           const char *const *other_keys, const char *path, GError **error) {
    g_autofree char *base = g_path_get_dirname(path);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (other_keys && g_strv_contains(other_keys, key))
            continue;
        int id = option_with_key(key, groups);
        if (id < 0) {
            g_autofree char *known = known_keys(groups, other_keys);
            return FAIL(error, "%s: unknown key \"%s\"; the keys are:%s", path, key, known);
        }
        if (!set_from_json(self, id, value, base, error)) {
            g_prefix_error(error, "%s: \"%s\": ", path, key);
            return FALSE;
        }
    }
    return TRUE;
}

static json_t *value_to_json(const options *self, option_id id) {
    switch (option_specs[id].kind) {
    case OPTION_INTEGER:
        return json_integer(options_integer(self, id));
    case OPTION_REAL:
    case OPTION_DURATION:
        return json_real(options_real(self, id));
    case OPTION_FLAG:
        return json_boolean(options_flag(self, id));
    default:
        return json_text(self->given[id]);
    }
}

json_t *options_to_json(const options *self, option_groups groups) {
    json_t *object = json_object();
    for (int id = 0; id < OPT_COUNT; id++) {
        if ((option_specs[id].group & groups) && self->given[id])
            json_object_set_new(object, options_key(id), value_to_json(self, id));
    }
    return object;
}
