/* Rotated NMS in time that grows with the candidates, and not with their pairs.
 *
 * Every candidate is filed under the cell of a grid that holds its centre. One that is suppressed
 * nearly always has a rival in its own cell, so that comes first. The others search outwards, and
 * only as far as a rival of any size and shape could be. */
#include "kernels/extras/rotated/rotated.h"

enum {
    CELL_SIDE = 16,      /* in input pixels */
    GROUP_STRIDE = 1237, /* in slots; odd, so that groups differ in any number of slots */
};

uint32_t bg_rival_slots(const bg_plan *plan) {
    uint32_t slots = 64;
    while (slots < plan->info.anchors / 4)
        slots *= 2;
    return slots;
}

typedef struct {
    const bg_rival *rivals;
    const bg_rotated *box;
    int32_t group;
    double least_likeness;
    float reach_x, reach_y;
} search;

/* Say that on one axis the box has a variance of a, and its rival has r times that. Then
 *   d >= dx^2 / (4a(1 + r)) + ln((1 + r) / 4) / 4,
 * and whatever r is, e^-2d reaches the least likeness L only if dx^2 <= 4a / (e L^2). The factor
 * here is sqrt(4 / 12e), and a hundredth more for rounding. */
static float reach_of(double along, double across, double least_likeness) {
    return (float)(0.354 * sqrt(along * along + across * across) / least_likeness);
}

BG_INLINE bool is_suppressed_by(const search *s, const bg_rival *rival) {
    return (rival->group == s->group) & !(fabsf(rival->box.cx - s->box->cx) > s->reach_x) &
               !(fabsf(rival->box.cy - s->box->cy) > s->reach_y) &&
           bg_rotated_overlap(s->box, &rival->box, s->least_likeness);
}

BG_INLINE bool is_suppressed_from(const search *s, uint32_t newest) {
    for (uint32_t number = newest; number > 0; number = s->rivals[number - 1].older)
        if (is_suppressed_by(s, &s->rivals[number - 1]))
            return true;
    return false;
}

/* The outermost cells also hold all that lies beyond them. */
static int32_t cell_of(float place, uint32_t side) {
    return (int32_t)BG_MIN(BG_MAX(place, 0), (float)side) / CELL_SIDE;
}

BG_INLINE uint32_t *slot_of(const bg_extras_work *work, int32_t group, int32_t y, int32_t x) {
    const uint32_t columns = work->plan->config.input_width / CELL_SIDE + 1;
    const uint32_t number = (uint32_t)group * GROUP_STRIDE + (uint32_t)y * columns + (uint32_t)x;
    return &work->newest[number & (work->plan->extras.slots - 1)];
}

static bool is_suppressed_by_any(const bg_extras_work *work, const search *s) {
    for (uint32_t i = 0; i < work->rival_count; i++)
        if (is_suppressed_by(s, &s->rivals[i]))
            return true;
    return false;
}

/* The box's own row of cells comes first, then the two beside it, and so on. */
static bool is_suppressed_nearby(const bg_extras_work *work, const search *s, const uint32_t *own) {
    const uint32_t width = work->plan->config.input_width, height = work->plan->config.input_height;
    const int32_t left = cell_of(s->box->cx - s->reach_x, width);
    const int32_t right = cell_of(s->box->cx + s->reach_x, width);
    const int32_t top = cell_of(s->box->cy - s->reach_y, height);
    const int32_t bottom = cell_of(s->box->cy + s->reach_y, height);

    /* After more cells than there are rivals or slots, it is quicker to meet all. */
    int64_t cells_left = BG_MIN(work->rival_count, work->plan->extras.slots);
    for (int32_t y = cell_of(s->box->cy, height), step = 1, rows = bottom + 1 - top; rows > 0;
         step++) {
        if (y >= top && y <= bottom) {
            rows--;
            cells_left -= right + 1 - left;
            if (cells_left < 0)
                return is_suppressed_by_any(work, s);

            for (int32_t x = left; x <= right; x++) {
                const uint32_t *slot = slot_of(work, s->group, y, x);
                if (slot != own && is_suppressed_from(s, *slot))
                    return true;
            }
        }
        y += step % 2 ? step : -step;
    }
    return false;
}

bool bg_meet_rivals_nearby(bg_extras_work *work, const bg_rotated *box, int32_t group) {
    const bg_config *config = &work->plan->config;
    search s = {work->rivals, box,     group, bg_least_likeness(config->iou_threshold),
                INFINITY,     INFINITY};
    uint32_t *own = slot_of(work, group, cell_of(box->cy, config->input_height),
                            cell_of(box->cx, config->input_width));

    bool suppressed = is_suppressed_from(&s, *own);
    if (!suppressed) {
        if (s.least_likeness > 0) {
            s.reach_x =
                reach_of((double)box->w * box->cos, (double)box->h * box->sin, s.least_likeness);
            s.reach_y =
                reach_of((double)box->w * box->sin, (double)box->h * box->cos, s.least_likeness);
        }
        suppressed = is_suppressed_nearby(work, &s, own);
    }

    work->rivals[work->rival_count++] = (bg_rival){*box, group, *own};
    *own = work->rival_count;
    return suppressed;
}
