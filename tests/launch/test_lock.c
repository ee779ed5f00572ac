/* The measurement lock on machines unlike this one. */
#include "base/files.h"
#include "launch/lock.h"
#include "tests/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

static gboolean server_has_locks;

/* Takes the place of the C library's, and behaves as flock(2) says that NFS does. */
int flock(int fd, G_GNUC_UNUSED int operation) {
    gboolean writable = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    errno = writable ? ENOLCK : EBADF;
    return writable && server_has_locks ? 0 : -1;
}

static void a_failed_lock_fails_again_and_nfs_can_lock(G_GNUC_UNUSED void **state) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    g_setenv("BOXGATE_LOCK_FILE", path, TRUE);

    assert_false(measurement_lock(NULL));
    assert_false(measurement_lock(NULL));

    server_has_locks = TRUE;
    assert_true(measurement_lock(NULL));
    file_remove_tree(folder);
}

static void a_missing_or_private_folder_is_passed_over(G_GNUC_UNUSED void **state) {
    g_autofree char *first = g_dir_make_tmp(NULL, NULL);
    g_autofree char *second = g_dir_make_tmp(NULL, NULL);
    const char *const folders[] = {first, second, "last", NULL};
    assert_string_equal(lock_choose_folder(folders), "last");

    chmod(second, 01777);
    assert_string_equal(lock_choose_folder(folders), second);

    chmod(first, 01777);
    assert_string_equal(lock_choose_folder(folders), first);

    file_remove_tree(first);
    assert_string_equal(lock_choose_folder(folders), second);
    file_remove_tree(second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_lock_fails_again_and_nfs_can_lock),
        cmocka_unit_test(a_missing_or_private_folder_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
