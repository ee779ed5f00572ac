#include "records/schema.h"

#include "base/error.h"

#include <math.h>

static gboolean has_type(const json_t *value, key_type type) {
    double number;
    if (!json_to_double(value, &number))
        number = -1;

    switch (type) {
    case KEY_TEXT:
        return json_is_text(value);
    case KEY_BOOLEAN:
        return json_is_boolean(value);
    case KEY_AMOUNT:
        return number >= 0;
    case KEY_COUNT:
        return number >= 0 && number < 1e15 && number == floor(number);
    case KEY_OBJECT:
        return json_is_object(value);
    default:
        return TRUE;
    }
}

static gboolean refuse_key(const char *name, const schema_key *keys, GError **error) {
    g_autoptr(GString) known = g_string_new("");
    for (; keys->name; keys++)
        g_string_append_printf(known, " %s", keys->name);
    return FAIL(error, "unknown key \"%.100s\"; the keys are:%s", name, known->str);
}

gboolean schema_check(json_t *object, const schema_key *keys, GError **error) {
    static const char *const type_names[] = {"a string", "true or false", "a number, 0 or more",
                                             "a whole number, 0 or more", "an object"};
    if (!json_is_object(object))
        return FAIL(error, "expected an object");
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        const schema_key *key = keys;
        while (key->name && !g_str_equal(key->name, name))
            key++;
        if (!key->name)
            return refuse_key(name, keys, error);
        if (!has_type(value, key->type))
            return FAIL(error, "\"%s\" must be %s", name, type_names[key->type]);
    }
    for (; keys->name; keys++)
        if (!keys->optional && !json_object_get(object, keys->name))
            return FAIL(error, "\"%s\" is missing", keys->name);
    return TRUE;
}
