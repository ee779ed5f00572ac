#include "scenario/ring.h"

#include "host/cache.h"

/* Small beside any level 1 cache. */
enum { PIECE_BYTES = 8 << 10 };

gboolean ring_init(input_ring *self, const fixture *frames, const char *device, GError **error) {
    gsize size = 0;
    for (guint i = 0; i < frames->frames->len; i++)
        size = MAX(size, ((const fixture_frame *)frames->frames->pdata[i])->size);

    /* With two inputs in rotation, each of two buffers would always hold the same one. */
    self->count = frames->frames->len == 2 ? 3 : 2;

    for (input_buffer *buffer = self->buffers; buffer < self->buffers + self->count; buffer++) {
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
    for (guint i = 0; i < self->count; i++)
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

const input_buffer *ring_deliver(input_ring *self, const fixture_frame *frame, gboolean cold,
                                 GError **error) {
    const input_buffer *buffer = &self->buffers[self->next];
    self->next = (self->next + 1) % self->count;

    if (!input_buffer_begin_write(buffer, error))
        return NULL;
    copy_past_the_caches(buffer->data, frame->data, frame->size);
    if (!input_buffer_end_write(buffer, error))
        return NULL;

    /* The copy's own prefetches may have brought lines back, so this pass has the last word. */
    if (cold)
        cache_evict(buffer->data, frame->size);
    else
        cache_read_floor()(buffer->data, frame->size);
    return buffer;
}
