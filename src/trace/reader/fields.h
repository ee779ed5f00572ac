/* From babeltrace2's events to span events. */
#ifndef BOXGATE_TRACE_READER_FIELDS_H
#define BOXGATE_TRACE_READER_FIELDS_H

#include "trace/reader/pairing.h"

#include <babeltrace2/babeltrace.h>

/* A cache of where each event class keeps its fields. */
GHashTable *fields_cache_new(void);

/* False for an event message that is not a plugin_span. The strings live as long as the message. */
gboolean fields_read(GHashTable *cache, const bt_message *message, span_event *event);

/* Of an event message, since 1970; 0 if its trace does not say. */
gint64 fields_wall_time_ns(const bt_message *message);

#endif
