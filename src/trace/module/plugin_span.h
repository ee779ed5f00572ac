/* Declares the plugin_span event to lttng-ust, which reads this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sima_neat_plugin
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/module/plugin_span.h"

#if !defined(BOXGATE_PLUGIN_SPAN_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BOXGATE_PLUGIN_SPAN_H

#include "trace/event.h"

#include <lttng/tracepoint.h>

/* The payload of Neat's event, then the clock that the samples use. */
/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(sima_neat_plugin, plugin_span,
    LTTNG_UST_TP_ARGS(const trace_event *, span),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint32_t, event_type, span->is_end)
        lttng_ust_field_integer(uint64_t, run_id_hash, span->run_id)
        lttng_ust_field_integer(uint64_t, graph_id_hash, span->graph_id)
        lttng_ust_field_integer(int32_t, pipeline_segment_id, 0)
        lttng_ust_field_integer(int32_t, runtime_node_id, 0)
        lttng_ust_field_integer(int32_t, public_node_id, 0)
        lttng_ust_field_string(plugin_instance_id, TRACE_INSTANCE_ID)
        lttng_ust_field_string(element_name, "boxdecode")
        lttng_ust_field_string(stream_id, span->stream)
        lttng_ust_field_string(backend, span->backend)
        lttng_ust_field_string(phase, span->phase)
        lttng_ust_field_string(kernel_name, span->component)
        lttng_ust_field_integer(int64_t, frame_id, span->frame_id)
        lttng_ust_field_integer(int64_t, request_id, span->frame_id)
        lttng_ust_field_integer(int64_t, message_id, span->frame_id)
        lttng_ust_field_integer(int64_t, clock_ns, span->clock_ns)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
