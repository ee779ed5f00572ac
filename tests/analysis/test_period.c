#include "analysis/period.h"

#include "../unit.h"

enum { FRAMES = 1000 };

/* Every `period`th frame unless that is 0, but for a share that is missed; and a share of the rest.
 */
static guint period_found(GRand *random, gsize period, double missed, double stray) {
    gsize slow[FRAMES], count = 0;
    for (gsize frame = 0; frame < FRAMES; frame++) {
        const gboolean is_due = period > 0 && frame % period == period - 1;
        if (g_rand_double(random) < (is_due ? 1 - missed : stray))
            slow[count++] = frame;
    }
    return period_of(slow, count, FRAMES);
}

static void a_period_shows_through_a_little_noise(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize period = 2; period <= FRAMES / 4; period++)
        assert_int_equal(period_found(random, period, 0, 0), period);
    for (int i = 0; i < 100; i++)
        assert_int_equal(period_found(random, 40, 0.03, 0.001), 40);
}

static void chance_has_no_period(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    static const double shares[] = {0, 0.002, 0.005, 0.025, 0.3, 0.5, 0.9, 1};
    for (size_t share = 0; share < G_N_ELEMENTS(shares); share++)
        for (int i = 0; i < 200; i++)
            assert_int_equal(period_found(random, 0, 0, shares[share]), 0);
}

static void a_short_spell_has_none(G_GNUC_UNUSED void **state) {
    assert_int_equal(period_of((gsize[]){10, 12, 14, 16, 18}, 5, FRAMES), 0);
    assert_int_equal(period_of((gsize[]){300, 600, 900}, 3, FRAMES), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_period_shows_through_a_little_noise),
                                       cmocka_unit_test(chance_has_no_period),
                                       cmocka_unit_test(a_short_spell_has_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
