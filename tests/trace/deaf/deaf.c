/* A tracepoint module that never joins a session, and with CLAIM_TO_RECORD says that it has. */
#include "trace/event.h"

#include <stdlib.h>

static bool is_recorded(void) {
    return getenv("CLAIM_TO_RECORD") != NULL;
}

static void emit(const trace_event *event) {
    (void)event;
}

__attribute__((visibility("default"))) const trace_module boxgate_tracepoints = {is_recorded, emit};
