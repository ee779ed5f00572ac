/* stacks.json: where the decoding thread was in slow frames. */
#ifndef BOXGATE_SAMPLES_STACKS_H
#define BOXGATE_SAMPLES_STACKS_H

#include "base/json.h"

#define STACKS_FILE "stacks.json"

/* "FROM TO", in nanoseconds. It makes the instrumented program measure nothing, and take each
 * frame's stack once, at some time between those two after its decode began. */
#define STACKS_VARIABLE "BOXGATE_TAKE_STACKS"

typedef struct {
    gint64 samples;
    char *function; /* the innermost that is the subject's own, and not a system library's */
    GStrv calls;    /* every function, the innermost first */
} call_stack;

/* An empty list of call_stack, which owns them. */
GPtrArray *stacks_new(void);

/* Counts one sample. The list stays in order, with the commonest stack first. */
void stacks_add(GPtrArray *stacks, const char *function, char **calls);

/* The function that most samples were in, or NULL if there are none. `samples` gets how many those
 * are, and `total` how many there are in all. */
const char *stacks_commonest_function(const GPtrArray *stacks, gint64 *samples, gint64 *total);

json_t *stacks_to_json(const GPtrArray *stacks);
gboolean stacks_write(const GPtrArray *stacks, const char *folder, GError **error);

/* Empty if the folder has no such file. */
GPtrArray *stacks_read(const char *folder);

#endif
