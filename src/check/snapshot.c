#include "check/snapshot.h"

#include "base/error.h"
#include "check/apart.h"
#include "check/difference.h"
#include "check/expected.h"
#include "check/provider.h"

#define NO_BOX                                                                                     \
    "no box in any frame, so a decoder that did nothing would pass; use frames with objects, or "  \
    "a lower --score-threshold"

void snapshot_clear(snapshot *self) {
    g_clear_pointer(&self->text, g_free);
    agreement_clear(&self->agreement);
}

/* The second run goes backwards, so that output which depends on earlier frames shows too. */
static gboolean check_repeats(const char *provider, const fixture *frames, const GPtrArray *first,
                              GError **error) {
    g_autoptr(GPtrArray) second = provider_decode_apart(provider, frames, TRUE, error);
    if (!second)
        return FALSE;

    const match_rules rules = match_rules_of(frames, FALSE);
    g_autofree char *difference = difference_of(frames, second, first, &rules, "the first run");
    return !difference ||
           FAIL(error, "the provider's output varies between runs, or with the frames' order: %s",
                difference);
}

static gboolean check_agreement(const fixture *frames, const GPtrArray *found, snapshot *made,
                                GError **error) {
    g_autoptr(GPtrArray) own = reference_of_frames(frames, FALSE, error);
    if (!own)
        return FALSE;

    made->agreement = agreement_of(frames, found, own);
    if (agreement_is_plausible(&made->agreement) || options_flag(&frames->settings, OPT_AS_GIVEN))
        return TRUE;

    g_autofree char *share = agreement_describe(&made->agreement);
    return FAIL(error,
                "only %s\n  See the boxes with `boxgate decode --provider`, and give the options "
                "that describe your decoder.\n  If its output is right as it is, add --as-given.",
                share);
}

static guint count_boxes(const GPtrArray *by_frame) {
    guint boxes = 0;
    for (guint i = 0; i < by_frame->len; i++)
        boxes += ((const bg_detections *)by_frame->pdata[i])->count;
    return boxes;
}

/* The user's own file takes the place of a snapshot, and must not be empty either. */
static gboolean check_expected(const fixture *frames, GError **error) {
    g_autoptr(GPtrArray) expected = expected_read(frames, error);
    if (!expected)
        return FALSE;
    if (count_boxes(expected) == 0)
        return FAIL(error, "%s lists " NO_BOX, options_text(&frames->settings, OPT_EXPECTED));
    return TRUE;
}

gboolean snapshot_make(const options *given, snapshot *made, GError **error) {
    g_autoptr(fixture) frames = provider_prepare(given, error) ? fixture_load(given, error) : NULL;
    if (!frames)
        return FALSE;
    const char *provider = options_text(&frames->settings, OPT_PROVIDER);
    if (!provider)
        return TRUE;
    if (options_text(&frames->settings, OPT_EXPECTED))
        return check_expected(frames, error);

    g_autoptr(GPtrArray) found = provider_decode_apart(provider, frames, FALSE, error);
    if (!found)
        return FALSE;
    made->frames = found->len;
    made->boxes = count_boxes(found);
    if (made->boxes == 0)
        return FAIL(error, "the provider found " NO_BOX);

    g_autofree char *text = expected_format(frames, found, error);
    if (!text || !check_repeats(provider, frames, found, error))
        return FALSE;
    made->has_recipe = bg_plan_describe(frames->plan)->level_count > 0;
    if (made->has_recipe && !check_agreement(frames, found, made, error))
        return FALSE;

    made->text = g_steal_pointer(&text);
    return TRUE;
}
