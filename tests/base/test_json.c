/* Numbers of any size pass through, and what is not JSON is still refused. */
#include "base/json.h"
#include "tests/unit.h"

static json_t *parse(const char *text) {
    return json_parse(text, strlen(text), NULL);
}

static void assert_round_trip(const char *text) {
    g_autoptr(json_t) document = parse(text);
    assert_non_null(document);

    g_autoptr(json_t) copy = json_deep_copy(document);
    g_autofree char *written = json_format(copy, JSON_COMPACT);
    assert_string_equal(written, text);
}

static void wide_numbers_pass_through_digit_for_digit(G_GNUC_UNUSED void **state) {
    assert_round_trip("[9223372036854775807,9223372036854775808,18446744073709551615]");
    assert_round_trip("[-9223372036854775808,-9223372036854775809]");
    assert_round_trip("{\"a\":{\"b\":[1e999,-1.50E+999,1e-999]},\"c\":1}");

    g_autofree char *digits = g_strnfill(100000, '7');
    g_autofree char *text = g_strdup_printf("[%s]", digits);
    assert_round_trip(text);
}

static void random_hashes_pass_through(G_GNUC_UNUSED void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200; i++) {
        guint64 high = g_rand_int(random);
        g_autofree char *text = g_strdup_printf("{\"run_id_hash\":%" G_GUINT64_FORMAT "}",
                                                high << 32 | g_rand_int(random));
        assert_round_trip(text);
    }
}

static void digits_in_strings_stay_text(G_GNUC_UNUSED void **state) {
    assert_round_trip("[\"18446744073709551615\",\"\\\"1e999\",\"\\\\\",1e999]");
    assert_round_trip("[\"\\\"\\u0000number:1\",\"\\u0000number:}\"]");
}

static void what_is_not_json_is_refused(G_GNUC_UNUSED void **state) {
    static const char *const cases[] = {"[018446744073709551615]",
                                        "[18446744073709551615-]",
                                        "[1.e999]",
                                        "[+1e999]",
                                        "{1e999:1}",
                                        "[1e999",
                                        "[1e999 1]",
                                        "[\"\\",
                                        "{\"a\":1e999,\"a\":1}",
                                        ""};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_null(parse(cases[i]));
}

static void a_wide_number_has_a_size_and_is_not_text(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) document = parse("{\"big\":18446744073709551616,\"huge\":1e999,\"s\":\"1\"}");
    double number;

    assert_true(json_number_at(document, "big") == 0x1p64);
    assert_false(json_to_double(json_at(document, "huge"), &number));
    assert_false(json_to_double(json_at(document, "s"), &number));
    assert_false(json_is_text(json_at(document, "big")));
    assert_string_equal(json_text_at(document, "big"), "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_numbers_pass_through_digit_for_digit),
        cmocka_unit_test(random_hashes_pass_through),
        cmocka_unit_test(digits_in_strings_stay_text),
        cmocka_unit_test(what_is_not_json_is_refused),
        cmocka_unit_test(a_wide_number_has_a_size_and_is_not_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
