/* Step detection, on written histories and on seeded random ones. */
#include "analysis/steps.h"

#include "tests/unit.h"

#include <math.h>

enum { WEEKS = 12, HISTORIES = 5000, SEED = 1 };

#define STEPS_OF(...)                                                                              \
    steps_find((const double[]){__VA_ARGS__}, G_N_ELEMENTS(((const double[]){__VA_ARGS__})))

static void assert_step(const GArray *steps, guint which, gsize index, double percent) {
    assert_true(which < steps->len);
    const step *found = &g_array_index(steps, step, which);
    assert_int_equal(found->index, index);
    assert_float_equal(step_percent(found), percent, 1.5);
}

static void a_sharp_step_is_placed_exactly(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) steps = STEPS_OF(40, 40, 41, 40, 41, 41, 41, 54, 53, 54, 53, 54);
    assert_int_equal(steps->len, 1);
    assert_step(steps, 0, 7, 32);
    assert_true(g_array_index(steps, step, 0).confirmed);
}

static void a_mended_regression_is_two_steps(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) steps = STEPS_OF(40, 41, 40, 40, 50, 51, 50, 40, 41, 40, 41, 40);
    assert_int_equal(steps->len, 2);
    assert_step(steps, 0, 4, 25);
    assert_step(steps, 1, 7, -20);
    assert_true(g_array_index(steps, step, 0).is_undone);

    g_autoptr(GArray) partly = STEPS_OF(40, 41, 40, 40, 80, 81, 80, 70, 71, 70, 71, 70);
    g_autoptr(GArray) by_luck = STEPS_OF(40, 41, 40, 40, 80, 81, 80, 81, 80, 40);
    assert_true(partly->len == 2 && !g_array_index(partly, step, 0).is_undone);
    assert_true(by_luck->len == 2 && !g_array_index(by_luck, step, 0).is_undone);
}

static void outliers_are_no_steps_and_hide_none(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) flat = STEPS_OF(90, 41, 40, 40, 400, 41, 40, 80, 85, 40, 41, 40);
    assert_int_equal(flat->len, 0);

    g_autoptr(GArray) steps = STEPS_OF(40, 41, 400, 40, 41, 40, 44, 45, 44, 44, 45, 44);
    assert_int_equal(steps->len, 1);
    assert_step(steps, 0, 6, 10);
}

static void a_step_in_the_latest_run_waits_for_the_next(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) first = STEPS_OF(40, 41, 40, 40, 41, 52);
    assert_int_equal(first->len, 1);
    assert_step(first, 0, 5, 29);
    assert_false(g_array_index(first, step, 0).confirmed);

    g_autoptr(GArray) stayed = STEPS_OF(40, 41, 40, 40, 41, 52, 53);
    assert_step(stayed, 0, 5, 30);
    assert_true(g_array_index(stayed, step, 0).confirmed);

    g_autoptr(GArray) passed = STEPS_OF(40, 41, 40, 40, 41, 52, 40);
    assert_int_equal(passed->len, 0);
}

static void assert_high_runs(GArray *taken, gsize index, gsize at_level, gsize since) {
    g_autoptr(GArray) steps = taken;
    assert_int_equal(steps->len, 1);
    assert_step(steps, 0, index, 200);

    const step *found = &g_array_index(steps, step, 0);
    assert_false(found->confirmed);
    assert_int_equal(found->runs_at_level, at_level);
    assert_int_equal(found->runs_since, since);
}

static void runs_far_above_the_rest_are_always_shown(G_GNUC_UNUSED void **state) {
    assert_high_runs(STEPS_OF(1, 3), 1, 1, 1);
    assert_high_runs(STEPS_OF(1, 1, 3), 2, 1, 1);
    assert_high_runs(STEPS_OF(1, 3, 3), 1, 2, 2);
    assert_high_runs(STEPS_OF(1, 1, 1, 1, 1, 1, 3, 1, 3), 6, 2, 3);
    assert_high_runs(STEPS_OF(1, 1, 1, 1, 1, 1, 3, 1, 3, 1), 6, 2, 4);
    assert_high_runs(STEPS_OF(1, 1, 1, 1, 1, 1, 3, 1, 3, 1, 3), 6, 3, 5);
    assert_high_runs(STEPS_OF(1, 1, 1, 1, 1, 1, 3, 1, 3, 1, 3, 1), 6, 3, 6);
}

