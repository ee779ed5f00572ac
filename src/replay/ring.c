#include "replay/ring.h"

#include "host/cache.h"

/* Small beside any level 1 cache. */
enum { PIECE_BYTES = 8 << 10 };

gboolean ring_init(input_ring *self, const fixture *frames, const char *device, GError **error) {
    gsize size = 0;
    for (guint i = 0; i < frames->frames->len; i++)
        size = MAX(size, ((const fixture_frame *)frames->frames->pdata[i])->size);

    self->inputs = frames->frames->len;
    for (input_buffer *buffer = self->buffers; buffer < self->buffers + RING_BUFFERS; buffer++) {
        if (!input_buffer_create(buffer, device, size, error) ||
            !input_buffer_begin_write(buffer, error))
            return FALSE;

        /* Its pages become resident now, before the subject's memory is counted. */
        memset(buffer->data, 0, buffer->size);
        if (!input_buffer_end_write(buffer, error))
            return FALSE;
    }
    return TRUE;
}

void ring_clear(input_ring *self) {
    for (guint i = 0; i < RING_BUFFERS; i++)
        input_buffer_clear(&self->buffers[i]);
}

/* DMA passes the caches by. A plain copy would push the decoder's code and tables out of them, so
 * this one takes each piece out again before it goes on to the next. */
static void copy_past_the_caches(guint8 *to, const guint8 *from, gsize size) {
    for (gsize done = 0; done < size; done += PIECE_BYTES) {
        const gsize piece = MIN(PIECE_BYTES, size - done);
        memcpy(to + done, from + done, piece);
        cache_evict(from + done, piece);
        cache_evict(to + done, piece);
    }
}

/* The buffers alternate. Each pass through the inputs starts in the other buffer than the last pass
 * did; with an even number of inputs, each would otherwise always arrive at the same address. */
static const input_buffer *next_buffer(input_ring *self) {
    const guint64 pass = self->refills / self->inputs, place = self->refills % self->inputs;
    self->refills++;
    return &self->buffers[(pass + place) % RING_BUFFERS];
}

const input_buffer *ring_refill(input_ring *self, const fixture_frame *frame, GError **error) {
    const input_buffer *buffer = next_buffer(self);
    if (!input_buffer_begin_write(buffer, error))
        return NULL;

    copy_past_the_caches(buffer->data, frame->data, frame->size);
    if (!input_buffer_end_write(buffer, error))
        return NULL;
    return buffer;
}
