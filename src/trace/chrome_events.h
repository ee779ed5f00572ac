/* The events of Chrome trace JSON, one at a time, since a profiler writes hundreds of megabytes. */
#ifndef BOXGATE_TRACE_CHROME_EVENTS_H
#define BOXGATE_TRACE_CHROME_EVENTS_H

#include "base/json.h"

/* Whether the text starts as JSON does, and not as a table. */
gboolean text_is_json(const char *text);

/* `event` is an object, whose every number is a real. */
typedef gboolean (*chrome_visitor)(void *context, const json_t *event, GError **error);

/* The text is an array of events, or an object that has one as `traceEvents`. */
gboolean chrome_visit(const char *text, chrome_visitor visit, void *context, GError **error);

#endif
