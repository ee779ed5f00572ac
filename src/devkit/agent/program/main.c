/* boxgate-agent: the board's end of `boxgate devkit`. */
#include "devkit/agent/program/agent.h"

#include <gnu/libc-version.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static const struct {
    message_type type;
    void (*serve)(char **words);
} services[] = {
    {REQUEST_TREE, serve_tree},
    {REQUEST_CLAIM, serve_claim},
    {REQUEST_VARIABLES, serve_variables},
    {REQUEST_RUN, serve_run},
    {REQUEST_LIST, serve_list},
    {REQUEST_FETCH, serve_fetch},
    {REQUEST_FETCH_CHANGED, serve_fetch_changed},
    {REQUEST_REMOVE, serve_remove},
};

/* A REQUEST_SIGNAL that comes just after its command has ended is passed over. */
static void serve(message *request) {
    if (message_split(request) == 0)
        return;

    for (size_t i = 0; i < sizeof services / sizeof *services; i++)
        if (services[i].type == request->type)
            services[i].serve(request->words);
}

/* The agent's own folder is a tree of the cache, and this keeps it from being evicted. */
static void keep_own_tree(char *program) {
    char *slash = strrchr(program, '/');
    if (!slash)
        return;
    *slash = '\0';
    folder_lock(program, LOCK_SH);
    *slash = '/';
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--check") == 0)
        return puts(AGENT_GREETING) < 0;
    if (argc != 3) {
        fputs("boxgate-agent is started by `boxgate devkit`.\n", stderr);
        return 2;
    }

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    keep_own_tree(argv[0]);
    peer_open((int)strtol(argv[2], NULL, 10));

    char root[PATH_MAX];
    if (chdir(argv[1]) != 0 || !getcwd(root, sizeof root)) {
        peer_send_errno(argv[1]);
        return 1;
    }
    peer_send_words(REPLY_DONE, (const char *[]){root, gnu_get_libc_version(), NULL});

    static message request;
    for (;;) {
        peer_receive_next(&request);
        serve(&request);
    }
}
