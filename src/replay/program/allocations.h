/* Calls to the allocator so far, from any thread and library, and the bytes that they asked for. */
#ifndef BOXGATE_REPLAY_PROGRAM_ALLOCATIONS_H
#define BOXGATE_REPLAY_PROGRAM_ALLOCATIONS_H

#include <glib.h>

gint64 allocations_so_far(void);
gint64 allocated_bytes_so_far(void);

#endif
