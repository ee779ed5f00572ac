#include "scenario/check.h"

#include "base/error.h"

#include <boxgate/wire.h>

/* How far past top-K the reference goes, to show which boxes tie with the last one kept. */
enum { TIE_ALLOWANCE = 256 };

struct output_check {
    const fixture *frames;
    gboolean of_provider;
    GPtrArray *reference; /* each frame's right detections */
    GPtrArray *expected;  /* the user's own, or none */
    bg_detections *published;
    guint8 *right_bytes, *claimed;
};

output_check *output_check_new(const fixture *frames, const options *settings, GError **error) {
    const gboolean of_provider = options_text(settings, OPT_PROVIDER) != NULL;
    const uint32_t top_k = frames->config.top_k, longer = MIN(top_k + TIE_ALLOWANCE, BG_MAX_TOP_K);
    g_autoptr(GPtrArray) expected = detections_expected(frames, error);
    if (!expected)
        return NULL;
    g_autoptr(bg_plan) reference =
        fixture_plan(frames, "reference", of_provider ? longer : top_k, error);
    if (!reference)
        return NULL;

    output_check *self = g_new(output_check, 1);
    *self = (output_check){.frames = frames,
                           .of_provider = of_provider,
                           .reference = detections_of_frames(frames, reference),
                           .expected = g_steal_pointer(&expected),
                           .published = detections_new(top_k),
                           .right_bytes = g_malloc(bg_bbox_size(top_k)),
                           .claimed = g_malloc(longer)};
    return self;
}

void output_check_free(output_check *self) {
    g_ptr_array_unref(self->reference);
    g_ptr_array_unref(self->expected);
    detections_free(self->published);
    g_free(self->right_bytes);
    g_free(self->claimed);
    g_free(self);
}

/* boxgate's kernels must publish the reference's very bytes; a provider must be within tolerance.
 */
gboolean output_check_frame(output_check *self, guint input, const void *wire, gsize wire_size,
                            GError **error) {
    const uint32_t top_k = self->frames->config.top_k;
    const bg_detections *right = self->reference->pdata[input];
    if (!self->of_provider &&
        bg_bbox_publish(right, top_k, self->right_bytes, wire_size, NULL) == BG_OK &&
        memcmp(self->right_bytes, wire, wire_size) == 0)
        return TRUE;

    bg_error refusal;
    if (bg_bbox_parse(wire, wire_size, self->published, &refusal) != BG_OK)
        return FAIL(error, "%s", refusal.message);
    if (!detections_match(self->published, right, top_k, self->claimed, error))
        return FALSE;
    return self->of_provider || FAIL(error, "the published bytes are not the reference's");
}

guint32 output_check_candidates(const output_check *self, guint input) {
    return ((const bg_detections *)self->reference->pdata[input])->candidates;
}

gboolean output_check_expected(const output_check *self, const bg_plan *plan, GError **error) {
    g_autoptr(GPtrArray) found =
        self->expected->len ? detections_of_frames(self->frames, plan) : NULL;
    return detections_check_expected(self->frames, found, self->expected, error);
}
