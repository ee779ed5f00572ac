/* The arithmetic of rotated boxes, against libm and the textbook's formula. */
#include "kernels/extras/rotated/rotated.h"
#include "tests/unit.h"

#include <stdlib.h>

static void sine_and_cosine_are_accurate_up_to_the_largest_angle(void **unused) {
    (void)unused;
    for (uint32_t bits = bg_bits(1e-6f); bits <= bg_bits(BG_MAX_ANGLE); bits += 997) {
        const float angle = bits % 2 ? bg_float(bits) : -bg_float(bits);
        assert_true(fabs(bg_wave(angle, true) - cos((double)angle)) < 2e-7);
        assert_true(fabs(bg_wave(angle, false) - sin((double)angle)) < 2e-7);
    }
}

static float between(double low, double high) {
    return (float)(low + (high - low) * drand48());
}

static bg_rotated random_box(void) {
    const float angle = between(-4, 4);
    return (bg_rotated){between(0, 20),       between(0, 20), expf(between(0, 5)),
                        expf(between(2, 4)),  angle,          bg_wave(angle, true),
                        bg_wave(angle, false)};
}

typedef struct {
    double a, b, c;
} covariance;

static covariance covariance_of(bg_rotated box) {
    const double w = pow(box.w, 2) / 12, h = pow(box.h, 2) / 12, angle = box.angle;
    const double c = cos(angle), s = sin(angle);
    return (covariance){w * c * c + h * s * s, w * s * s + h * c * c, (w - h) * c * s};
}

static double prob_iou(bg_rotated one, bg_rotated other) {
    const covariance p = covariance_of(one), q = covariance_of(other);
    const double a = p.a + q.a, b = p.b + q.b, c = p.c + q.c, determinant = a * b - c * c;
    const double dx = one.cx - other.cx, dy = one.cy - other.cy;
    const double d =
        (a * dy * dy + b * dx * dx - 2 * c * dx * dy) / (4 * determinant) +
        log(determinant / (4 * sqrt((p.a * p.b - p.c * p.c) * (q.a * q.b - q.c * q.c)))) / 2;
    return 1 - sqrt(1 - exp(-d));
}

static void two_boxes_overlap_up_to_their_prob_iou(void **unused) {
    (void)unused;
    srand48(1);
    for (int i = 0; i < 20000; i++) {
        const bg_rotated one = random_box(), other = random_box();
        const float iou = (float)prob_iou(one, other);
        assert_true(bg_rotated_overlap(&one, &other, bg_least_likeness(fmaxf(iou - 1e-5f, 0))));
        assert_false(bg_rotated_overlap(&one, &other, bg_least_likeness(iou + 1e-5f)));
    }
}

/* Whatever the threshold, a rival that only just reaches it is within the search. */
static void the_grid_finds_the_farthest_rivals(void **unused) {
    (void)unused;
    static bg_plan plan = {.config = {.input_width = 640, .input_height = 640},
                           .extras.slots = 2048};
    enum { RIVALS = 2048 };
    static bg_rival rivals[RIVALS];
    srand48(2);
    for (int i = 0; i < 20000; i++) {
        bg_rotated box = random_box();
        box.cx = between(-50, 700);
        box.cy = between(-50, 700);
        bg_rotated rival = box;
        rival.w *= expf(between(-1, 3));
        rival.cx += rival.w * between(-1, 1) * box.cos;
        rival.cy += rival.w * between(-1, 1) * box.sin;
        plan.config.iou_threshold = fmaxf((float)prob_iou(box, rival) - 1e-5f, 0);

        bg_extras_work work = {.plan = &plan, .rivals = rivals, .newest = (uint32_t[2048]){0}};
        assert_false(bg_meet_rivals_nearby(&work, &rival, 3));
        /* With so many of another class, the search goes by cells. */
        while (i % 2 && work.rival_count < RIVALS - 1)
            work.rivals[work.rival_count++].group = 4;
        assert_true(bg_meet_rivals_nearby(&work, &box, 3));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sine_and_cosine_are_accurate_up_to_the_largest_angle),
        cmocka_unit_test(two_boxes_overlap_up_to_their_prob_iou),
        cmocka_unit_test(the_grid_finds_the_farthest_rivals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
