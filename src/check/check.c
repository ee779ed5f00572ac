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

    /* For each input, the GBytes of a BBOX message that is right, or NULL until one has been seen.
     * Comparing with it leaves the caches and the heap as the next frame would find them. */
    GPtrArray *accepted;
    bg_detections *published;
};

/* The message's count and boxes, without the zeros after them. */
static GBytes *message_of(const bg_detections *boxes) {
    const gsize size = bg_bbox_size(boxes->count);
    void *wire = g_malloc(size);
    bg_bbox_publish(boxes, boxes->count, wire, size, NULL);
    return g_bytes_new_take(wire, size);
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
    g_autoptr(output_check) self = g_new(output_check, 1);
    *self =
        (output_check){.frames = frames,
                       .provider = g_strdup(options_text(settings, OPT_PROVIDER)),
                       .expected = expected_read(frames, error),
                       .accepted = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                       .published = detections_new(frames->config.top_k)};
    if (!self->expected || !add_reference(self, error))
        return NULL;

    for (guint i = 0; i < frames->frames->len; i++)
        g_ptr_array_add(self->accepted,
                        self->provider ? NULL : message_of(self->reference->pdata[i]));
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
    if (!self->accepted->pdata[input])
        return FALSE;

    gsize size;
    const void *right = g_bytes_get_data(self->accepted->pdata[input], &size);
    if (size > wire_size || memcmp(right, wire, size) != 0)
        return FALSE;

    /* Bytes are all zero if the first is, and each equals the next. */
    const gsize rest = wire_size - size;
    return rest == 0 || (wire[size] == 0 && memcmp(wire + size, wire + size + 1, rest - 1) == 0);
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
    if (bg_bbox_parse(wire, wire_size, self->published, &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);
    if (!self->provider)
        return refuse_kernel(self, input, error);
    if (!check_provider(self, input, error))
        return FALSE;

    g_bytes_unref(self->accepted->pdata[input]);
    self->accepted->pdata[input] = message_of(self->published);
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
