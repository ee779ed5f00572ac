/* A direct launch. The keeper is a fork of this process, and a subreaper: whatever the program
 * starts stays its descendant. It keeps the measurement lock until they are all gone. */
#include "launch/launch.h"

#include "launch/descendants.h"
#include "launch/interrupt.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The grace is long enough for a trace helper to end its session, which takes about a second. */
enum { GRACE_MS = 2000, GIVE_UP_MS = 20000, ROUND_MS = 20 };

/* What the keeper sends back, as plain bytes. */
typedef struct {
    enum { NOT_HEARD, EXITED, TIMED_OUT, CANCELLED, NOT_STARTED } how;
    int returncode;
    gboolean survivors;
    char problem[512];
} keeper_report;

static gint64 now_ms(void) {
    return g_get_monotonic_time() / 1000;
}

/* Sends the signal to each descendant, but SIGTERM only to those that are not yet in `asked`. */
static void signal_descendants(int number, GHashTable *asked) {
    g_autoptr(GArray) descendants = descendants_list();
    for (guint i = 0; i < descendants->len; i++) {
        const GPid process = g_array_index(descendants, GPid, i);
        if (number != SIGTERM || g_hash_table_add(asked, GINT_TO_POINTER(process)))
            kill(process, number);
    }
}

/* Reaps what has ended, noting how `child` did, and tells whether any descendant is left. */
static gboolean reap(GPid child, keeper_report *report) {
    int wait_status;
    pid_t ended;
    while ((ended = waitpid(-1, &wait_status, WNOHANG)) > 0)
        if (ended == child && report->how == NOT_HEARD) {
            report->how = EXITED;
            report->returncode = launch_returncode(wait_status);
        }
    return ended == 0;
}

static void end_descendants(GPid child, keeper_report *report) {
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    const gint64 start = now_ms();

    while (reap(child, report)) {
        const gint64 waited = now_ms() - start;
        if (waited >= GIVE_UP_MS) {
            report->survivors = TRUE;
            return;
        }
        signal_descendants(waited < GRACE_MS ? SIGTERM : SIGKILL, asked);
        g_usleep((gulong)CLAMP(waited, 1, ROUND_MS) * 1000);
    }
}

/* Gives a descriptor that is readable when a child has ended. */
static int become_keeper(void) {
    /* A session of its own, so that a signal to the gate's whole group leaves it to clean up. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "keeper");

    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &children, NULL);
    return signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* `gate` becomes readable when the gate dies, or wants the program ended. */
static keeper_report keep(const launch_request *request, int gate) {
    enum { CHILDREN, GATE, SIGNALS };
    struct pollfd watched[] = {[CHILDREN] = {.fd = become_keeper(), .events = POLLIN},
                               [GATE] = {.fd = gate, .events = POLLIN},
                               [SIGNALS] = {.fd = interrupt_watch(), .events = POLLIN}};

    keeper_report report = {0};
    g_autoptr(GError) error = NULL;
    GPid child = launch_spawn(request, SPAWN_DIES_WITH_PARENT, &error);
    if (!child) {
        report.how = NOT_STARTED;
        g_strlcpy(report.problem, error->message, sizeof report.problem);
    }

    const gint64 deadline = now_ms() + (gint64)(request->deadline_s * 1000);
    while (report.how == NOT_HEARD) {
        poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(deadline - now_ms(), 0, G_MAXINT));
        struct signalfd_siginfo news;
        while (read(watched[CHILDREN].fd, &news, sizeof news) > 0) {
        }

        reap(child, &report);
        if (report.how != NOT_HEARD)
            break;
        if (watched[GATE].revents || watched[SIGNALS].revents)
            report.how = CANCELLED;
        else if (now_ms() >= deadline)
            report.how = TIMED_OUT;
    }

    end_descendants(child, &report);
    return report;
}

static keeper_report await_keeper(const launch_request *request, int keeper) {
    enum { KEEPER, SIGNALS };
    struct pollfd watched[] = {[KEEPER] = {.fd = keeper, .events = POLLIN},
                               [SIGNALS] = {.fd = interrupt_watch(), .events = POLLIN}};

    while (!watched[KEEPER].revents) {
        int ready = poll(watched, G_N_ELEMENTS(watched), request->tick ? LAUNCH_TICK_MS : -1);
        if (ready == 0 && request->tick)
            request->tick(request->context);
        if (watched[SIGNALS].revents) {
            shutdown(keeper, SHUT_WR);
            watched[SIGNALS].fd = -1;
        }
    }

    keeper_report report;
    if (recv(keeper, &report, sizeof report, MSG_WAITALL) != sizeof report)
        return (keeper_report){.how = NOT_HEARD};
    return report;
}

static attempt_outcome outcome_of(const keeper_report *report) {
    if (interrupt_pending() || report->how == CANCELLED)
        return launch_interrupted();
    if (report->how == TIMED_OUT)
        return (attempt_outcome){.kind = OUTCOME_TIMED_OUT};
    if (report->how == EXITED && !report->survivors)
        return (attempt_outcome){.kind = OUTCOME_EXITED, .returncode = report->returncode};

    const char *what = report->how == NOT_STARTED ? "started" : "kept under control";
    char *sentence = g_strdup_printf("The scenario could not be %s. %s", what, report->problem);
    return (attempt_outcome){.kind = OUTCOME_ERROR, .error = g_strchomp(sentence)};
}

attempt_outcome launch_direct(const launch_request *request) {
    keeper_report report = {.how = NOT_STARTED};
    interrupt_watch();

    int link[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
        return outcome_of(&report);

    pid_t keeper = fork();
    if (keeper == 0) {
        close(link[0]);
        report = keep(request, link[1]);
        send(link[1], &report, sizeof report, MSG_NOSIGNAL);
        _exit(0);
    }

    close(link[1]);
    if (keeper > 0) {
        report = await_keeper(request, link[0]);
        TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
    }
    close(link[0]);
    return outcome_of(&report);
}
