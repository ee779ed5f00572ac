#include "check/difference.h"

#include "check/agreement.h"
#include "check/extras.h"

#include <math.h>

enum {
    FRAMES_SHOWN = 3,
    BOXES_SHOWN = 4,    /* of each */
    MOST_SEARCHED = 500 /* of a frame's extra boxes, for what became of a missing one */
};

/* A missing box and an extra one that overlap by this much are one box, changed. */
#define SAME_BOX_OVERLAP 0.5

typedef enum { MISSING, EXTRA, MOVED, RESCORED, RELABELLED, RESHAPED, CHANGES } change;

static const char *const change_names[CHANGES] = {"missing",  "extra",      "moved",
                                                  "rescored", "relabelled", "reshaped"};

typedef struct {
    const match_rules *rules;
    guint frames, counts[CHANGES];
    guint unclipped; /* moved boxes that are right but for leaving the image */
    GString *lines;

    /* The frame in hand. */
    const fixture_frame *frame;
    const bg_detections *found, *right;
    guint noted;
} report;

static void append_box(GString *text, const bg_detections *boxes, guint i) {
    const bg_box box = boxes->boxes[i];
    g_string_append_printf(text, "class %d, score %.6f at %d,%d %dx%d", boxes->classes[i],
                           (double)boxes->scores[i], box.x, box.y, box.w, box.h);
}

/* `found` means nothing for a missing box, nor `right` for an extra one. */
static void note(report *r, change kind, guint found, guint right) {
    r->counts[kind]++;
    if (r->frames > FRAMES_SHOWN || r->noted++ >= BOXES_SHOWN)
        return;

    g_string_append_printf(r->lines, "\n    %-10s  ", change_names[kind]);
    append_box(r->lines, kind == EXTRA ? r->found : r->right, kind == EXTRA ? found : right);
    if (kind == RESHAPED) {
        g_autofree char *how =
            extras_difference(r->found, found, r->right, right, r->rules->pixels, r->rules->score);
        g_string_append_printf(r->lines, "\n    %10s  %s", "but", how);
    } else if (kind != EXTRA && kind != MISSING) {
        g_string_append_printf(r->lines, "\n    %10s  ", "is now");
        append_box(r->lines, r->found, found);
    }
}

static gboolean is_within(const report *r, bg_box box, double left, double top, double right,
                          double bottom) {
    return fmax(fmax(fabs(left - box.x), fabs(top - box.y)),
                fmax(fabs(right - box.x - box.w), fabs(bottom - box.y - box.h))) <=
           r->rules->pixels;
}

static change classify(report *r, guint found, guint right) {
    if (r->found->classes[found] != r->right->classes[right])
        return RELABELLED;

    const bg_box box = r->found->boxes[found], wanted = r->right->boxes[right];
    const double far_x = (double)box.x + box.w, far_y = (double)box.y + box.h;
    const double gap = fabs((double)r->found->scores[found] - r->right->scores[right]);
    const gboolean in_place = is_within(r, wanted, box.x, box.y, far_x, far_y);
    if ((in_place || r->right->rotated) &&
        !extras_match(r->found, found, r->right, right, r->rules->pixels, r->rules->score))
        return RESHAPED;
    if (in_place)
        return gap <= r->rules->score ? MOVED : RESCORED;

    r->unclipped +=
        is_within(r, wanted, MAX(box.x, 0), MAX(box.y, 0), fmin(far_x, r->frame->frame.image_width),
                  fmin(far_y, r->frame->frame.image_height));
    return MOVED;
}

/* The position among `extra` of the box that a missing one became, or extra->len. */
static guint find_changed(const report *r, guint right, const GArray *extra) {
    guint best = extra->len;
    double most = 0;
    for (guint i = 0; i < MIN(extra->len, MOST_SEARCHED); i++) {
        const guint found = g_array_index(extra, guint, i);
        const double shared = box_overlap(r->found->boxes[found], r->right->boxes[right]);
        const gboolean same_class = r->found->classes[found] == r->right->classes[right];
        const gboolean same_score =
            fabs((double)r->found->scores[found] - r->right->scores[right]) <= r->rules->score;
        if (shared < SAME_BOX_OVERLAP && !(same_class && same_score))
            continue;

        const double likeness = shared + same_class + same_score;
        if (likeness > most) {
            most = likeness;
            best = i;
        }
    }
    return best;
}

