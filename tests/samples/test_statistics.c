#include "samples/statistics.h"
#include "samples/windows.h"
#include "tests/unit.h"

#include <math.h>
#include <unistd.h>

static void any_values_are_sorted(G_GNUC_UNUSED void **state) {
    const double values[] = {3, -1e-300, 1e300, 0, -2, 1.0000000000000002, 1, -1e300, 1e-310};
    const double sorted[] = {-1e300, -2, -1e-300, 0, 1e-310, 1, 1.0000000000000002, 3, 1e300};
    g_auto(distribution) found = distribution_of(values, G_N_ELEMENTS(values));
    assert_memory_equal(found.sorted, sorted, sizeof sorted);
}

static void percentiles_interpolate(G_GNUC_UNUSED void **state) {
    double values[1000];
    for (int i = 0; i < 1000; i++)
        values[i] = 1000 - i;
    assert_true(fabs(percentile_of(values, 1000, 0.99) - 990.01) < 1e-9);
    assert_true(percentile_of(values, 1, 0.99) == 1000);
    for (int i = 0; i < 1000; i++)
        values[i] = i % 100 ? 0.6 : 20;
    assert_true(fabs(percentile_of(values, 1000, 0.99) - 0.794) < 1e-9);
}

static void confidence_is_binomial(G_GNUC_UNUSED void **state) {
    assert_int_equal(p99_confidence(2, 1000), PROOF_PASS);
    assert_int_equal(p99_confidence(3, 1000), PROOF_NEITHER);
    assert_int_equal(p99_confidence(18, 1000), PROOF_NEITHER);
    assert_int_equal(p99_confidence(19, 1000), PROOF_FAIL);
    assert_int_equal(p99_confidence(0, 100), PROOF_NEITHER);
    assert_int_equal(p99_confidence(10300, 1000000), PROOF_FAIL);
}

/* A frame every 10 ms whose stage takes `first_ns`, and `later_ns` from frame `change` on. */
static samples *soak(gint64 first_ns, gint64 later_ns, gint64 change) {
    samples *rows = samples_new(1000);
    g_ptr_array_add(rows->inputs, g_strdup("=a,\"b\"\n"));
    for (gint64 i = 0; i < 1000; i++) {
        gint64 due = i * 10000000, begin = due + (i % 250 ? 0 : 3000000),
               end = begin + (i < change ? first_ns : later_ns) + i * 7919 % 500;
        rows->rows[rows->count++] = (sample){i, due, begin, begin, end, end, .cpu = -1};
    }
    return rows;
}

static void drift_and_late_starts_are_found(G_GNUC_UNUSED void **state) {
    g_autoptr(samples) steady = soak(10000, 10000, 0), throttled = soak(10000, 13000, 800);
    g_autoptr(json_t) flat = windows_summary(steady, NULL),
                      stepped = windows_summary(throttled, NULL),
                      pacing = pacing_summary(steady, 100);
    assert_true(json_is_false(json_at(flat, "drifting")) &&
                json_is_true(json_at(stepped, "drifting")));
    assert_in_range(json_number_at(stepped, "drift_percent"), 28, 30);
    assert_int_equal(json_number_at(pacing, "late_starts"), 4);
}

static void samples_come_back_as_they_were_written(G_GNUC_UNUSED void **state) {
    g_autoptr(samples) rows = soak(1, 2, 5);
    g_autofree char *path = NULL, *text = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(samples_write(rows, path, NULL) && g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(samples) back = samples_read(path, NULL);
    unlink(path);
    assert_contains(text ? text : "", "\n0,0,\"'=a,\"\"b\"\"\n\",0,3000000,");
    assert_string_equal(back->inputs->pdata[0], rows->inputs->pdata[0]);
    assert_true(back->count == 1000 &&
                back->rows[999].stage_end_ns == rows->rows[999].stage_end_ns &&
                back->rows[999].cpu == -1);
}

#define HEADER                                                                                     \
    "frame_id,stream,input,release_ns,stage_begin_ns,backend_begin_ns,backend_end_ns,stage_end_"   \
    "ns,candidates,boxes,cpu,preemptions,page_faults"

static void ordinary_files_are_read_and_damaged_ones_are_refused(G_GNUC_UNUSED void **state) {
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf" HEADER "\r\n\"7\",0,a,1,2,3,4,5,0,0,0,0,0\r\n\r\n", NULL},
        {HEADER "\n7,0,a,1,2,3,4,5,0,0,0,0,0", NULL},
        {"", "header"},
        {HEADER "\n", "no rows"},
        {HEADER "\n7,0,a,1,2,3,4,5,0,0,0,0\n", "line 2: page_faults"},
        {HEADER "\n7,0,a,1,2,3,4,5E+2,0,0,0,0,0\n", "line 2: stage_end_ns"},
        {HEADER "\n7,0,a,1,2,3,4,99999999999999999999,0,0,0,0,0\n", "stage_end_ns"},
        {HEADER "\n7,0,a,1,2,4,3,5,0,0,0,0,0\n", "backend_end_ns is earlier"},
        {HEADER "\n7,0,a,1,2,3,4,5,0,0,0,0,0\n7,0,a,1,2,3,4,5,0,0,0,0,0\n",
         "frame 7 is there twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GBytes) file = g_bytes_new(cases[i][0], strlen(cases[i][0]));
        g_autoptr(samples) rows = samples_parse(file, &error);
        if (cases[i][1])
            assert_contains(error ? error->message : "", cases[i][1]);
        else
            assert_true(rows && rows->count == 1 && rows->rows[0].frame_id == 7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_values_are_sorted),
        cmocka_unit_test(percentiles_interpolate),
        cmocka_unit_test(confidence_is_binomial),
        cmocka_unit_test(drift_and_late_starts_are_found),
        cmocka_unit_test(samples_come_back_as_they_were_written),
        cmocka_unit_test(ordinary_files_are_read_and_damaged_ones_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
