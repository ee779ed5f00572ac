/* A trace's paired events as a table of spans. */
#ifndef BOXGATE_TRACE_READER_EXTRACTION_H
#define BOXGATE_TRACE_READER_EXTRACTION_H

#include "trace/timeline.h"

/* What tells apart the spans of one component that are each held to its limits by themselves. */
typedef enum { OF_SESSION, OF_PROCESS, OF_INSTANCE, OF_PHASE, OF_STREAM, OWNERS } span_owner;

typedef struct extraction extraction;

extraction *extraction_new(void);
void extraction_free(extraction *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(extraction, extraction_free)

/* The component's id and the owners are interned. This sets the span's series and label. */
void extraction_add(extraction *self, const char *id, const char *const owners[OWNERS],
                    trace_span span);

/* A group is named by those of its owners in which the component's spans differ. */
duration_table *extraction_table(extraction *self, GError **error);

#endif
