/* Filling a tree from the cache, and from the launcher. Each file is put in place by a rename, so
 * two agents can fill one tree at once, and an upload that is cut short keeps its whole files. */
#include "devkit/agent/program/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Flushing as it goes keeps a slow card from making the agent silent at the end of a large file. */
enum { FLUSH_BYTES = 4 << 20 };
enum { WORDS_PER_FILE = 3 };

typedef struct {
    char cached[PATH_MAX], path[PATH_MAX], partial[PATH_MAX];
    uint64_t size;
    mode_t mode;
} tree_file;

static void describe(tree_file *file, const char *tree, char *const words[WORDS_PER_FILE]) {
    snprintf(file->cached, sizeof file->cached, "files/%s", words[0]);
    snprintf(file->path, sizeof file->path, "%s/%s", tree, words[2]);
    snprintf(file->partial, sizeof file->partial, "%s/.partial-%d", tree, (int)getpid());
    file->size = strtoull(words[1], NULL, 10);
    file->mode = strstr(words[0], "-x") ? 0555 : 0444;
}

static bool is_intact(const char *path, const tree_file *file) {
    struct stat info;
    return stat(path, &info) == 0 && (uint64_t)info.st_size == file->size &&
           info.st_mtim.tv_sec == STORED_TIME;
}

static bool put_in_place(const tree_file *file) {
    return folders_make_parents(file->path) && rename(file->partial, file->path) == 0;
}

static bool find_on_board(const tree_file *file) {
    if (is_intact(file->path, file))
        return true;

    unlink(file->partial);
    return is_intact(file->cached, file) && link(file->cached, file->partial) == 0 &&
           put_in_place(file);
}

static bool receive_content(FILE *out, uint64_t size) {
    static message block;
    for (uint64_t done = 0, flushed = 0; done < size; done += block.size) {
        peer_receive_next(&block);
        if (fwrite(block.data, 1, block.size, out) != block.size)
            return false;

        if (done - flushed >= FLUSH_BYTES) {
            flushed = done;
            fdatasync(fileno(out));
        }
    }

    const struct timespec times[] = {{STORED_TIME, 0}, {STORED_TIME, 0}};
    return fflush(out) == 0 && futimens(fileno(out), times) == 0 && fsync(fileno(out)) == 0;
}

static bool receive_file(const tree_file *file) {
    unlink(file->partial);
    int fd = open(file->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->mode);
    FILE *out = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!out)
        return false;

    bool stored = receive_content(out, file->size) && put_in_place(file);
    int cause = errno;
    fclose(out);
    if (!stored) {
        unlink(file->partial);
        errno = cause;
        return false;
    }

    /* Without hard links the tree still works, but shares no files with others. */
    unlink(file->cached);
    return link(file->path, file->cached) == 0 || errno != ENOSPC;
}

/* A tree of the cache is locked against eviction, and marked as the most recently used. The loop is
 * for one that another agent was evicting. A run's own tree is covered by the run's claim. */
static bool open_tree(const char *tree) {
    for (;;) {
        if (!folders_make_parents("files/") || !folders_make_parents(tree) ||
            (mkdir(tree, 0777) != 0 && errno != EEXIST))
            return false;

        struct stat info;
        int lock = folder_lock(tree, LOCK_SH);
        if (lock < 0 || fstat(lock, &info) != 0)
            return false;
        if (info.st_nlink > 0)
            return futimens(lock, NULL) == 0;
        close(lock);
    }
}

void serve_tree(char **words) {
    const char *tree = words[0];
    char **listed = words + 2;
    size_t count = 0;
    while (listed[count * WORDS_PER_FILE])
        count++;

    char *missing = open_tree(tree) ? calloc(count + 1, 1) : NULL;
    if (!missing) {
        peer_send_errno(tree);
        return;
    }

    tree_file file;
    uint64_t incoming = 0;
    for (size_t i = 0; i < count; i++) {
        describe(&file, tree, listed + i * WORDS_PER_FILE);
        missing[i] = (char)!find_on_board(&file);
        incoming += missing[i] ? file.size : 0;
    }
    if (incoming > 0)
        cache_make_room(incoming, strtoull(words[1], NULL, 10));
    peer_send(REPLY_MISSING, missing, count);

    for (size_t i = 0; i < count; i++) {
        describe(&file, tree, listed + i * WORDS_PER_FILE);
        if (missing[i] && !receive_file(&file)) {
            peer_send_errno(listed[i * WORDS_PER_FILE + 2]);
            exit(EXIT_FAILURE);
        }
    }
    free(missing);
    peer_send(REPLY_DONE, NULL, 0);
}
