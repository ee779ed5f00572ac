/* The scalar reference: a plain reading of docs/recipes.md, and the oracle for every fast path.
 * It reads the tensors as the caller stored them, so it checks the conversions too. */
#include "kernels/extras/extras.h"

typedef struct {
    float score;
    uint32_t class_id, anchor;
} candidate;

typedef struct {
    const bg_plan *plan;
    const bg_input *input;
    float *logits, *scores; /* of one anchor */
    uint32_t *visits;       /* candidates of each class so far, for pre_nms_top_k */
    bg_corners *kept;
    candidate *heap; /* the next to visit on top */
    size_t waiting;
} decoding;

/* Where an anchor is. */
typedef struct {
    const bg_plan_level *level;
    const bg_input *input;
    uint32_t y, x, a;
} place;

static size_t prepare(bg_plan *plan) {
    const size_t per_anchor =
        plan->config.selection == BG_ALL_CLASSES ? plan->end_class - plan->first_class : 1;
    return (2 * sizeof(float) + sizeof(uint32_t)) * plan->info.classes +
           sizeof(bg_corners) * plan->info.top_k +
           sizeof(candidate) * per_anchor * plan->info.anchors;
}

static place place_of(const bg_plan *plan, const bg_input *input, uint32_t anchor) {
    uint32_t l = plan->info.level_count - 1;
    while (anchor < plan->levels[l].first_anchor)
        l--;

    const bg_plan_level *level = &plan->levels[l];
    const uint32_t number = anchor - level->first_anchor;
    const uint32_t cell = number / level->cell_step % (level->height * level->width);
    const uint32_t a = number / level->shape_step % level->anchors_per_cell;
    return (place){level, input, cell / level->width, cell % level->width, a};
}

static float read_value(const place *at, const bg_plan_view *view, uint32_t n) {
    return bg_tensor_real(&view->tensor->stored, at->input->stored[view->tensor->index], at->y,
                          at->x, bg_view_channel(view, at->a, n));
}

/* A NaN or +inf logit makes the sum, and so every score, NaN. */
static void softmax(const float *logits, float *scores, uint32_t count) {
    float highest = -INFINITY;
    for (uint32_t c = 0; c < count; c++)
        highest = logits[c] > highest ? logits[c] : highest;

    double sums[BG_PARTIAL_SUMS] = {0};
    for (uint32_t c = 0; c < count; c++) {
        scores[c] = bg_exp(logits[c] - highest);
        sums[c % BG_PARTIAL_SUMS] += scores[c];
    }

    for (uint32_t c = 0; c < count; c++)
        scores[c] = (float)(scores[c] / bg_total(sums));
}

static bool visited_before(const decoding *d, candidate a, candidate b) {
    if (a.score != b.score)
        return a.score > b.score;
    if (d->plan->config.nms == BG_NMS_ANY_CLASS)
        return a.anchor != b.anchor ? a.anchor < b.anchor : a.class_id < b.class_id;
    return a.class_id != b.class_id ? a.class_id < b.class_id : a.anchor < b.anchor;
}

static void push(decoding *d, candidate added) {
    size_t at = d->waiting++;
    for (; at > 0 && visited_before(d, added, d->heap[(at - 1) / 2]); at = (at - 1) / 2)
        d->heap[at] = d->heap[(at - 1) / 2];
    d->heap[at] = added;
}

static candidate pop(decoding *d) {
    candidate top = d->heap[0], moved = d->heap[--d->waiting];
    size_t at = 0;
    for (size_t child = 1; child < d->waiting; at = child, child = 2 * at + 1) {
        if (child + 1 < d->waiting && visited_before(d, d->heap[child + 1], d->heap[child]))
            child++;
        if (!visited_before(d, d->heap[child], moved))
            break;
        d->heap[at] = d->heap[child];
    }
    d->heap[at] = moved;
    return top;
}

static float activated(const decoding *d, float logit) {
    if (d->plan->config.activation == BG_SIGMOID)
        return bg_sigmoid(logit);

    /* The two factors of a score are probabilities, so objectness bounds their product. */
    return d->plan->has_objectness && !isnan(logit) ? bg_clip_unit(logit) : logit;
}

static void add_if_passing(decoding *d, uint32_t anchor, float objectness, uint32_t c) {
    const bool by_softmax = d->plan->config.activation == BG_SOFTMAX;
    const float of_class = by_softmax ? d->scores[c] : activated(d, d->logits[c]);
    const float score = objectness * of_class + 0.0f; /* -0 becomes +0 */
    if (score >= d->plan->config.score_threshold)
        push(d, (candidate){score, c, anchor});
}

static void select_candidates(decoding *d, uint32_t anchor) {
    const bg_plan *plan = d->plan;
    const place at = place_of(d->plan, d->input, anchor);
    const float objectness =
        plan->has_objectness ? activated(d, read_value(&at, &at.level->objectness, 0)) : 1;
    if (!(objectness >= plan->config.score_threshold))
        return;

    for (uint32_t c = 0; c < plan->info.classes; c++)
        d->logits[c] = read_value(&at, &at.level->classes, c);
    if (plan->config.activation == BG_SOFTMAX)
        softmax(d->logits, d->scores, plan->info.classes);

    uint32_t best = plan->first_class;
    for (uint32_t c = plan->first_class; c < plan->end_class; c++) {
        if (plan->config.selection == BG_ALL_CLASSES)
            add_if_passing(d, anchor, objectness, c);
        if (d->logits[c] > d->logits[best] || isnan(d->logits[best]))
            best = c;
    }
    if (plan->config.selection == BG_BEST_CLASS)
        add_if_passing(d, anchor, objectness, best);
}

