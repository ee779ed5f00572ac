#include "trace/module/packed_probe.h"

#include "trace/module/fields.h"

#include <lttng/ust-ringbuffer-context.h>
#include <string.h>

enum { PAYLOAD_BYTES = 256 };

typedef struct {
    size_t size; /* past PAYLOAD_BYTES if the fields did not fit */
    char bytes[PAYLOAD_BYTES];
} payload;

typedef void probe(void *event, const trace_event *span);

static probe *generated_probe;

static void append(payload *to, const void *value, size_t size, size_t alignment) {
    size_t padding = lttng_ust_ring_buffer_align(to->size, alignment);
    if (to->size + padding + size <= PAYLOAD_BYTES) {
        memset(to->bytes + to->size, 0, padding);
        memcpy(to->bytes + to->size + padding, value, size);
    }
    to->size += padding + size;
}

static bool pack(const trace_event *span, payload *to) {
#define INTEGER(type, name, value)                                                                 \
    append(to, &(type){value}, sizeof(type), lttng_ust_rb_alignof(type));
#define STRING(name, value) append(to, value, strlen(value) + 1, 1);
    to->size = 0;
    PLUGIN_SPAN_FIELDS(span, INTEGER, STRING)
    return to->size <= PAYLOAD_BYTES;
}

/* The session daemon changes these flags from another thread. */
static bool is_set(const int *flag) {
    return __atomic_load_n(flag, __ATOMIC_RELAXED);
}

static bool records_everything(const struct lttng_ust_event_common *event) {
    if (event->type != LTTNG_UST_EVENT_TYPE_RECORDER)
        return false;
    const struct lttng_ust_event_recorder *recorder = event->child;
    const struct lttng_ust_channel_common *channel = recorder->chan->parent;
    return is_set(&channel->session->active) && is_set(&channel->enabled) &&
           is_set(&event->enabled) && !is_set(&event->eval_filter);
}

static void packed_probe(void *data, const trace_event *span) {
    const struct lttng_ust_event_common *event = data;
    payload packed;
    if (!records_everything(event) || !pack(span, &packed)) {
        generated_probe(data, span);
        return;
    }
    struct lttng_ust_event_recorder *recorder = event->child;
    const struct lttng_ust_channel_buffer_ops *buffer = recorder->chan->ops;
    const int alignment = lttng_ust_rb_alignof(int64_t);
    struct lttng_ust_probe_ctx caller = {sizeof caller, __builtin_return_address(0)};
    struct lttng_ust_ring_buffer_ctx slot;
    lttng_ust_ring_buffer_ctx_init(&slot, recorder, packed.size, alignment, &caller);
    if (buffer->event_reserve(&slot) < 0)
        return; /* the tracer counts it as discarded */
    buffer->event_write(&slot, packed.bytes, packed.size, alignment);
    buffer->event_commit(&slot);
}

const struct lttng_ust_probe_desc *packed_probe_for(const struct lttng_ust_probe_desc *generated) {
    static struct lttng_ust_probe_desc provider;
    static struct lttng_ust_event_desc event;
    static struct lttng_ust_tracepoint_class event_class;
    static const struct lttng_ust_event_desc *const events[] = {&event};
    provider = *generated;
    event = *generated->event_desc[0];
    event_class = *event.tp_class;
    generated_probe = (probe *)event_class.probe_callback;

    provider.event_desc = events;
    event.probe_desc = event_class.probe_desc = &provider;
    event.tp_class = &event_class;
    event_class.probe_callback = (void (*)(void))packed_probe;
    return &provider;
}
