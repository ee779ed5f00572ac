/* The few buffers in which one stream's frames arrive, in turn, as they would by DMA. A buffer's
 * content changes from one use to the next, so its address says nothing about the frame in it. */
#ifndef BOXGATE_SCENARIO_RING_H
#define BOXGATE_SCENARIO_RING_H

#include "fixture/fixture.h"
#include "host/dma.h"

enum { RING_MOST_BUFFERS = 3 };

typedef struct {
    input_buffer buffers[RING_MOST_BUFFERS];
    guint count, next;
} input_ring;

/* Fills a zeroed ring with buffers that hold any of `frames`. `device` is as for
 * input_buffer_create(). Clear the ring even after a failure. */
gboolean ring_init(input_ring *self, const fixture *frames, const char *device, GError **error);
void ring_clear(input_ring *self);

/* Copies the frame into the next buffer, and leaves that in no CPU cache, or else just read. */
const input_buffer *ring_deliver(input_ring *self, const fixture_frame *frame, gboolean cold,
                                 GError **error);

#endif
