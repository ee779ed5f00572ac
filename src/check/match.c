#include "check/match.h"

#include "check/extras.h"

#include <math.h>

#define EXPECTED_SCORE_TOLERANCE 1e-4
#define REFERENCE_SCORE_TOLERANCE 1e-6
#define PIXEL_TOLERANCE 1
#define UNPAIRED G_MAXUINT /* all bits set */

static double given_or(const options *settings, option_id id, double usual) {
    return settings->given[id] ? options_real(settings, id) : usual;
}

match_rules match_rules_of(const fixture *frames, gboolean of_reference) {
    const double score = of_reference ? REFERENCE_SCORE_TOLERANCE : EXPECTED_SCORE_TOLERANCE;
    return (match_rules){
        .score = given_or(&frames->settings, OPT_SCORE_TOLERANCE, score),
        .pixels = given_or(&frames->settings, OPT_PIXEL_TOLERANCE, PIXEL_TOLERANCE),
        .top_k = frames->config.top_k,
        .of_reference = of_reference,
    };
}

/* A bipartite matching. Taking the first box that is near enough would not do: where two right
 * boxes are both near one found box, it could use up the only partner of the second. */
typedef struct {
    const bg_detections *found, *right;
    const match_rules *rules;
    guint *by_place;  /* the found boxes by class, then x */
    guint *partner;   /* of each found box */
    guint *holding;   /* of each right box */
    guint *wanted_by; /* of each found box: the right box from which this search reached it */
    guint *reached;   /* of each found box: the last search that did */
    guint *queue;     /* of right boxes */
} pairing;

static gboolean is_in_place(const pairing *p, guint found, guint right) {
    const bg_box a = p->found->boxes[found], b = p->right->boxes[right];
    const double dx = (double)a.x - b.x, dy = (double)a.y - b.y;
    const double dw = (double)a.w - b.w, dh = (double)a.h - b.h;
    const double far =
        p->rules->of_reference ? fmax(fabs(dw), fabs(dh)) : fmax(fabs(dx + dw), fabs(dy + dh));
    return fmax(far, fmax(fabs(dx), fabs(dy))) <= p->rules->pixels;
}

/* A rotated message has no upright boxes. */
static gboolean is_near(const pairing *p, guint found, guint right) {
    const float score = p->found->scores[found], wanted = p->right->scores[right];
    return (score == wanted || fabs((double)score - wanted) <= p->rules->score) &&
           (p->right->rotated || is_in_place(p, found, right)) &&
           extras_match(p->found, found, p->right, right, p->rules->pixels, p->rules->score);
}

/* Two boxes can be near only if this is. NaN sorts last. */
static double x_of(const bg_detections *boxes, guint index) {
    return boxes->rotated ? fmin((double)boxes->rotated[index].cx, INFINITY)
                          : boxes->boxes[index].x;
}

static int compare_place(const bg_detections *boxes, guint index, int32_t class_id, double x) {
    if (boxes->classes[index] != class_id)
        return boxes->classes[index] < class_id ? -1 : 1;
    return (x_of(boxes, index) > x) - (x_of(boxes, index) < x);
}

static int by_place(gconstpointer first, gconstpointer second, gpointer data) {
    const bg_detections *boxes = data;
    const guint other = *(const guint *)second;
    return compare_place(boxes, *(const guint *)first, boxes->classes[other], x_of(boxes, other));
}