/* The mean of the distribution whose first bin is value `first` of the anchor's box. */
static float mean_distance(const place *at, uint32_t first) {
    const uint32_t bins = at->level->coder.bins;
    float logits[BG_MAX_BINS];
    for (uint32_t i = 0; i < bins; i++)
        logits[i] = read_value(at, &at->level->boxes, first + i);
    return bg_mean_bin(logits, bins);
}

static bg_corners clipped(bg_corners box) {
    return (bg_corners){bg_clip_unit(box.ymin), bg_clip_unit(box.xmin), bg_clip_unit(box.ymax),
                        bg_clip_unit(box.xmax)};
}

bg_corners bg_reference_box(const bg_plan *plan, const bg_input *input, uint32_t anchor) {
    const place at = place_of(plan, input, anchor);
    const bg_box_coder *coder = &at.level->coder;
    float values[4];
    for (int k = 0; k < 4; k++) {
        values[k] = coder->bins > 1 ? mean_distance(&at, coder->place_of[k] * coder->bins)
                                    : read_value(&at, &at.level->boxes, coder->place_of[k]);
        if (isnan(values[k]))
            return (bg_corners){NAN, NAN, NAN, NAN};
    }

    const bg_prior prior = plan->priors ? plan->priors[anchor] : (bg_prior){0};
    const bg_span down = bg_span_of(coder, 0, values[0], values[2], prior.y, prior.h);
    const bg_span across = bg_span_of(coder, 1, values[1], values[3], prior.x, prior.w);
    return (bg_corners){down.low, across.low, down.high, across.high};
}

/* The box as it enters NMS; false if it does not. */
static bool decode_box(const decoding *d, uint32_t anchor, bg_corners *box) {
    *box = bg_reference_box(d->plan, d->input, anchor);
    if (d->plan->config.clip == BG_CLIP_BEFORE_NMS)
        *box = clipped(*box);
    return box->ymax - box->ymin > 0 && box->xmax - box->xmin > 0;
}

float bg_reference_iou(bg_corners a, bg_corners b) {
    float h = BG_MIN(a.ymax, b.ymax) - BG_MAX(a.ymin, b.ymin);
    float w = BG_MIN(a.xmax, b.xmax) - BG_MAX(a.xmin, b.xmin);
    float shared = BG_MAX(h, 0.0f) * BG_MAX(w, 0.0f);
    float area_a = (a.ymax - a.ymin) * (a.xmax - a.xmin),
          area_b = (b.ymax - b.ymin) * (b.xmax - b.xmin);
    return shared / (area_a + area_b - shared);
}

static bool suppressed(const decoding *d, const bg_detections *out, bg_corners box,
                       candidate chosen) {
    const bg_config *config = &d->plan->config;
    const int32_t class_id = (int32_t)chosen.class_id;
    if (config->extra == BG_ROTATED) {
        const int32_t group = config->nms == BG_NMS_PER_CLASS ? class_id : 0;
        return !bg_rotated_survivors(d->input->extras,
                                     &(bg_anchored_box){box, chosen.anchor, group}, 1);
    }

    for (uint32_t k = 0; config->nms != BG_NMS_NONE && k < out->count; k++)
        if ((config->nms == BG_NMS_ANY_CLASS || out->classes[k] == class_id) &&
            bg_reference_iou(box, d->kept[k]) > config->iou_threshold)
            return true;
    return false;
}

static void keep(decoding *d, bg_detections *out, candidate chosen, bg_corners box) {
    const uint32_t k = out->count++;
    d->kept[k] = box;
    out->scores[k] = chosen.score;
    out->classes[k] = (int32_t)chosen.class_id;
    if (out->anchors)
        out->anchors[k] = chosen.anchor;
    if (d->input->extras)
        d->input->extras->kept[k] = (bg_anchored_box){.corners = box, .anchor = chosen.anchor};

    box = bg_to_source(&d->input->mapping, box);
    if (out->corners)
        out->corners[k] = box;
    if (out->boxes)
        out->boxes[k] =
            bg_to_pixels(box, d->input->frame->image_width, d->input->frame->image_height);
}

static void decode(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out) {
    decoding d = {.plan = plan, .input = input, .logits = scratch};
    d.scores = d.logits + plan->info.classes;
    d.visits = (uint32_t *)(d.scores + plan->info.classes);
    d.kept = (bg_corners *)(d.visits + plan->info.classes);
    d.heap = (candidate *)(d.kept + plan->info.top_k);
    memset(d.visits, 0, plan->info.classes * sizeof *d.visits);

    for (uint32_t anchor = 0; anchor < plan->info.anchors; anchor++)
        select_candidates(&d, anchor);
    out->candidates = (uint32_t)d.waiting;

    const uint32_t cap = plan->config.pre_nms_top_k;
    out->count = 0;
    while (d.waiting > 0 && out->count < plan->info.top_k) {
        const candidate next = pop(&d);
        if (cap > 0 && d.visits[next.class_id]++ >= cap)
            continue;

        bg_corners box;
        if (decode_box(&d, next.anchor, &box) && !suppressed(&d, out, box, next))
            keep(&d, out, next, box);
    }
}

const bg_kernel bg_kernel_reference = {.name = "reference", .prepare = prepare, .decode = decode};
