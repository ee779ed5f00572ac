#include "check/agreement.h"

#include "check/extras.h"
#include "kernels/model/geometry.h"

/* Two boxes are the same object at this overlap, or with all corners this near. It allows for an
 * approximate exp and for another winner of a tie, but not for another resize. */
#define LEAST_OVERLAP 0.8
#define MOST_PIXELS 2
#define MOST_SCORE_GAP 0.05

/* Each box is tried against each, so only so many of a frame's best are compared. */
enum { MOST_COMPARED = 300 };

typedef struct {
    double left, top, right, bottom;
} rectangle;

static rectangle rectangle_of(bg_box box) {
    return (rectangle){box.x, box.y, (double)box.x + box.w, (double)box.y + box.h};
}

static double area(rectangle r) {
    return MAX(r.right - r.left, 0) * MAX(r.bottom - r.top, 0);
}

static double overlap(rectangle a, rectangle b) {
    const double shared = area((rectangle){MAX(a.left, b.left), MAX(a.top, b.top),
                                           MIN(a.right, b.right), MIN(a.bottom, b.bottom)});
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

double box_overlap(bg_box a, bg_box b) {
    return overlap(rectangle_of(a), rectangle_of(b));
}

static gboolean same_object(rectangle a, rectangle b) {
    const gboolean near =
        fabs(a.left - b.left) <= MOST_PIXELS && fabs(a.top - b.top) <= MOST_PIXELS &&
        fabs(a.right - b.right) <= MOST_PIXELS && fabs(a.bottom - b.bottom) <= MOST_PIXELS;
    return near || overlap(a, b) >= LEAST_OVERLAP;
}

/* A way in which the found boxes may have been meant. */
typedef enum {
    AS_THEY_ARE,
    OTHER_EXTRAS,
    SWAPPED_PIXELS,
    SWAPPED_FRACTIONS,
    CORNERS_FOR_SIZE,
    CENTRE_FOR_CORNER,
    INPUT_PIXELS,
    OTHER_RESIZE,
} guess_kind;

typedef struct {
    guess_kind kind;
    bg_resize resize;
    const char *words;
} guess;

static const guess guesses[] = {
    {.kind = OTHER_EXTRAS, .words = "the boxes agree, but not their masks, keypoints or angles"},
    {.kind = SWAPPED_PIXELS, .words = "x and y are swapped"},
    {.kind = SWAPPED_FRACTIONS, .words = "x and y are swapped"},
    {.kind = CORNERS_FOR_SIZE, .words = "w and h hold the right and bottom edges"},
    {.kind = CENTRE_FOR_CORNER, .words = "x and y are the centre, not the top left"},
    {.kind = INPUT_PIXELS, .words = "boxes are in the pixels of the model's input"},
    {OTHER_RESIZE, BG_STRETCH, "boxes fit a stretch"},
    {OTHER_RESIZE, BG_LETTERBOX, "boxes fit a letterbox"},
    {OTHER_RESIZE, BG_LETTERBOX_TOP_LEFT, "boxes fit a letterbox at the top left"},
    {OTHER_RESIZE, BG_CROP, "boxes fit a crop"},
};

static rectangle to_input(rectangle r, bg_transform t) {
    return (rectangle){r.left * t.factor_x + t.pad_x, r.top * t.factor_y + t.pad_y,
                       r.right * t.factor_x + t.pad_x, r.bottom * t.factor_y + t.pad_y};
}

static rectangle to_source(rectangle r, bg_transform t) {
    return (rectangle){(r.left - t.pad_x) / t.factor_x, (r.top - t.pad_y) / t.factor_y,
                       (r.right - t.pad_x) / t.factor_x, (r.bottom - t.pad_y) / t.factor_y};
}

/* One frame's geometry, under a guess. */
typedef struct {
    guess_kind kind;
    double width, height;
    bg_transform own, guessed;
} frame_geometry;

static frame_geometry geometry_of(const fixture *frames, guint index, const guess *g) {
    const bg_frame *frame = &((const fixture_frame *)frames->frames->pdata[index])->frame;
    bg_config config = *bg_plan_describe(frames->plan)->config;
    frame_geometry geometry = {.kind = g->kind,
                               .width = frame->image_width,
                               .height = frame->image_height,
                               .own = frame->transform};
    if (geometry.own.factor_x == 0)
        geometry.own = bg_transform_of(&config, frame->image_width, frame->image_height);

    config.resize = g->resize;
    if (g->kind == OTHER_RESIZE)
        geometry.guessed = bg_transform_of(&config, frame->image_width, frame->image_height);
    return geometry;
}

static rectangle clipped(const frame_geometry *g, rectangle r) {
    return (rectangle){CLAMP(r.left, 0, g->width), CLAMP(r.top, 0, g->height),
                       CLAMP(r.right, 0, g->width), CLAMP(r.bottom, 0, g->height)};
}

static rectangle found_as_meant(const frame_geometry *g, bg_box box) {
    const rectangle r = rectangle_of(box);
    const double aspect = g->width / g->height, half_w = box.w / 2.0, half_h = box.h / 2.0;
    switch (g->kind) {
    case SWAPPED_PIXELS:
        return (rectangle){r.top, r.left, r.bottom, r.right};
    case SWAPPED_FRACTIONS:
        return (rectangle){r.top * aspect, r.left / aspect, r.bottom * aspect, r.right / aspect};
    case CORNERS_FOR_SIZE:
        return (rectangle){box.x, box.y, box.w, box.h};
    case CENTRE_FOR_CORNER:
        return (rectangle){box.x - half_w, box.y - half_h, box.x + half_w, box.y + half_h};
    case INPUT_PIXELS:
        return to_source(r, g->own);
    default:
        return r;
    }
}

/* Another resize is applied to the right box, since the found one may have been clipped. */
static rectangle right_as_meant(const frame_geometry *g, bg_box box) {
    const rectangle r = rectangle_of(box);
    return g->kind == OTHER_RESIZE ? to_source(to_input(r, g->own), g->guessed) : r;
}

/* Pairs a found box with a right one under one shift of the classes, unless either has a partner
 * under that shift. `paired` is the set of those that have. */
static gboolean pair_once(GHashTable *paired, guint shift_slot, guint found, guint right) {
    const guint base = 2 * MOST_COMPARED * shift_slot;
    gpointer found_key = GUINT_TO_POINTER(base + found);
    gpointer right_key = GUINT_TO_POINTER(base + MOST_COMPARED + right);
    if (g_hash_table_contains(paired, found_key) || g_hash_table_contains(paired, right_key))
        return FALSE;

    g_hash_table_add(paired, found_key);
    g_hash_table_add(paired, right_key);
    return TRUE;
}

/* Counts, for each difference of class ids, the right boxes that have a found one with it. Returns
 * the boxes compared. */
static guint count_shifts(const frame_geometry *g, const bg_detections *found,
                          const bg_detections *right, guint top_k, guint *by_shift) {
    g_autofree guint *found_ranked = detections_ranked(found);
    g_autofree guint *right_ranked = detections_ranked(right);
    const guint found_count = MIN(found->count, MOST_COMPARED);
    const guint right_count = MIN(MIN(right->count, top_k), MOST_COMPARED);

    rectangle meant[MOST_COMPARED];
    for (guint f = 0; f < found_count; f++)
        meant[f] = clipped(g, found_as_meant(g, found->boxes[found_ranked[f]]));

    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    for (guint r = 0; r < right_count; r++) {
        const guint wanted = right_ranked[r];
        const rectangle place = clipped(g, right_as_meant(g, right->boxes[wanted]));
        for (guint f = 0; f < found_count; f++) {
            const guint given = found_ranked[f];
            const gint64 shift = (gint64)found->classes[given] - right->classes[wanted];
            const double gap = fabs((double)found->scores[given] - right->scores[wanted]);
            if (ABS(shift) >= BG_MAX_CLASSES || !(gap <= MOST_SCORE_GAP) ||
                !same_object(meant[f], place))
                continue;
            if (g->kind == AS_THEY_ARE && !extras_agree(found, given, right, wanted))
                continue;

            const guint slot = (guint)(shift + BG_MAX_CLASSES);
            by_shift[slot] += pair_once(paired, slot, f, r);
        }
    }
    return MAX(found_count, right_count);
}

typedef struct {
    guint boxes, agreeing;
    int class_shift; /* the one under which the most agree */
} outcome;

static outcome try_guess(const fixture *frames, const GPtrArray *found, const GPtrArray *right,
                         const guess *g) {
    g_autofree guint *by_shift = g_new0(guint, (gsize)2 * BG_MAX_CLASSES);
    outcome result = {0};
    for (guint i = 0; i < found->len; i++) {
        const frame_geometry geometry = geometry_of(frames, i, g);
        result.boxes += count_shifts(&geometry, found->pdata[i], right->pdata[i],
                                     frames->config.top_k, by_shift);
    }

    result.agreeing = by_shift[BG_MAX_CLASSES];
    for (int shift = 1 - BG_MAX_CLASSES; shift < BG_MAX_CLASSES; shift++)
        if (by_shift[BG_MAX_CLASSES + shift] > result.agreeing) {
            result.agreeing = by_shift[BG_MAX_CLASSES + shift];
            result.class_shift = shift;
        }
    return result;
}

static char *pattern_of(const outcome *best, const char *geometry) {
    /* A few boxes may agree by chance under any guess. */
    if (2 * best->agreeing < best->boxes)
        return NULL;
    if (best->class_shift == 0)
        return g_strdup(geometry);

    const int size = ABS(best->class_shift);
    g_autofree char *amount = size == 1 ? g_strdup("one") : g_strdup_printf("%d", size);
    return g_strdup_printf("every class is %s %s%s%s", amount,
                           best->class_shift < 0 ? "lower" : "higher", geometry ? ", and " : "",
                           geometry ? geometry : "");
}

agreement agreement_of(const fixture *frames, const GPtrArray *found, const GPtrArray *right) {
    const outcome plain = try_guess(frames, found, right, &(guess){.kind = AS_THEY_ARE});
    const guint disagreeing = plain.boxes - plain.agreeing;

    /* A guess counts if it explains most of the boxes that disagree. */
    outcome best = plain;
    const char *geometry = NULL;
    for (size_t i = 0; disagreeing > 0 && i < G_N_ELEMENTS(guesses); i++) {
        const outcome tried = try_guess(frames, found, right, &guesses[i]);
        if (tried.agreeing > best.agreeing && 2 * (tried.agreeing - plain.agreeing) > disagreeing) {
            best = tried;
            geometry = guesses[i].words;
        }
    }
    return (agreement){plain.boxes, plain.agreeing, pattern_of(&best, geometry)};
}

void agreement_clear(agreement *self) {
    g_clear_pointer(&self->pattern, g_free);
}

gboolean agreement_is_plausible(const agreement *self) {
    return 2 * (guint64)self->agreeing >= self->boxes;
}

char *agreement_describe(const agreement *self) {
    const guint percent = self->boxes ? (guint)(100 * (guint64)self->agreeing / self->boxes) : 100;
    return g_strdup_printf("%u of %u boxes (%u%%) agree with boxgate's own%s%s", self->agreeing,
                           self->boxes, percent, self->pattern ? "; " : "",
                           self->pattern ? self->pattern : "");
}
