#include "tests/host/fake_sysfs.h"

#include "base/files.h"

int sysfs_set_up(G_GNUC_UNUSED void **state) {
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    return !g_setenv("BOXGATE_SYSFS", root, TRUE);
}

int sysfs_tear_down(G_GNUC_UNUSED void **state) {
    file_remove_tree(g_getenv("BOXGATE_SYSFS"));
    return 0;
}

void sysfs_put(const char *relative, const char *text) {
    g_autofree char *path = g_build_filename(g_getenv("BOXGATE_SYSFS"), relative, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    assert_true(file_make_folder(folder, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
}
