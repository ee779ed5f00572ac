#include "launch/lock.h"

#include "base/error.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* In a sticky folder Linux refuses O_CREAT on another user's file, so an existing one is opened
 * without it. Reading is enough for flock(). */
static int open_shared(const char *path) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0666);
    if (fd >= 0)
        fchmod(fd, 0666);
    return fd >= 0 || errno != EEXIST ? fd : open(path, flags);
}

gboolean measurement_lock(GError **error) {
    static int held = -1;
    if (held >= 0)
        return TRUE;
    const char *path = g_getenv("BOXGATE_LOCK_FILE");
    path = path && *path ? path : "/run/lock/boxgate.lock";
    held = open_shared(path);
    if (held < 0)
        return FAIL(
            error,
            "%s: %s; set BOXGATE_LOCK_FILE to a path that every user of this machine can open",
            path, g_strerror(errno));
    if (flock(held, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    fprintf(stderr, "boxgate: waiting for another measurement to finish (%s)\n", path);
    return TEMP_FAILURE_RETRY(flock(held, LOCK_EX)) == 0 || FAIL_ERRNO(error, path);
}
