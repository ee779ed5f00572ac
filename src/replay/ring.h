/* The two buffers in which one stream's frames arrive, in turn, as they would by DMA. Each buffer
 * comes to hold every input, so its address says nothing about the frame in it. */
#ifndef BOXGATE_REPLAY_RING_H
#define BOXGATE_REPLAY_RING_H

#include "fixture/fixture.h"
#include "host/dma.h"

enum { RING_BUFFERS = 2 };

typedef struct {
    input_buffer buffers[RING_BUFFERS];
    guint inputs;    /* how many go round */
    guint64 refills; /* so far */
} input_ring;

/* Fills a zeroed ring with buffers that hold any of `frames`. `device` is as for
 * input_buffer_create(). Clear the ring even after a failure. */
gboolean ring_init(input_ring *self, const fixture *frames, const char *device, GError **error);
void ring_clear(input_ring *self);

/* Copies the frame into the next buffer, past the CPU caches. */
const input_buffer *ring_refill(input_ring *self, const fixture_frame *frame, GError **error);

#endif
