#include "check/check.h"

#include "base/error.h"
#include "check/difference.h"
#include "check/expected.h"
#include "check/provider.h"

#include <boxgate/wire.h>

struct output_check {
    const fixture *frames;
    char *provider; /* its path; NULL for boxgate's own kernels */

    /* A bg_detections for each frame, or none at all. */
    GPtrArray *reference; /* none without a recipe */
    GPtrArray *expected;  /* none without such a file */

    /* For each input, the pieces of a message that is right, or NULL until one has been seen.
     * Comparing with it leaves the caches and the heap as the next frame would find them. */
    GPtrArray *accepted;
    gsize wire_size;
    bg_detections *published;
};

/* A message is mostly zeros, so it is kept as the pieces that are not, each after its offset. */
enum { PIECE_BYTES = 256 };

static gboolean is_zero(const guint8 *bytes, gsize size) {
    /* Bytes are all zero if the first is, and each equals the next. */
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static GBytes *pieces_of(const guint8 *wire, gsize size) {
    GByteArray *pieces = g_byte_array_new();
    for (gsize offset = 0; offset < size; offset += PIECE_BYTES) {
        const guint length = (guint)MIN(PIECE_BYTES, size - offset);
        if (is_zero(wire + offset, length))
            continue;
        g_byte_array_append(pieces, (const guint8 *)&offset, sizeof offset);
        g_byte_array_append(pieces, wire + offset, length);
    }
    return g_byte_array_free_to_bytes(pieces);
}

static gboolean has_pieces(const guint8 *wire, gsize size, GBytes *pieces) {
    gsize stored, checked = 0;
    const guint8 *bytes = g_bytes_get_data(pieces, &stored);
    for (gsize at = 0, offset; at < stored;) {
        memcpy(&offset, bytes + at, sizeof offset);
        const gsize length = MIN(PIECE_BYTES, size - offset);
        if (!is_zero(wire + checked, offset - checked) ||
            memcmp(wire + offset, bytes + at + sizeof offset, length) != 0)
            return FALSE;
        checked = offset + length;
        at += sizeof offset + length;
    }
    return is_zero(wire + checked, size - checked);
}

static GBytes *message_of(const output_check *self, const bg_detections *boxes) {
    g_autofree guint8 *wire = g_malloc(self->wire_size);
    bg_message_publish(detections_extras(boxes), boxes, self->frames->config.top_k, wire,
                       self->wire_size, NULL);
    return pieces_of(wire, self->wire_size);
}

static gboolean add_reference(output_check *self, GError **error) {
    const gboolean has_recipe = bg_plan_describe(self->frames->plan)->level_count > 0;
    if (!has_recipe && !self->provider)
        return FAIL(error, NEEDS_PROVIDER);
    if (!has_recipe && self->expected->len == 0)
        return FAIL(error, "with --recipe none there is nothing to check the provider against; "
                           "record its output with `boxgate baseline`, or give --expected");

    if (!has_recipe)
        self->reference = detections_list_new();
    else
        self->reference = reference_of_frames(self->frames, self->provider != NULL, error);
    return self->reference != NULL;
}

output_check *output_check_new(const fixture *frames, const options *settings, GError **error) {
    bg_detections *published = detections_for_message(frames->plan, error);
    if (!published)
        return NULL;

    g_autoptr(output_check) self = g_new(output_check, 1);
    *self = (output_check){
        .frames = frames,
        .provider = g_strdup(options_text(settings, OPT_PROVIDER)),
        .expected = expected_read(frames, error),
        .accepted = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .wire_size = bg_message_size(detections_extras(published), published->capacity),
        .published = published};
    if (!self->expected || !add_reference(self, error))
        return NULL;

    for (guint i = 0; i < frames->frames->len; i++)
        g_ptr_array_add(self->accepted,
                        self->provider ? NULL : message_of(self, self->reference->pdata[i]));
    return g_steal_pointer(&self);
}

void output_check_free(output_check *self) {
    g_free(self->provider);
    g_clear_pointer(&self->reference, g_ptr_array_unref);
    g_clear_pointer(&self->expected, g_ptr_array_unref);
    g_ptr_array_unref(self->accepted);
    detections_free(self->published);
    g_free(self);
}

static gboolean was_accepted(const output_check *self, guint input, const guint8 *wire,
                             gsize wire_size) {
    return self->accepted->pdata[input] && wire_size == self->wire_size &&
           has_pieces(wire, wire_size, self->accepted->pdata[input]);
}

/* The subject's output for every frame, with the one that has just been published in its place. */
static GPtrArray *whole_output(const output_check *self, guint input, const GPtrArray *right) {
    GPtrArray *all = self->provider ? provider_decode(self->provider, self->frames, NULL) : NULL;
    if (!all) {
        all = detections_list_new();
        for (guint i = 0; i < right->len; i++) {
            bg_detections *boxes = detections_copy(right->pdata[i]);
            boxes->count = MIN(boxes->count, self->frames->config.top_k);
            g_ptr_array_add(all, boxes);
        }
    }
    detections_free(all->pdata[input]);
    all->pdata[input] = detections_copy(self->published);
    return all;
}

static gboolean refuse_kernel(const output_check *self, guint input, GError **error) {
    const match_rules exact = {.top_k = self->frames->config.top_k, .of_reference = TRUE};
    g_autoptr(GPtrArray) found = whole_output(self, input, self->reference);
    g_autofree char *difference =
        difference_of(self->frames, found, self->reference, &exact, REFERENCE_NAME);
    return FAIL(error, "the published bytes are not the reference's%s%s", difference ? ": " : "",
                difference ? difference : "");
}

static gboolean check_provider(const output_check *self, guint input, GError **error) {
    const gboolean of_reference = self->expected->len == 0;
    const GPtrArray *right = of_reference ? self->reference : self->expected;
    const match_rules rules = match_rules_of(self->frames, of_reference);
    if (boxes_match(self->published, right->pdata[input], &rules))
        return TRUE;

    const char *source =
        of_reference ? REFERENCE_NAME : options_text(&self->frames->settings, OPT_EXPECTED);
    g_autoptr(GPtrArray) found = whole_output(self, input, right);
    g_autofree char *difference = difference_of(self->frames, found, right, &rules, source);
    return FAIL(error, "%s%s", difference, of_reference ? "\n  " RECORDING_ADVICE : "");
}

gboolean output_check_frame(output_check *self, guint input, const void *wire, gsize wire_size,
                            GError **error) {
    if (was_accepted(self, input, wire, wire_size))
        return TRUE;

    bg_error refusal;
    if (bg_message_parse(detections_extras(self->published), wire, wire_size, self->published,
                         &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);

    detections_enclose(self->published, self->frames->frames->pdata[input]);
    if (!self->provider)
        return refuse_kernel(self, input, error);
    if (!check_provider(self, input, error))
        return FALSE;

    g_bytes_unref(self->accepted->pdata[input]);
    self->accepted->pdata[input] = pieces_of(wire, wire_size);
    return TRUE;
}

gboolean output_check_all_alike(const output_check *self) {
    for (guint i = 1; i < self->accepted->len; i++)
        if (!g_bytes_equal(self->accepted->pdata[i], self->accepted->pdata[0]))
            return FALSE;
    return TRUE;
}

guint32 output_check_candidates(const output_check *self, guint input) {
    if (self->reference->len == 0)
        return 0;
    return ((const bg_detections *)self->reference->pdata[input])->candidates;
}

gboolean output_check_expected(const output_check *self, GError **error) {
    if (self->provider || self->expected->len == 0)
        return TRUE;

    const match_rules rules = match_rules_of(self->frames, FALSE);
    g_autofree char *difference =
        difference_of(self->frames, self->reference, self->expected, &rules,
                      options_text(&self->frames->settings, OPT_EXPECTED));
    return !difference || FAIL(error, "%s", difference);
}
