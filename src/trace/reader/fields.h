/* From babeltrace2's events to span events. */
#ifndef BOXGATE_TRACE_READER_FIELDS_H
#define BOXGATE_TRACE_READER_FIELDS_H

#include "trace/reader/pairing.h"

#include <babeltrace2/babeltrace.h>

/* A cache of where each event class keeps its fields. */
GHashTable *fields_cache_new(void);

/* False for an event message that is not a plugin_span. The strings live as long as the message. */
gboolean fields_read(GHashTable *cache, const bt_message *message, span_event *event);

#endif
