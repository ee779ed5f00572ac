/* The packed probe against the one that lttng-ust generates, on a channel that keeps its bytes.
 * Only AArch64 pads fields, and it has no live session under emulation. */
#include "tests/unit.h"
#include "trace/event.h"

#include <lttng/ust-events.h>
#include <lttng/ust-ringbuffer-context.h>

typedef struct {
    size_t reserved, written;
    int alignment, writes, commits;
    char bytes[1024];
} recorded;

static const struct lttng_ust_probe_desc *provider;
static recorded ring;

struct lttng_ust_registered_probe *
lttng_ust_probe_register(const struct lttng_ust_probe_desc *desc) {
    provider = desc;
    return (struct lttng_ust_registered_probe *)&provider;
}

void lttng_ust_probe_unregister(struct lttng_ust_registered_probe *reg_probe) {
    (void)reg_probe;
}

static int reserve(struct lttng_ust_ring_buffer_ctx *slot) {
    ring.reserved = slot->data_size;
    ring.alignment = slot->largest_align;
    return 0;
}

static void write_bytes(struct lttng_ust_ring_buffer_ctx *slot, const void *bytes, size_t size,
                        size_t alignment) {
    (void)slot;
    ring.written += lttng_ust_ring_buffer_align(ring.written, alignment);
    memcpy(ring.bytes + ring.written, bytes, size);
    ring.written += size;
    ring.writes++;
}

static void write_text(struct lttng_ust_ring_buffer_ctx *slot, const char *text, size_t size) {
    write_bytes(slot, text, size, 1);
}

static void commit(struct lttng_ust_ring_buffer_ctx *slot) {
    (void)slot;
    ring.commits++;
}

static int accept_all(const struct lttng_ust_event_common *event, const char *fields,
                      struct lttng_ust_probe_ctx *caller, void *context) {
    (void)event, (void)fields, (void)caller, (void)context;
    return LTTNG_UST_EVENT_FILTER_ACCEPT;
}

typedef enum { PLAIN, FILTERED, SESSION_STOPPED, CHANNEL_DISABLED, EVENT_DISABLED } situation;

static recorded record(const char *component, situation given) {
    struct lttng_ust_session session = {.active = given != SESSION_STOPPED};
    struct lttng_ust_channel_common common = {.enabled = given != CHANNEL_DISABLED,
                                              .session = &session};
    struct lttng_ust_channel_buffer_ops ops = {.event_reserve = reserve,
                                               .event_write = write_bytes,
                                               .event_strcpy = write_text,
                                               .event_commit = commit};
    struct lttng_ust_channel_buffer channel = {.parent = &common, .ops = &ops};
    struct lttng_ust_event_recorder recorder = {.chan = &channel};
    struct lttng_ust_event_common event = {.type = LTTNG_UST_EVENT_TYPE_RECORDER,
                                           .child = &recorder,
                                           .enabled = given != EVENT_DISABLED,
                                           .eval_filter = given == FILTERED,
                                           .run_filter = accept_all};
    const trace_event span = {true,         0x0102030405060708, UINT64_MAX - 1, "CPU",
                              "Run",        component,          "12",           999,
                              INT64_MAX - 5};
    ring = (recorded){0};
    ((void (*)(void *, const trace_event *))provider->event_desc[0]->tp_class->probe_callback)(
        &event, &span);
    return ring;
}

static void both_probes_write_the_same_bytes_for_a_name_of_any_length(void **state) {
    (void)state;
    char name[400] = "";
    for (size_t length = 0; length < sizeof name - 1; name[length++] = 'n') {
        const recorded packed = record(name, PLAIN), generated = record(name, FILTERED);
        assert_int_equal(generated.writes, provider->event_desc[0]->tp_class->nr_fields);
        if (length <= 100)
            assert_int_equal(packed.writes, 1);
        assert_int_equal(packed.commits, 1);
        assert_int_equal(packed.alignment, generated.alignment);
        assert_int_equal(packed.reserved, generated.reserved);
        assert_int_equal(packed.written, packed.reserved);
        assert_memory_equal(packed.bytes, generated.bytes, sizeof packed.bytes);
    }
}

static void nothing_is_written_while_recording_is_off(void **state) {
    (void)state;
    for (situation off = SESSION_STOPPED; off <= EVENT_DISABLED; off++)
        assert_int_equal(record("span", off).reserved, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_probes_write_the_same_bytes_for_a_name_of_any_length),
        cmocka_unit_test(nothing_is_written_while_recording_is_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