/* The first position in `by_place` that is not before this class and x. */
static guint first_from(const pairing *p, int32_t class_id, double x) {
    guint low = 0, high = p->found->count;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (compare_place(p->found, p->by_place[middle], class_id, x) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Gives a free found box to the right box that reached it, that one's old partner to the one
 * before, and so on back to where the search began. */
static void shift_partners(pairing *p, guint found) {
    while (found != UNPAIRED) {
        const guint right = p->wanted_by[found], released = p->holding[right];
        p->partner[found] = right;
        p->holding[right] = found;
        found = released;
    }
}

/* Finds a partner for a right box, breadth first. Those that have one keep one. */
static void pair_up(pairing *p, guint start) {
    guint queued = 0;
    p->queue[queued++] = start;
    for (guint next = 0; next < queued; next++) {
        const guint right = p->queue[next];
        const int32_t class_id = p->right->classes[right];
        const double x = x_of(p->right, right), reach = p->rules->pixels;

        for (guint i = first_from(p, class_id, x - reach); i < p->found->count; i++) {
            const guint found = p->by_place[i];
            if (compare_place(p->found, found, class_id, x + reach) > 0)
                break;
            if (p->reached[found] == start || !is_near(p, found, right))
                continue;

            p->reached[found] = start;
            p->wanted_by[found] = right;
            if (p->partner[found] == UNPAIRED) {
                shift_partners(p, found);
                return;
            }
            p->queue[queued++] = p->partner[found];
        }
    }
}

static guint *all_unpaired(guint count) {
    const gsize size = ((gsize)count + 1) * sizeof(guint);
    return memset(g_malloc(size), 0xff, size);
}

static gboolean is_best_first(const bg_detections *found, double tolerance) {
    double lowest = INFINITY;
    for (guint i = 0; i < found->count; i++) {
        /* Two that tie may each be off by the tolerance. */
        if (found->scores[i] > lowest + 2 * tolerance)
            return FALSE;
        lowest = fmin(lowest, found->scores[i]);
    }
    return TRUE;
}

/* Sets what is missing, and unpairs what was found past top-K. A box that ties with the last of
 * top-K may stand in for another that does. */
static void cut_at_top_k(pairing *p, const guint *ranked, GArray *missing) {
    const guint due = MIN(p->right->count, p->rules->top_k);
    guint stand_ins = 0;
    for (guint rank = due; rank < p->right->count; rank++)
        stand_ins += p->holding[ranked[rank]] != UNPAIRED;

    for (guint rank = 0; rank < due; rank++) {
        if (p->holding[ranked[rank]] != UNPAIRED)
            continue;
        const double above_cut =
            (double)p->right->scores[ranked[rank]] - p->right->scores[ranked[due - 1]];
        if (stand_ins > 0 && !(above_cut > p->rules->score))
            stand_ins--;
        else
            g_array_append_val(missing, ranked[rank]);
    }

    for (guint rank = p->right->count; stand_ins > 0 && rank-- > due;)
        if (p->holding[ranked[rank]] != UNPAIRED) {
            p->partner[p->holding[ranked[rank]]] = UNPAIRED;
            stand_ins--;
        }
}

mismatch mismatch_of(const bg_detections *found, const bg_detections *right,
                     const match_rules *rules) {
    g_autofree guint *places = detections_ranked(found), *ranked = detections_ranked(right);
    g_autofree guint *partner = all_unpaired(found->count), *reached = all_unpaired(found->count);
    g_autofree guint *wanted_by = all_unpaired(found->count), *queue = all_unpaired(found->count);
    g_autofree guint *holding = all_unpaired(right->count);
    g_qsort_with_data(places, (gint)found->count, sizeof *places, by_place, (gpointer)found);
    pairing p = {.found = found,
                 .right = right,
                 .rules = rules,
                 .by_place = places,
                 .partner = partner,
                 .holding = holding,
                 .wanted_by = wanted_by,
                 .reached = reached,
                 .queue = queue};

    for (guint rank = 0; rank < right->count; rank++) {
        const float last_due = right->scores[ranked[MIN(rank, rules->top_k - 1)]];
        if (right->scores[ranked[rank]] < last_due - rules->score)
            break;
        pair_up(&p, ranked[rank]);
    }

    mismatch left = {.missing = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .extra = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .out_of_order = rules->of_reference && !is_best_first(found, rules->score)};
    cut_at_top_k(&p, ranked, left.missing);
    for (guint i = 0; i < found->count; i++)
        if (partner[i] == UNPAIRED)
            g_array_append_val(left.extra, i);
    return left;
}

void mismatch_clear(mismatch *self) {
    g_clear_pointer(&self->missing, g_array_unref);
    g_clear_pointer(&self->extra, g_array_unref);
}

gboolean mismatch_is_empty(const mismatch *self) {
    return self->missing->len == 0 && self->extra->len == 0 && !self->out_of_order;
}

gboolean boxes_match(const bg_detections *found, const bg_detections *right,
                     const match_rules *rules) {
    g_auto(mismatch) left = mismatch_of(found, right, rules);
    return mismatch_is_empty(&left);
}
