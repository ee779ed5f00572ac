/* The payload of Neat's plugin_span event, then the clock that the samples use. */
#ifndef BOXGATE_TRACE_MODULE_FIELDS_H
#define BOXGATE_TRACE_MODULE_FIELDS_H

#include "trace/event.h"

/* Expands to INTEGER(type, name, value) or STRING(name, value) for each field, in stored order. */
#define PLUGIN_SPAN_FIELDS(span, INTEGER, STRING)                                                  \
    INTEGER(uint32_t, event_type, (span)->is_end)                                                  \
    INTEGER(uint64_t, run_id_hash, (span)->run_id)                                                 \
    INTEGER(uint64_t, graph_id_hash, (span)->graph_id)                                             \
    INTEGER(int32_t, pipeline_segment_id, 0)                                                       \
    INTEGER(int32_t, runtime_node_id, 0)                                                           \
    INTEGER(int32_t, public_node_id, 0)                                                            \
    STRING(plugin_instance_id, "boxdecode0")                                                       \
    STRING(element_name, "boxdecode")                                                              \
    STRING(stream_id, (span)->stream)                                                              \
    STRING(backend, (span)->backend)                                                               \
    STRING(phase, (span)->phase)                                                                   \
    STRING(kernel_name, (span)->component)                                                         \
    INTEGER(int64_t, frame_id, (span)->frame_id)                                                   \
    INTEGER(int64_t, request_id, (span)->frame_id)                                                 \
    INTEGER(int64_t, message_id, (span)->frame_id)                                                 \
    INTEGER(int64_t, clock_ns, (span)->clock_ns)

#endif
