#include "trace/reader/fields.h"

#include "trace/event.h"

/* The fields up to IDENTITY_FIELDS are a span's identity; public_node_id is not one of them. */
enum {
    RUN,
    GRAPH,
    INSTANCE,
    PHASE,
    COMPONENT,
    FRAME,
    REQUEST,
    IDENTITY_FIELDS = 13,
    TYPE = IDENTITY_FIELDS,
    CLOCK,
    FIELDS
};
static const char *const field_names[FIELDS] = {
    "run_id_hash", "graph_id_hash", "plugin_instance_id",  "phase",           "kernel_name",
    "frame_id",    "request_id",    "pipeline_segment_id", "runtime_node_id", "element_name",
    "stream_id",   "backend",       "message_id",          "event_type",      "clock_ns"};

typedef struct {
    gboolean is_span;
    gint64 index[FIELDS]; /* in the payload, or -1 */
} event_layout;

typedef struct {
    guint64 number; /* for text, its hash */
    const char *text;
} field_value;

GHashTable *fields_cache_new(void) {
    return g_hash_table_new_full(NULL, NULL, (GDestroyNotify)bt_event_class_put_ref, g_free);
}

static const event_layout *layout_of(GHashTable *cache, const bt_event_class *class) {
    event_layout *layout = g_hash_table_lookup(cache, class);
    if (layout)
        return layout;
    layout = g_new(event_layout, 1);
    memset(layout->index, -1, sizeof layout->index);
    const bt_field_class *payload = bt_event_class_borrow_payload_field_class_const(class);
    for (guint64 i = 0; payload && i < bt_field_class_structure_get_member_count(payload); i++) {
        const char *name = bt_field_class_structure_member_get_name(
            bt_field_class_structure_borrow_member_by_index_const(payload, i));
        for (int field = 0; field < FIELDS; field++)
            if (g_str_equal(name, field_names[field]))
                layout->index[field] = (gint64)i;
    }
    layout->is_span = g_strcmp0(bt_event_class_get_name(class), TRACE_EVENT_NAME) == 0 &&
                      layout->index[TYPE] >= 0;
    bt_event_class_get_ref(class);
    g_hash_table_insert(cache, (gpointer) class, layout);
    return layout;
}

static guint64 mix(guint64 hash, guint64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* Programs differ in which fields are numbers and which are text. */
static field_value value_of(const bt_field *field) {
    bt_field_class_type type =
        field ? bt_field_get_class_type(field) : BT_FIELD_CLASS_TYPE_STRUCTURE;
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return (field_value){bt_field_integer_unsigned_get_value(field), NULL};
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return (field_value){(guint64)bt_field_integer_signed_get_value(field), NULL};
    field_value value = {0, type == BT_FIELD_CLASS_TYPE_STRING ? bt_field_string_get_value(field)
                                                               : ""};
    for (const char *c = value.text; *c; c++)
        value.number = value.number * 1099511628211 + (guchar)*c;
    return value;
}

static const char *text_of(field_value value) {
    char digits[24];
    if (value.text)
        return value.text;
    g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, value.number);
    return g_intern_string(digits);
}

static gint64 tracer_time(const bt_message *message) {
    int64_t ns = 0;
    if (bt_message_event_borrow_stream_class_default_clock_class_const(message))
        bt_clock_snapshot_get_ns_from_origin(
            bt_message_event_borrow_default_clock_snapshot_const(message), &ns);
    return ns;
}

gboolean fields_read(GHashTable *cache, const bt_message *message, span_event *event) {
    const bt_event *source = bt_message_event_borrow_event_const(message);
    const event_layout *layout = layout_of(cache, bt_event_borrow_class_const(source));
    if (!layout->is_span)
        return FALSE;
    const bt_field *payload = bt_event_borrow_payload_field_const(source),
                   *context = bt_event_borrow_common_context_field_const(source);
    guint64 process =
        value_of(context ? bt_field_structure_borrow_member_field_by_name_const(context, "vpid")
                         : NULL)
            .number;
    guint64 identity = process;
    field_value v[FIELDS];
    for (int field = 0; field < FIELDS; field++) {
        gint64 index = layout->index[field];
        v[field] = value_of(index < 0 ? NULL
                                      : bt_field_structure_borrow_member_field_by_index_const(
                                            payload, (guint64)index));
        identity = field < IDENTITY_FIELDS ? mix(identity, v[field].number) : identity;
    }
    *event = (span_event){v[TYPE].number == 1,
                          identity,
                          layout->index[CLOCK] < 0 ? tracer_time(message) : (gint64)v[CLOCK].number,
                          (gint64)process,
                          (gint64)v[FRAME].number,
                          (gint64)v[REQUEST].number,
                          v[RUN].number,
                          v[GRAPH].number,
                          text_of(v[COMPONENT]),
                          text_of(v[PHASE]),
                          text_of(v[INSTANCE])};
    return v[TYPE].number <= 1;
}
