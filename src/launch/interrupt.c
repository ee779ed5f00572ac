#include "launch/interrupt.h"

#include <signal.h>
#include <stddef.h>
#include <sys/signalfd.h>

static const struct {
    int number;
    const char *name;
} endings[] = {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}, {0, NULL}};

int interrupt_watch(void) {
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; endings[i].name; i++) {
        struct sigaction current;
        sigaction(endings[i].number, NULL, &current);

        /* Under nohup a hang-up is not meant to end the run. */
        if (endings[i].number != SIGHUP || current.sa_handler != SIG_IGN)
            sigaddset(&watched, endings[i].number);
    }
    sigprocmask(SIG_BLOCK, &watched, NULL);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    /* Later calls get the same descriptor. */
    static int fd = -1;
    fd = signalfd(fd, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd;
}

const char *interrupt_pending(void) {
    sigset_t pending;
    sigpending(&pending);

    for (size_t i = 0; endings[i].name; i++)
        if (sigismember(&pending, endings[i].number))
            return endings[i].name;
    return NULL;
}
