/* The folders in which commands leave their evidence. */
#include "devkit/agent/program/agent.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* A run that has just lost its connection needs a moment to record that. */
enum { CLAIM_TRIES = 30, CLAIM_PAUSE_US = 100000 };

static size_t read_start(const char *path, char *text, size_t capacity) {
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, capacity - 1, file) : 0;
    if (file)
        fclose(file);
    text[size] = '\0';
    return size;
}

/* boxgate 0.1.0 marked a run with a pid file, and took no lock. After a reboot that number may be
 * any process's, so the process must also have the run's folder on its command line. */
static bool old_command_is_running(const char *run) {
    char path[PATH_MAX], text[4 * PATH_MAX];
    snprintf(path, sizeof path, "%s/pid", run);
    if (read_start(path, text, sizeof text) == 0)
        return false;

    snprintf(path, sizeof path, "/proc/%ld/cmdline", strtol(text, NULL, 10));
    size_t size = read_start(path, text, sizeof text);
    return memmem(text, size, run, strlen(run)) != NULL;
}

/* A lock cannot outlast its holders, so a reboot leaves no run that seems to be going on. */
void serve_claim(char **words) {
    const char *run = words[0];
    if (!folders_make_parents(run) || (mkdir(run, 0777) != 0 && errno != EEXIST)) {
        peer_send_errno(run);
        return;
    }

    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        if (!old_command_is_running(run)) {
            if (folder_lock(run, LOCK_EX | LOCK_NB) >= 0) {
                peer_send(REPLY_DONE, NULL, 0);
                return;
            }
            if (errno != EWOULDBLOCK) {
                peer_send_errno(run);
                return;
            }
        }
        peer_send(MESSAGE_ALIVE, NULL, 0);
        usleep(CLAIM_PAUSE_US);
    }
    peer_send_words(REPLY_FAILED, (const char *[]){"it is still running", NULL});
}

void serve_list(char **words) {
    struct dirent **entries = NULL;
    int count = scandir("runs", &entries, NULL, alphasort);
    if (count < 0 && errno != ENOENT) {
        peer_send_errno("runs");
        return;
    }

    char *names = NULL;
    size_t size = 0;
    FILE *list = open_memstream(&names, &size);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strncmp(name, words[0], strlen(words[0])) == 0)
            fwrite(name, 1, strlen(name) + 1, list);
        free(entries[i]);
    }
    fclose(list);
    free(entries);

    peer_send(REPLY_DONE, names, size);
    free(names);
}

static bool send_file(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    peer_send_words(REPLY_FILE, (const char *[]){path, NULL});
    char block[AGENT_BLOCK_BYTES];
    ssize_t got;
    while ((got = read(fd, block, sizeof block)) > 0)
        peer_send(MESSAGE_DATA, block, (size_t)got);

    int cause = errno;
    close(fd);
    errno = cause;
    return got == 0;
}

/* Returns 1 once it has sent REPLY_FAILED. Links, pipes and devices are no evidence. */
static int send_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)place;
    bool sent = kind != FTW_DNR && kind != FTW_NS;
    if (kind == FTW_D)
        peer_send_words(REPLY_FOLDER, (const char *[]){path, NULL});
    if (kind == FTW_F && S_ISREG(info->st_mode))
        sent = send_file(path);

    if (!sent)
        peer_send_errno(path);
    return !sent;
}

static int send_changed_entry(const char *path, const struct stat *info, int kind,
                              struct FTW *place) {
    if (kind == FTW_F && info->st_mtim.tv_sec == STORED_TIME)
        return 0;
    return send_entry(path, info, kind, place);
}

static void send_all(const char *path,
                     int (*send)(const char *, const struct stat *, int, struct FTW *)) {
    bool absent = access(path, F_OK) != 0 && errno == ENOENT;
    int outcome = absent ? 0 : nftw(path, send, 16, FTW_PHYS);
    if (outcome < 0)
        peer_send_errno(path);
    if (outcome == 0)
        peer_send(REPLY_DONE, NULL, 0);
}

void serve_fetch(char **words) {
    send_all(words[0], send_entry);
}

void serve_fetch_changed(char **words) {
    send_all(words[0], send_changed_entry);
}

/* The run first becomes a tree of the cache. Half of one, as a power cut might leave it, would
 * otherwise be fetched again and found damaged. On a full disk the rename may fail. */
void serve_remove(char **words) {
    char discarded[64];
    snprintf(discarded, sizeof discarded, "trees/discarded-%d", (int)getpid());
    const char *path = rename(words[0], discarded) == 0 ? discarded : words[0];

    if (folder_remove(path))
        peer_send(REPLY_DONE, NULL, 0);
    else
        peer_send_errno(words[0]);
}
