/* Pairing found boxes with right ones. */
#include "check/match.h"
#include "tests/unit.h"

#include <math.h>

typedef struct {
    int32_t x;
    float score;
} spot;

static bg_detections *boxes_at(const spot *spots, guint count) {
    bg_detections *boxes = detections_new(count);
    for (; boxes->count < count; boxes->count++) {
        boxes->boxes[boxes->count] = (bg_box){spots[boxes->count].x, 0, 10, 10};
        boxes->scores[boxes->count] = spots[boxes->count].score;
    }
    return boxes;
}

#define BOXES(...) boxes_at((spot[]){__VA_ARGS__}, sizeof((spot[]){__VA_ARGS__}) / sizeof(spot))

static const match_rules usual = {.score = 1e-4, .pixels = 1, .top_k = 100};

/* Takes over both lists. */
static void expect_left(bg_detections *found, bg_detections *right, match_rules rules,
                        guint missing, guint extra) {
    g_auto(mismatch) left = mismatch_of(found, right, &rules);
    assert_int_equal(left.missing->len, missing);
    assert_int_equal(left.extra->len, extra);
    assert_int_equal(mismatch_is_empty(&left), missing + extra == 0);
    detections_free(found);
    detections_free(right);
}

static void tolerances_hold_at_their_edges(G_GNUC_UNUSED void **state) {
    expect_left(BOXES({1, 0.50009f}), BOXES({0, 0.5f}), usual, 0, 0);
    expect_left(BOXES({2, 0.5f}), BOXES({0, 0.5f}), usual, 1, 1);
    expect_left(BOXES({0, 0.50011f}), BOXES({0, 0.5f}), usual, 1, 1);
    expect_left(BOXES({0, NAN}), BOXES({0, 0.5f}), usual, 1, 1);
    expect_left(BOXES({G_MAXINT32, 0.5f}), BOXES({G_MININT32, 0.5f}), usual, 1, 1);

    /* One pixel over and one wider puts the far corner two pixels out. */
    bg_detections *wider = BOXES({1, 0.5f});
    wider->boxes[0].w++;
    expect_left(wider, BOXES({0, 0.5f}), usual, 1, 1);
}

static void a_box_is_paired_only_once(G_GNUC_UNUSED void **state) {
    expect_left(BOXES({0, 0.5f}, {0, 0.5f}), BOXES({0, 0.5f}, {50, 0.5f}), usual, 1, 1);
    expect_left(BOXES({0, 0.5f}), BOXES({0, 0.5f}, {0, 0.5f}), usual, 1, 0);
}

static void an_early_pair_gives_way_to_a_later_one(G_GNUC_UNUSED void **state) {
    expect_left(BOXES({1, 0.5f}, {3, 0.5f}), BOXES({2, 0.50001f}, {0, 0.5f}), usual, 0, 0);
}

static void only_a_tie_at_the_cut_may_stand_in(G_GNUC_UNUSED void **state) {
    match_rules two = usual;
    two.top_k = 2;
#define RIGHT BOXES({0, 0.9f}, {20, 0.5f}, {40, 0.5f}, {60, 0.4f})
    expect_left(BOXES({0, 0.9f}, {40, 0.5f}), RIGHT, two, 0, 0);
    expect_left(BOXES({0, 0.9f}, {60, 0.4f}), RIGHT, two, 1, 1);
    expect_left(BOXES({20, 0.5f}, {40, 0.5f}), RIGHT, two, 1, 1);
    expect_left(BOXES({0, 0.9f}), RIGHT, two, 1, 0);
#undef RIGHT
}

static void only_the_reference_asks_for_an_order(G_GNUC_UNUSED void **state) {
    g_autoptr(bg_detections) found = BOXES({20, 0.5f}, {0, 0.9f});
    g_autoptr(bg_detections) right = BOXES({0, 0.9f}, {20, 0.5f});
    match_rules rules = usual;
    assert_true(boxes_match(found, right, &rules));
    rules.of_reference = TRUE;
    assert_false(boxes_match(found, right, &rules));
}

/* Crowded and tied, so that most boxes are near several others. */
static void any_order_and_jitter_match_until_a_box_is_lost(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 200; round++) {
        spot right[60], found[60];
        const gint32 count = g_rand_int_range(random, 1, G_N_ELEMENTS(right));
        for (gint32 i = 0; i < count; i++) {
            right[i] =
                (spot){g_rand_int_range(random, 0, 20), g_rand_boolean(random) ? 0.5f : 0.6f};
            const gint32 place = g_rand_int_range(random, 0, i + 1);
            found[i] = place < i ? found[place] : right[i];
            found[place] = (spot){right[i].x + g_rand_int_range(random, -1, 2), right[i].score};
        }
        expect_left(boxes_at(found, count), boxes_at(right, count), usual, 0, 0);
        expect_left(boxes_at(found, count - 1), boxes_at(right, count), usual, 1, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tolerances_hold_at_their_edges),
        cmocka_unit_test(a_box_is_paired_only_once),
        cmocka_unit_test(an_early_pair_gives_way_to_a_later_one),
        cmocka_unit_test(only_a_tie_at_the_cut_may_stand_in),
        cmocka_unit_test(only_the_reference_asks_for_an_order),
        cmocka_unit_test(any_order_and_jitter_match_until_a_box_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
