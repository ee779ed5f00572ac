#include "trace/reader/fields.h"

#include "trace/event.h"

/* The fields before TYPE are a span's identity. Neat's public_node_id is not one of them. */
enum {
    RUN,
    GRAPH,
    INSTANCE,
    PHASE,
    COMPONENT,
    FRAME,
    REQUEST,
    SEGMENT,
    NODE,
    ELEMENT,
    STREAM,
    BACKEND,
    MESSAGE,
    TYPE,
    CLOCK,
    FIELDS
};

static const char *const field_names[FIELDS] = {
    [RUN] = "run_id_hash",
    [GRAPH] = "graph_id_hash",
    [INSTANCE] = "plugin_instance_id",
    [PHASE] = "phase",
    [COMPONENT] = "kernel_name",
    [FRAME] = "frame_id",
    [REQUEST] = "request_id",
    [SEGMENT] = "pipeline_segment_id",
    [NODE] = "runtime_node_id",
    [ELEMENT] = "element_name",
    [STREAM] = "stream_id",
    [BACKEND] = "backend",
    [MESSAGE] = "message_id",
    [TYPE] = "event_type",
    [CLOCK] = "clock_ns",
};

/* The values of event_type that make a span. */
enum { TYPE_BEGIN, TYPE_END };

enum { UUID_BYTES = 16 };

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

    /* The reference keeps another class from getting the same address. */
    bt_event_class_get_ref(class);
    g_hash_table_insert(cache, (gpointer) class, layout);
    return layout;
}

static guint64 mix(guint64 hash, guint64 value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* Programs differ in which fields are numbers and which are text. One that is absent, or is
 * neither, counts as empty text. */
static field_value value_of(const bt_field *field) {
    if (!field)
        return (field_value){.text = ""};

    const bt_field_class_type type = bt_field_get_class_type(field);
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
        return (field_value){.number = bt_field_integer_unsigned_get_value(field)};
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
        return (field_value){.number = (guint64)bt_field_integer_signed_get_value(field)};
    if (type != BT_FIELD_CLASS_TYPE_STRING)
        return (field_value){.text = ""};

    field_value value = {.text = bt_field_string_get_value(field)};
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

gint64 fields_wall_time_ns(const bt_message *message) {
    const bt_clock_class *clock =
        bt_message_event_borrow_stream_class_default_clock_class_const(message);
    return clock && bt_clock_class_origin_is_unix_epoch(clock) ? tracer_time(message) : 0;
}

/* 0 unless the session added the vpid context. */
static guint64 process_of(const bt_event *source) {
    const bt_field *context = bt_event_borrow_common_context_field_const(source);
    if (!context)
        return 0;
    return value_of(bt_field_structure_borrow_member_field_by_name_const(context, "vpid")).number;
}

/* The chunks of a rotated session share a UUID, and two sessions never do. */
static guint64 recording_of(const bt_event *source) {
    const bt_uuid uuid =
        bt_trace_get_uuid(bt_stream_borrow_trace_const(bt_event_borrow_stream_const(source)));
    guint64 halves[UUID_BYTES / sizeof(guint64)] = {0};
    if (uuid)
        memcpy(halves, uuid, UUID_BYTES);
    return mix(halves[0], mix(0, halves[1]));
}

static void read_values(const bt_event *source, const event_layout *layout,
                        field_value values[FIELDS]) {
    const bt_field *payload = bt_event_borrow_payload_field_const(source);
    for (int field = 0; field < FIELDS; field++) {
        const gint64 index = layout->index[field];
        const bt_field *member = NULL;
        if (index >= 0)
            member = bt_field_structure_borrow_member_field_by_index_const(payload, (guint64)index);
        values[field] = value_of(member);
    }
}

gboolean fields_read(GHashTable *cache, const bt_message *message, span_event *event) {
    const bt_event *source = bt_message_event_borrow_event_const(message);
    const event_layout *layout = layout_of(cache, bt_event_borrow_class_const(source));
    if (!layout->is_span)
        return FALSE;

    field_value values[FIELDS];
    read_values(source, layout, values);
    if (values[TYPE].number > TYPE_END)
        return FALSE;

    const guint64 process = process_of(source);
    guint64 identity = process;
    for (int field = 0; field < TYPE; field++)
        identity = mix(identity, values[field].number);

    const gboolean has_clock = layout->index[CLOCK] >= 0;
    *event = (span_event){
        .is_end = values[TYPE].number == TYPE_END,
        .identity = identity,
        .recording = recording_of(source),
        .has_own_clock = has_clock,
        .time_ns = has_clock ? (gint64)values[CLOCK].number : tracer_time(message),
        .process = (gint64)process,
        .frame_id = (gint64)values[FRAME].number,
        .request_id = (gint64)values[REQUEST].number,
        .run_id = values[RUN].number,
        .graph_id = values[GRAPH].number,
        .component = text_of(values[COMPONENT]),
        .phase = text_of(values[PHASE]),
        .instance = text_of(values[INSTANCE]),
        .stream = text_of(values[STREAM]),
    };
    return TRUE;
}
