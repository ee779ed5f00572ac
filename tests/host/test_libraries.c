#include "host/libraries.h"

#include "base/files.h"
#include "host/machine.h"
#include "tests/unit.h"

#define LINKED "tests/host/linked/"

static void those_beside_come_before_what_needs_them(G_GNUC_UNUSED void **state) {
    g_autofree char *top = file_installed(LINKED "top.so");
    g_auto(GStrv) found = libraries_beside(top);
    assert_int_equal(g_strv_length(found), 2);
    assert_true(g_str_has_suffix(found[0], LINKED "lib/libbottom.so"));
    assert_true(g_str_has_suffix(found[1], LINKED "lib/libmiddle.so"));
}

static void the_loader_names_those_and_the_systems(G_GNUC_UNUSED void **state) {
    g_autoptr(json_t) facts = host_facts();
    if (json_is_true(json_at(facts, "emulated")))
        skip();

    g_autofree char *top = file_installed(LINKED "top.so");
    g_auto(GStrv) found = libraries_loaded(top, NULL);
    g_autofree char *all = g_strjoinv(" ", found);
    assert_contains(all, LINKED "lib/libmiddle.so");
    assert_contains(all, LINKED "lib/libbottom.so");
    assert_contains(all, "/libc.so.6");
}

static void other_files_have_none(G_GNUC_UNUSED void **state) {
    for (const char *const *path = (const char *[]){"/etc/passwd", "/", "absent", NULL}; *path;
         path++) {
        g_auto(GStrv) loaded = libraries_loaded(*path, NULL), beside = libraries_beside(*path);
        assert_null(*loaded);
        assert_null(*beside);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(those_beside_come_before_what_needs_them),
                                       cmocka_unit_test(the_loader_names_those_and_the_systems),
                                       cmocka_unit_test(other_files_have_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
