/* Running the command, and relaying its output. */
#include "devkit/agent/program/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAUNCHER, OUT, ERR, ENDED, WATCHED };

void serve_variables(char **words) {
    for (char **word = words; *word; word++) {
        char *value = *word, *name = strsep(&value, "=");
        if (value)
            setenv(name, value, 1);
    }
    peer_send(REPLY_DONE, NULL, 0);
}

static _Noreturn void become_command(char **words, int out, int err, pid_t agent) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);

    /* However the agent ends, the command sees a hang-up, and can record that. */
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != agent)
        _exit(1);

    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (chdir("work") == 0)
        execvp(words[0], words);

    fprintf(stderr, "boxgate: %s: %s\n", words[0], strerror(errno));
    _exit(127);
}

/* Returns whether there was anything to relay. At the end of the output it stops watching. */
static bool relay(struct pollfd *output, message_type type) {
    char block[AGENT_BLOCK_BYTES];
    ssize_t got = output->fd >= 0 ? read(output->fd, block, sizeof block) : -1;
    if (got == 0)
        output->fd = -1;
    if (got > 0)
        peer_send(type, block, (size_t)got);
    return got > 0;
}

/* The command's end is its exit, and not the end of its output, which a daemon may have inherited.
 */
static int supervise(pid_t command, struct pollfd watched[WATCHED]) {
    message request = {0};
    int status = 0;
    while (waitpid(command, &status, WNOHANG) == 0) {
        peer_poll(watched, WATCHED);
        relay(&watched[OUT], REPLY_STDOUT);
        relay(&watched[ERR], REPLY_STDERR);

        struct signalfd_siginfo ignored;
        if (watched[ENDED].revents && read(watched[ENDED].fd, &ignored, sizeof ignored) < 0)
            continue;
        if (!watched[LAUNCHER].revents)
            continue;
        peer_receive(&request);
        if (request.type == REQUEST_SIGNAL)
            kill(command, (int)strtol(request.data, NULL, 10));
    }
    message_clear(&request);

    while (relay(&watched[OUT], REPLY_STDOUT) || relay(&watched[ERR], REPLY_STDERR))
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* An agent runs one command, so the descriptors are left for its exit to close. */
void serve_run(char **words) {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);

    int out[2], err[2], ended = signalfd(-1, &child, SFD_CLOEXEC);
    if (ended < 0 || !folders_make_parents("work/") || pipe2(out, O_CLOEXEC) != 0 ||
        pipe2(err, O_CLOEXEC) != 0) {
        peer_send_errno("work");
        return;
    }

    pid_t agent = getpid(), command = fork();
    if (command < 0) {
        peer_send_errno("fork");
        return;
    }
    if (command == 0)
        become_command(words, out[1], err[1], agent);

    close(out[1]);
    close(err[1]);
    fcntl(out[0], F_SETFL, O_NONBLOCK);
    fcntl(err[0], F_SETFL, O_NONBLOCK);
    struct pollfd watched[WATCHED] = {
        [OUT] = {out[0], POLLIN, 0}, [ERR] = {err[0], POLLIN, 0}, [ENDED] = {ended, POLLIN, 0}};

    char status[16];
    snprintf(status, sizeof status, "%d", supervise(command, watched));
    peer_send_words(REPLY_DONE, (const char *[]){status, NULL});
}
