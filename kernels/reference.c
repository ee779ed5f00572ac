/* The scalar reference: a plain reading of docs/decoding.md, and the oracle for every fast path.
 * It reads the tensors as the caller stored them, so it checks the conversions too. */
#include "kernels/plan.h"

typedef struct {
    float score;
    uint32_t class_id, anchor;
} candidate;

typedef struct {
    const bg_plan *plan;
    const bg_frame *frame;
    float *logits, *scores; /* of one anchor */
    bg_corners *kept;
    candidate *heap; /* the next to visit on top */
    size_t waiting;
} decoding;

static size_t prepare(bg_plan *plan) {
    size_t per_anchor = plan->selection == BG_ALL_CLASSES ? plan->considered - 1 : 1;
    return 2 * sizeof(float) * plan->info.classes + sizeof(bg_corners) * plan->info.top_k +
           sizeof(candidate) * per_anchor * plan->info.anchors;
}

static void read_anchor(const decoding *d, uint32_t anchor, bool conf, float *reals) {
    uint32_t l = d->plan->info.level_count - 1;
    while (anchor < d->plan->levels[l].first_anchor)
        l--;
    const bg_plan_level *level = &d->plan->levels[l];
    const bg_tensor *tensor = conf ? &level->conf.stored : &level->loc.stored;
    const uint8_t *data = conf ? d->frame->heads[l].conf : d->frame->heads[l].loc;
    uint32_t cell = (anchor - level->first_anchor) / level->anchors_per_cell;
    uint32_t a = (anchor - level->first_anchor) % level->anchors_per_cell;
    uint32_t y = cell / tensor->width, x = cell % tensor->width;
    uint32_t values = conf ? d->plan->info.classes : 4;
    bg_element element = bg_tensor_element(tensor);
    for (uint32_t n = 0; n < values; n++) {
        uint32_t channel = bg_channel(d->plan, level->anchors_per_cell, values, a, n);
        reals[n] = bg_element_real(element, tensor, data + bg_tensor_offset(tensor, y, x, channel));
    }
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
    if (d->plan->nms == BG_NMS_PER_CLASS)
        return a.class_id != b.class_id ? a.class_id < b.class_id : a.anchor < b.anchor;
    return a.anchor != b.anchor ? a.anchor < b.anchor : a.class_id < b.class_id;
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

static void offer(decoding *d, uint32_t anchor, uint32_t c) {
    bg_activation activation = d->plan->info.activation;
    float score = activation == BG_SOFTMAX   ? d->scores[c]
                  : activation == BG_SIGMOID ? bg_sigmoid(d->logits[c])
                                             : d->logits[c] + 0.0f; /* -0 becomes +0 */
    if (score >= d->plan->score_threshold)
        push(d, (candidate){score, c, anchor});
}

static void select_candidates(decoding *d, uint32_t anchor) {
    read_anchor(d, anchor, true, d->logits);
    if (d->plan->info.activation == BG_SOFTMAX)
        softmax(d->logits, d->scores, d->plan->info.classes);
    uint32_t best = 1;
    for (uint32_t c = 1; c < d->plan->considered; c++) {
        if (d->plan->selection == BG_ALL_CLASSES)
            offer(d, anchor, c);
        if (d->logits[c] > d->logits[best] || isnan(d->logits[best]))
            best = c;
    }
    if (d->plan->selection == BG_BEST_CLASS)
        offer(d, anchor, best);
}

static bg_corners clipped(bg_corners box) {
    return (bg_corners){bg_clip_unit(box.ymin), bg_clip_unit(box.xmin), bg_clip_unit(box.ymax),
                        bg_clip_unit(box.xmax)};
}

/* The box as it enters NMS; false if it does not. */
static bool decode_box(const decoding *d, uint32_t anchor, bg_corners *box) {
    float offsets[4] = {0}, scaled[4];
    read_anchor(d, anchor, false, offsets);
    for (int k = 0; k < 4; k++) {
        if (isnan(offsets[k]))
            return false;
        scaled[k] = offsets[d->plan->offset_of[k]] * d->plan->variances[k];
    }
    bg_prior prior = d->plan->priors[anchor];
    float y = scaled[0] * prior.h + prior.y, x = scaled[1] * prior.w + prior.x;
    float h = bg_exp(fminf(scaled[2], BG_MAX_LOG_GROWTH)) * prior.h;
    float w = bg_exp(fminf(scaled[3], BG_MAX_LOG_GROWTH)) * prior.w;
    *box = (bg_corners){y - 0.5f * h, x - 0.5f * w, y + 0.5f * h, x + 0.5f * w};
    if (d->plan->clip == BG_CLIP_BEFORE_NMS)
        *box = clipped(*box);
    return box->ymax - box->ymin > 0 && box->xmax - box->xmin > 0;
}

static float intersection_over_union(bg_corners a, bg_corners b) {
    float h = BG_MIN(a.ymax, b.ymax) - BG_MAX(a.ymin, b.ymin);
    float w = BG_MIN(a.xmax, b.xmax) - BG_MAX(a.xmin, b.xmin);
    float shared = BG_MAX(h, 0.0f) * BG_MAX(w, 0.0f);
    float area_a = (a.ymax - a.ymin) * (a.xmax - a.xmin),
          area_b = (b.ymax - b.ymin) * (b.xmax - b.xmin);
    return shared / (area_a + area_b - shared);
}

static bool suppressed(const decoding *d, const bg_detections *out, bg_corners box,
                       uint32_t class_id) {
    for (uint32_t k = 0; k < out->count; k++)
        if ((d->plan->nms == BG_NMS_ANY_CLASS || out->classes[k] == (int32_t)class_id) &&
            intersection_over_union(box, d->kept[k]) > d->plan->iou_threshold)
            return true;
    return false;
}

static int32_t to_pixel(float corner, uint32_t side) {
    return (int32_t)floorf(corner * (float)side + 0.5f);
}

static void keep(decoding *d, bg_detections *out, candidate chosen, bg_corners box) {
    uint32_t k = out->count++, width = d->frame->image_width, height = d->frame->image_height;
    d->kept[k] = box;
    box = clipped(box);
    out->scores[k] = chosen.score;
    out->classes[k] = (int32_t)chosen.class_id;
    if (out->corners)
        out->corners[k] = box;
    if (out->boxes) {
        int32_t x = to_pixel(box.xmin, width), y = to_pixel(box.ymin, height);
        out->boxes[k] =
            (bg_box){x, y, to_pixel(box.xmax, width) - x, to_pixel(box.ymax, height) - y};
    }
}

static void decode(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out) {
    decoding d = {.plan = plan, .frame = input->frame, .logits = scratch};
    d.scores = d.logits + plan->info.classes;
    d.kept = (bg_corners *)(d.scores + plan->info.classes);
    d.heap = (candidate *)(d.kept + plan->info.top_k);
    for (uint32_t anchor = 0; anchor < plan->info.anchors; anchor++)
        select_candidates(&d, anchor);
    out->candidates = (uint32_t)d.waiting;
    out->count = 0;
    while (d.waiting > 0 && out->count < plan->info.top_k) {
        candidate next = pop(&d);
        bg_corners box;
        if (decode_box(&d, next.anchor, &box) && !suppressed(&d, out, box, next.class_id))
            keep(&d, out, next, box);
    }
}

const bg_kernel bg_kernel_reference = {"reference", prepare, decode, NULL};
