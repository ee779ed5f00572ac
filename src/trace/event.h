/* What a scenario hands to the tracepoint module. */
#ifndef BOXGATE_TRACE_EVENT_H
#define BOXGATE_TRACE_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#define TRACE_EVENT_NAME "sima_neat_plugin:plugin_span"
/* Neat's strict parser wants an id that ends in ".m" and a member's number. */
#define TRACE_INSTANCE_ID "boxdecode0.m1"

typedef struct {
    bool is_end;
    uint64_t run_id, graph_id;
    const char *backend, *phase, *component, *stream;
    int64_t frame_id, clock_ns;
} trace_event;

typedef struct {
    /* Whether a session records this process. */
    bool (*is_recorded)(void);
    void (*emit)(const trace_event *event);
} trace_module;

#endif
