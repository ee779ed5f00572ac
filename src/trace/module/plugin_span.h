/* Declares the plugin_span event to lttng-ust, which reads this many times. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER sima_neat_plugin
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "trace/module/plugin_span.h"

#if !defined(BOXGATE_PLUGIN_SPAN_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BOXGATE_PLUGIN_SPAN_H

#include "trace/module/fields.h"

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(sima_neat_plugin, plugin_span,
                           LTTNG_UST_TP_ARGS(const trace_event *, span),
                           LTTNG_UST_TP_FIELDS(PLUGIN_SPAN_FIELDS(span, lttng_ust_field_integer,
                                                                  lttng_ust_field_string)))

#endif

#include <lttng/tracepoint-event.h>
