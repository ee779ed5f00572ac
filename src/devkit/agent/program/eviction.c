/* Keeping the cache within its limit. This looks only in `trees` and `files`, so evidence is never
 * removed to make room. */
#include "devkit/agent/program/agent.h"

#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* What is left free for the command's evidence, if evicting can free that much. */
enum { EVIDENCE_ROOM_BYTES = 32 << 20 };

static uint64_t counted_bytes;

/* Each of a file's links counts for its share, so the file counts once. */
static int count_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)path, (void)place;
    if (kind == FTW_F || kind == FTW_D)
        counted_bytes += (uint64_t)info->st_blocks * 512 / (kind == FTW_F ? info->st_nlink : 1);
    return 0;
}

static bool has_room(uint64_t incoming, uint64_t limit) {
    counted_bytes = 0;
    nftw("trees", count_entry, 16, FTW_PHYS);
    nftw("files", count_entry, 16, FTW_PHYS);

    struct statvfs disk;
    bool is_full = statvfs(".", &disk) == 0 &&
                   (uint64_t)disk.f_bavail * disk.f_frsize < incoming + EVIDENCE_ROOM_BYTES;
    return !is_full && counted_bytes + incoming <= limit;
}

static int remove_if_unused(const char *path, const struct stat *info, int kind,
                            struct FTW *place) {
    (void)place;
    if (kind == FTW_F && info->st_nlink == 1)
        unlink(path);
    return 0;
}

static double last_use(const char *tree) {
    struct stat info;
    if (stat(tree, &info) != 0)
        return 0;
    return (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9;
}

static int by_last_use(const void *a, const void *b) {
    double first = last_use(*(char *const *)a), second = last_use(*(char *const *)b);
    return (first > second) - (first < second);
}

void cache_make_room(uint64_t incoming, uint64_t limit) {
    glob_t trees;
    if (has_room(incoming, limit) || glob("trees/*", GLOB_NOSORT, NULL, &trees) != 0)
        return;
    qsort(trees.gl_pathv, trees.gl_pathc, sizeof *trees.gl_pathv, by_last_use);

    nftw("files", remove_if_unused, 16, FTW_PHYS);
    for (size_t i = 0; i < trees.gl_pathc && !has_room(incoming, limit); i++) {
        /* A tree that is in use has a shared lock. */
        int lock = folder_lock(trees.gl_pathv[i], LOCK_EX | LOCK_NB);
        if (lock < 0)
            continue;

        folder_remove(trees.gl_pathv[i]);
        close(lock);
        nftw("files", remove_if_unused, 16, FTW_PHYS);
        peer_send(MESSAGE_ALIVE, NULL, 0);
    }
    globfree(&trees);
}
