#include "records/fields.h"

#include "records/list.h"
#include "records/reasons.h"

#include <math.h>

typedef LIST_OF(void) any_list;

static void *item_at(const field *row, const any_list *list, guint index) {
    return (char *)list->items + index * row->item_size;
}

static json_t *value_of(const field *row, const void *member);

static json_t *list_to_json(const field *row, const any_list *list) {
    json_t *array = json_array();
    for (guint i = 0; i < list->count; i++) {
        if (!*row->parts->key) {
            json_array_append_new(array, value_of(row->parts, item_at(row, list, i)));
            continue;
        }

        json_t *item = json_object();
        fields_write(row->parts, item_at(row, list, i), item);
        json_array_append_new(array, item);
    }
    return array;
}

/* NULL for a real that is not finite. */
static json_t *value_of(const field *row, const void *member) {
    switch (row->kind) {
    case FIELD_TEXT:
        return json_text(*(char *const *)member);
    case FIELD_REAL:
        return json_real(*(const double *)member);
    case FIELD_INTEGER:
        return json_integer(*(const gint64 *)member);
    case FIELD_FLAG:
        return json_boolean(*(const gboolean *)member);
    case FIELD_WORD:
        return json_string(row->words[*(const int *)member]);
    case FIELD_REASON:
        return json_text(reason_code(*(const reason *)member));
    case FIELD_WORDS:
        return *(const GStrv *)member ? json_from_strv(*(const GStrv *)member) : json_null();
    case FIELD_JSON:
    case FIELD_VIEW:
        return *(json_t *const *)member ? json_incref(*(json_t *const *)member) : json_null();
    case FIELD_LIST:
        return list_to_json(row, member);
    }
    g_assert_not_reached();
}

static void set_at(json_t *object, const char *path, json_t *value) {
    size_t length = strcspn(path, ".");
    if (!path[length]) {
        json_object_set(object, path, value);
        return;
    }

    if (!json_object_getn(object, path, length))
        json_object_setn_new(object, path, length, json_object());
    set_at(json_object_getn(object, path, length), path + length + 1, value);
}

void fields_write(const field *table, const void *record, json_t *object) {
    for (const field *row = table; row->key; row++) {
        if (row->only_if && !row->only_if(record))
            continue;

        g_autoptr(json_t) value = value_of(row, (const char *)record + row->offset);
        if (value && !(row->optional && json_is_null(value)))
            set_at(object, row->key, value);
    }
}

static int word_position(const char *const *words, const char *word) {
    for (int i = 0; word && words[i]; i++)
        if (g_str_equal(words[i], word))
            return i;
    return 0;
}

static void read_list(const field *row, any_list *list, const json_t *array) {
    list->count = (guint)json_array_size(array);
    list->items = g_malloc0_n(list->count, row->item_size);
    for (guint i = 0; i < list->count; i++)
        fields_read(row->parts, item_at(row, list, i), json_array_get(array, i));
}

static GStrv read_words(const json_t *array) {
    gboolean is_empty = json_is_array(array) && json_array_size(array) == 0;
    return is_empty ? g_new0(char *, 1) : json_to_strv(array);
}

static void read_field(const field *row, void *member, json_t *value) {
    const char *text = json_is_text(value) ? json_string_value(value) : NULL;
    double number;
    if (!json_to_double(value, &number))
        number = NAN;

    switch (row->kind) {
    case FIELD_TEXT:
        *(char **)member = g_strdup(text);
        break;
    case FIELD_REAL:
        *(double *)member = number;
        break;
    case FIELD_INTEGER:
        *(gint64 *)member = fabs(number) < 0x1p53 ? (gint64)number : json_integer_value(value);
        break;
    case FIELD_FLAG:
        *(gboolean *)member = json_is_true(value);
        break;
    case FIELD_WORD:
        *(int *)member = word_position(row->words, text);
        break;
    case FIELD_REASON:
        *(reason *)member = reason_of_code(text ? text : "");
        break;
    case FIELD_WORDS:
        *(GStrv *)member = read_words(value);
        break;
    case FIELD_JSON:
    case FIELD_VIEW:
        *(json_t **)member = json_is_null(value) ? NULL : json_incref(value);
        if (row->kind == FIELD_VIEW)
            fields_read(row->parts, member, value);
        break;
    case FIELD_LIST:
        read_list(row, member, value);
        break;
    }
}

void fields_read(const field *table, void *record, const json_t *object) {
    for (const field *row = table; row->key; row++)
        read_field(row, (char *)record + row->offset,
                   *row->key ? json_at(object, row->key) : (json_t *)object);
}

static void clear_list(const field *row, any_list *list) {
    for (guint i = 0; i < list->count; i++)
        fields_clear(row->parts, item_at(row, list, i));
    g_clear_pointer(&list->items, g_free);
    list->count = 0;
}

void fields_clear(const field *table, void *record) {
    for (const field *row = table; row->key; row++) {
        void *member = (char *)record + row->offset;
        if (row->kind == FIELD_TEXT)
            g_clear_pointer((char **)member, g_free);
        if (row->kind == FIELD_WORDS)
            g_clear_pointer((GStrv *)member, g_strfreev);
        if (row->kind == FIELD_JSON || row->kind == FIELD_VIEW)
            g_clear_pointer((json_t **)member, json_decref);
        if (row->kind == FIELD_VIEW)
            fields_clear(row->parts, member);
        if (row->kind == FIELD_LIST)
            clear_list(row, member);
    }
}
