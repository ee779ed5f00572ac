#include "replay/unseen.h"

enum { ENOUGH_INPUTS = 4, COPIES = 4, WIDEST_ELEMENT = 8 };

/* Flips the lowest bit of one element in each 64 bytes, and of another one in each copy. */
static void alter(guint8 *tensor, gsize size, guint copy) {
    for (gsize at = (gsize)copy * WIDEST_ELEMENT; at < size; at += FRAME_ALIGNMENT)
        tensor[at] ^= 1;
}

/* NULL if the provider takes no arrays. Only this one is altered, since a small one may hold a
 * count or a shape. */
static const bg_array *largest_array(const fixture *frames, const fixture_frame *input) {
    const bg_array *largest = NULL;
    for (guint i = 0; frames->arrays && i < frames->arrays->len; i++)
        if (!largest || input->arrays[i].size > largest->size)
            largest = &input->arrays[i];
    return largest;
}

/* Delivers `altered` in place of the input, and gives the backend span. */
static gboolean decode(replay *self, const fixture_frame *input, const fixture_frame *altered,
                       gint64 *ns, GError **error) {
    replay_stream *stream = &self->streams[0];
    const input_buffer *buffer = ring_refill(&stream->ring, altered, error);
    if (!buffer)
        return FALSE;

    stream->frame.frame_id = -1;
    bg_stage_bind(self->stage, &stream->frame.bound, &input->frame);
    bg_stage_relocate(&stream->frame.bound, input->data, buffer->data, buffer->fd);

    bg_scheduler *scheduler = bg_stage_scheduler(self->stage);
    const bg_result *result = bg_scheduler_run(
        scheduler, &(bg_submission){0, stream->frame.bound.inputs, &stream->frame});
    *ns = result->status == BG_OK ? result->edges[BG_BACKEND_END] - result->edges[BG_BACKEND_BEGIN]
                                  : 0;
    bg_scheduler_release(scheduler, 0);
    return TRUE;
}

gboolean replay_try_unseen(replay *self, GError **error) {
    if (!self->provider || self->frames->frames->len >= ENOUGH_INPUTS)
        return TRUE;

    const fixture_frame *input = self->frames->frames->pdata[0];
    const bg_array *array = largest_array(self->frames, input);
    for (guint copy = 0; copy < COPIES; copy++) {
        g_autofree guint8 *block = g_memdup2(input->data, input->size);
        if (self->frames->config.level_count > 0)
            alter(block, input->conf_size, copy);
        if (array)
            alter(block + ((const guint8 *)array->data - input->data), array->size, copy);

        const fixture_frame altered = {.data = block, .size = input->size};
        input_decodes *times = &self->decodes[1 + copy];
        times->count = 2;
        if (!decode(self, input, &altered, &times->first_ns, error) ||
            !decode(self, input, &altered, &times->later_ns, error))
            return FALSE;
    }
    return TRUE;
}