static void short_constant_and_wild_histories_have_no_steps(G_GNUC_UNUSED void **state) {
    g_autoptr(GArray) none = steps_find(NULL, 0);
    g_autoptr(GArray) few = STEPS_OF(40, 40, 50);
    g_autoptr(GArray) constant = STEPS_OF(7, 7, 7, 7, 7, 7, 7, 7);
    g_autoptr(GArray) tiny = STEPS_OF(100, 100, 100, 100, 101, 101, 101, 101);
    g_autoptr(GArray) wild = STEPS_OF(1e-9, 1e9, 1e-3, 1e6, 1, 1e-9);
    assert_int_equal(none->len + few->len + constant->len + tiny->len + wild->len, 0);
}

/* Normal noise around 40, which is 5% higher from `step_at` on. */
static GArray *steps_of_random(GRand *random, gsize count, double spread, gsize step_at) {
    g_autofree double *values = g_new(double, count);
    for (gsize i = 0; i < count; i++) {
        double radius = sqrt(-2 * log(1 - g_rand_double(random)));
        double normal = radius * cos(2 * G_PI * g_rand_double(random));
        values[i] = (i < step_at ? 40 : 42) * exp(spread * normal);
    }
    return steps_find(values, count);
}

/* The next two also print the figures of docs/commands.md. */
static double percent_with_alarm(int histories, gsize count, double spread) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int alarms = 0;
    for (int i = 0; i < histories; i++) {
        g_autoptr(GArray) steps = steps_of_random(random, count, spread, count);
        alarms += steps->len > 0;
    }

    double percent = 100.0 * alarms / histories;
    print_message("%zu flat runs, %g%% spread: a step in %.1f%%\n", count, 100 * spread, percent);
    return percent;
}

static double percent_placed(gsize step_at) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int placed = 0;
    for (int i = 0; i < HISTORIES; i++) {
        g_autoptr(GArray) steps = steps_of_random(random, WEEKS, 0.015, step_at);
        gboolean near = FALSE;
        for (guint s = 0; s < steps->len; s++) {
            gsize index = g_array_index(steps, step, s).index;
            near |= index + 1 >= step_at && index <= step_at + 1;
        }
        placed += near;
    }

    double percent = 100.0 * placed / HISTORIES;
    print_message("a step after %zu runs: placed in %.1f%%\n", step_at, percent);
    return percent;
}

static void flat_histories_seldom_raise_an_alarm(G_GNUC_UNUSED void **state) {
    assert_true(percent_with_alarm(HISTORIES, WEEKS, 0.015) <= 2);
    assert_true(percent_with_alarm(HISTORIES, WEEKS, 0.025) <= 11);
    assert_true(percent_with_alarm(HISTORIES, WEEKS, 0.05) <= 4);
    assert_true(percent_with_alarm(HISTORIES, WEEKS, 0.15) <= 2);
    assert_true(percent_with_alarm(100, 300, 0.015) <= 2);
}

static void a_small_step_is_placed_within_one_run(G_GNUC_UNUSED void **state) {
    for (gsize step_at = 4; step_at <= WEEKS - 4; step_at += 2)
        assert_true(percent_placed(step_at) >= 95);
    assert_true(percent_placed(WEEKS - 3) >= 90);
    assert_true(percent_placed(WEEKS - 2) >= 75);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sharp_step_is_placed_exactly),
        cmocka_unit_test(a_mended_regression_is_two_steps),
        cmocka_unit_test(outliers_are_no_steps_and_hide_none),
        cmocka_unit_test(a_step_in_the_latest_run_waits_for_the_next),
        cmocka_unit_test(runs_far_above_the_rest_are_always_shown),
        cmocka_unit_test(short_constant_and_wild_histories_have_no_steps),
        cmocka_unit_test(flat_histories_seldom_raise_an_alarm),
        cmocka_unit_test(a_small_step_is_placed_within_one_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
