#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "trace/module/plugin_span.h"

static bool is_recorded(void) {
    return lttng_ust_tracepoint_enabled(sima_neat_plugin, plugin_span);
}

static void emit(const trace_event *event) {
    lttng_ust_tracepoint(sima_neat_plugin, plugin_span, event);
}

__attribute__((visibility("default"))) const trace_module boxgate_tracepoints = {is_recorded, emit};
