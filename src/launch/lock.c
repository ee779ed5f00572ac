#include "launch/lock.h"

#include "base/error.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean is_open_to_all(const char *folder) {
    struct stat info;
    return stat(folder, &info) == 0 && (info.st_mode & S_IWOTH) && access(folder, W_OK) == 0;
}

const char *lock_choose_folder(const char *const *folders) {
    while (folders[1] && !is_open_to_all(folders[0]))
        folders++;
    return folders[0];
}

static char *lock_path(void) {
    const char *chosen = g_getenv("BOXGATE_LOCK_FILE");
    if (chosen && *chosen)
        return g_strdup(chosen);

    /* /tmp comes last because a service, such as a CI runner, often has a private one. */
    static const char *const folders[] = {"/run/lock", "/dev/shm", "/tmp", NULL};
    return g_build_filename(lock_choose_folder(folders), "boxgate.lock", NULL);
}

static int open_shared(const char *path) {
    const int flags = O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
    int fd = open(path, flags | O_RDWR | O_CREAT | O_EXCL, 0666);
    if (fd >= 0) {
        fchmod(fd, 0666);
        return fd;
    }
    if (errno != EEXIST)
        return -1;

    /* In a sticky folder Linux refuses O_CREAT on another user's file. NFS locks only a file that
     * is open for writing; elsewhere reading is enough. */
    fd = open(path, flags | O_RDWR);
    return fd >= 0 ? fd : open(path, flags | O_RDONLY);
}

static gboolean wait_for_lock(int fd, const char *path) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    if (errno != EWOULDBLOCK)
        return FALSE;

    fprintf(stderr, "boxgate: waiting for another measurement to finish (%s)\n", path);
    return TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0;
}

gboolean measurement_lock(GError **error) {
    static gboolean held;
    if (held)
        return TRUE;

    g_autofree char *path = lock_path();
    int fd = open_shared(path);
    held = fd >= 0 && wait_for_lock(fd, path);
    if (held)
        return TRUE;

    int cause = errno;
    if (fd >= 0)
        close(fd);
    return FAIL(error,
                "%s: %s; set BOXGATE_LOCK_FILE to a path that every user of this machine can lock",
                path, g_strerror(cause));
}