static void append_heading(const report *r, gboolean out_of_order) {
    const guint found = r->found->count, due = MIN(r->right->count, r->rules->top_k);
    g_string_append_printf(r->lines, "\n  frame '%s': %u box%s, where %u %s expected%s",
                           r->frame->name, found, found == 1 ? "" : "es", due,
                           due == 1 ? "is" : "are", out_of_order ? "; not best first" : "");
}

static void add_frame(report *r) {
    g_auto(mismatch) left = mismatch_of(r->found, r->right, r->rules);
    if (mismatch_is_empty(&left))
        return;

    r->noted = 0;
    const gboolean shown = ++r->frames <= FRAMES_SHOWN;
    if (shown)
        append_heading(r, left.out_of_order);

    for (guint i = 0; i < left.missing->len; i++) {
        const guint right = g_array_index(left.missing, guint, i);
        const guint at = find_changed(r, right, left.extra);
        if (at == left.extra->len) {
            note(r, MISSING, 0, right);
            continue;
        }
        const guint found = g_array_index(left.extra, guint, at);
        note(r, classify(r, found, right), found, right);
        g_array_remove_index(left.extra, at);
    }
    for (guint i = 0; i < left.extra->len; i++)
        note(r, EXTRA, g_array_index(left.extra, guint, i), 0);

    if (shown && r->noted > BOXES_SHOWN)
        g_string_append_printf(r->lines, "\n    and %u more", r->noted - BOXES_SHOWN);
}

/* Appends ": 2 boxes missing, 1 extra", and returns their sum. */
static guint append_counts(GString *text, const report *r) {
    guint sum = 0;
    for (change kind = 0; kind < CHANGES; kind++) {
        const guint count = r->counts[kind];
        if (count == 0)
            continue;
        if (sum == 0)
            g_string_append_printf(text, ": %u box%s", count, count == 1 ? "" : "es");
        else
            g_string_append_printf(text, ", %u", count);
        g_string_append_printf(text, " %s", change_names[kind]);
        sum += count;
    }
    return sum;
}

/* A pattern among differences that are too slight to spoil the agreement. */
static const char *slight_pattern(const report *r, guint changes) {
    if (changes == 0)
        return "the boxes are right, but not best first";
    if (r->counts[RESHAPED] == changes && !r->right->rotated)
        return r->right->masks ? "only the masks differ" : "only the keypoints differ";
    if (r->counts[RESCORED] == changes)
        return "only the scores differ";
    return 2 * r->unclipped > changes ? "boxes are not clipped to the image" : NULL;
}

char *difference_of(const fixture *frames, const GPtrArray *found, const GPtrArray *right,
                    const match_rules *rules, const char *source) {
    g_autoptr(GString) lines = g_string_new("");
    report r = {.rules = rules, .lines = lines};
    for (guint i = 0; i < found->len; i++) {
        r.frame = frames->frames->pdata[i];
        r.found = found->pdata[i];
        r.right = right->pdata[i];
        add_frame(&r);
    }
    if (r.frames == 0)
        return NULL;

    GString *text = g_string_new("");
    g_string_append_printf(text, "%u of %u frames differ%s from %s", r.frames, found->len,
                           r.frames == 1 ? "s" : "", source);
    const guint changes = append_counts(text, &r);

    g_auto(agreement) rough = agreement_of(frames, found, right);
    const char *pattern = rough.pattern ? rough.pattern : slight_pattern(&r, changes);
    if (pattern)
        g_string_append_printf(text, "; %s", pattern);

    g_string_append(text, lines->str);
    if (r.frames > FRAMES_SHOWN)
        g_string_append_printf(text, "\n  and %u more frames", r.frames - FRAMES_SHOWN);
    return g_string_free(text, FALSE);
}
