/* A rotated box, and the overlap of two. Every kernel does these very operations. */
#ifndef BOXGATE_KERNELS_EXTRAS_ROTATED_ROTATED_H
#define BOXGATE_KERNELS_EXTRAS_ROTATED_ROTATED_H

#include "kernels/extras/extras.h"

#include <float.h>

/* Past this many radians an angle counts as NaN. */
#define BG_MAX_ANGLE 4096.0f

/* In pixels of the model's input. */
struct bg_rotated {
    float cx, cy, w, h, angle, cos, sin;
};

/* The cosine or sine, to within 2e-7 up to BG_MAX_ANGLE. libm's differ between machines. */
BG_INLINE float bg_wave(float angle, bool is_cosine) {
    /* angle = n pi/2 + r, with pi/2 in parts that are short enough for exact products. */
    const float shifted = angle * 0.636619772f + BG_ROUNDER, n = shifted - BG_ROUNDER;
    const float r = ((angle - n * 1.5703125f) - n * 4.837512969970703125e-4f) - n * 7.549790e-8f;
    const float r2 = r * r;
    const float sine =
        r + r * r2 * (-1.0f / 6 + r2 * (1.0f / 120 + r2 * (-1.0f / 5040 + r2 * (1.0f / 362880))));
    const float cosine =
        1 + r2 * (-1.0f / 2 + r2 * (1.0f / 24 + r2 * (-1.0f / 720 + r2 * (1.0f / 40320))));

    const uint32_t quarter = bg_bits(shifted) + is_cosine, is_odd = -(quarter & 1);
    return bg_float(((bg_bits(cosine) & is_odd) | (bg_bits(sine) & ~is_odd)) ^ (quarter & 2) << 30);
}

BG_INLINE float bg_angle_of(float value, bool is_logit) {
    return is_logit ? (bg_sigmoid(value) - 0.25f) * 3.14159265f : value;
}

/* Where a box is before it is turned, in input pixels: its centre is (u, v) from its pivot. */
typedef struct {
    float pivot_x, pivot_y, u, v, w, h;
} bg_unturned;

/* Distances are measured along the turned sides, so such a box turns about its cell's centre. A
 * box that was decoded in the model turns about its own. */
BG_INLINE bg_unturned bg_unturned_of(const bg_plan *plan, const bg_anchored_box *box) {
    const float width = (float)plan->config.input_width, height = (float)plan->config.input_height;
    const bg_corners c = box->corners;
    const float x = 0.5f * (c.xmin + c.xmax), y = 0.5f * (c.ymin + c.ymax);
    const bg_prior pivot = plan->priors ? plan->priors[box->anchor] : (bg_prior){.y = y, .x = x};
    return (bg_unturned){pivot.x * width,           pivot.y * height,
                         (x - pivot.x) * width,     (y - pivot.y) * height,
                         (c.xmax - c.xmin) * width, (c.ymax - c.ymin) * height};
}

BG_INLINE bg_rotated bg_turned(bg_unturned box, float angle, float cos, float sin) {
    return (bg_rotated){box.pivot_x + (box.u * cos - box.v * sin),
                        box.pivot_y + (box.u * sin + box.v * cos),
                        box.w,
                        box.h,
                        angle,
                        cos,
                        sin};
}

/* A box that is not finite is dropped, and suppresses nothing. */
BG_INLINE bool bg_is_usable(const bg_rotated *box) {
    return fabsf(box->angle) <= BG_MAX_ANGLE &&
           fabsf(box->cx) + fabsf(box->cy) + box->w + box->h <= FLT_MAX;
}

/* ProbIoU is 1 - sqrt(1 - e^-d), so it reaches the threshold where e^-2d reaches this. */
BG_INLINE double bg_least_likeness(float iou_threshold) {
    const double root = iou_threshold * (2.0 - iou_threshold);
    return root * root;
}

/* Twelve times a box's share of A dy^2 + B dx^2 - 2C dx dy. */
BG_INLINE double bg_spread_across(const bg_rotated *box, double dx, double dy) {
    const double along = box->h * (dx * box->cos + dy * box->sin);
    const double across = box->w * (dy * box->cos - dx * box->sin);
    return along * along + across * across;
}

/* Whether the ProbIoU of two usable boxes reaches the threshold. This is the formula of
 * libboxgate(3), arranged to need no logarithm, and with D as a sum of squares so that nothing
 * cancels for a thin box. Doubles cannot overflow here. */
BG_INLINE bool bg_rotated_overlap(const bg_rotated *a, const bg_rotated *b, double least_likeness) {
    const double cos = (double)a->cos * b->cos + (double)a->sin * b->sin;
    const double sin = (double)a->sin * b->cos - (double)a->cos * b->sin;
    const double area_a = (double)a->w * a->h, area_b = (double)b->w * b->h;
    const double ww = (double)a->w * b->w, hh = (double)a->h * b->h;
    const double wh = (double)a->w * b->h, hw = (double)a->h * b->w;
    const double determinant = area_a * area_a + area_b * area_b + (ww * ww + hh * hh) * sin * sin +
                               (wh * wh + hw * hw) * cos * cos; /* 144 D */

    const double dx = (double)a->cx - b->cx, dy = (double)a->cy - b->cy;
    const double apart = 6 * (bg_spread_across(a, dx, dy) + bg_spread_across(b, dx, dy));
    const float nearness = bg_exp_bounded((float)-BG_MIN(apart / determinant, 100));
    return 4 * area_a * area_b * nearness >= least_likeness * determinant;
}

/* A candidate that later ones must meet. */
struct bg_rival {
    bg_rotated box;
    int32_t group;
    uint32_t older; /* 1 + the index of the one before it in its slot; or 0 */
};

/* The slots of the grid in which the fast path keeps rivals; a power of two. */
uint32_t bg_rival_slots(const bg_plan *plan);

/* The fast path's meet_rivals(). */
bool bg_meet_rivals_nearby(bg_extras_work *work, const bg_rotated *box, int32_t group);

/* Refuses a frame whose transform would turn a rectangle into another shape. */
bg_status bg_rotated_check(const bg_extras_work *work, bg_error *error);

/* Sets the detections' rotated boxes, and makes their upright ones enclose those. */
void bg_rotated_write(const bg_extras_work *work, bg_detections *out);

#endif
