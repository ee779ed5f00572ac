/* A direct launch. The keeper is a fork of this process, and a subreaper: whatever the program
 * starts stays its descendant. It keeps the measurement lock until they are all gone. */
#include "launch/launch.h"

#include "base/files.h"
#include "launch/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Long enough for a trace helper to end its session, which takes about a second. */
enum { GRACE_MS = 2000, GIVE_UP_MS = 20000, ROUND_MS = 20 };

typedef struct {
    enum { NOT_HEARD, EXITED, TIMED_OUT, CANCELLED, NOT_STARTED } how;
    int returncode;
    gboolean survivors;
    char problem[512];
} ending;

static gint64 now_ms(void) {
    return g_get_monotonic_time() / 1000;
}

static GHashTable *read_parents(void) {
    GHashTable *parents = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) names = file_list("/proc", "", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_strdup_printf("/proc/%s/stat", *name), *text = NULL;
        /* The parent follows the state, which follows a name that may hold anything. */
        const char *after = g_ascii_isdigit(**name) && g_file_get_contents(path, &text, NULL, NULL)
                                ? strrchr(text, ')')
                                : NULL;
        if (after && strlen(after) > 4)
            g_hash_table_insert(parents, GINT_TO_POINTER(strtol(*name, NULL, 10)),
                                GINT_TO_POINTER(strtol(after + 4, NULL, 10)));
    }
    return parents;
}

/* Asks each descendant that is not yet in `asked` to end; without that set, kills them all. */
static void signal_descendants(GHashTable *asked) {
    g_autoptr(GHashTable) parents = read_parents();
    GHashTableIter each;
    gpointer process, ancestor;
    g_hash_table_iter_init(&each, parents);
    while (g_hash_table_iter_next(&each, &process, &ancestor)) {
        for (guint steps = g_hash_table_size(parents);
             ancestor && GPOINTER_TO_INT(ancestor) != getpid() && steps > 0; steps--)
            ancestor = g_hash_table_lookup(parents, ancestor);
        if (GPOINTER_TO_INT(ancestor) == getpid() && (!asked || g_hash_table_add(asked, process)))
            kill(GPOINTER_TO_INT(process), asked ? SIGTERM : SIGKILL);
    }
}

/* Reaps what has ended, noting how `child` did, and tells whether any descendant is left. */
static gboolean reap(GPid child, ending *end) {
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        if (ended == child && end->how == NOT_HEARD)
            *end = (ending){.how = EXITED, .returncode = launch_returncode(status)};
    return ended == 0;
}

static void end_descendants(GPid child, ending *end) {
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    const gint64 start = now_ms();
    for (gint64 waited = 0; (end->survivors = reap(child, end)) && waited < GIVE_UP_MS;
         waited = now_ms() - start) {
        signal_descendants(waited < GRACE_MS ? asked : NULL);
        g_usleep((gulong)CLAMP(waited, 1, ROUND_MS) * 1000);
    }
}

static ending keep(const launch_request *request, int gate) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &children, NULL);
    /* A session of its own, so that a signal to the gate's whole group leaves it to clean up. */
    setsid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "keeper");

    ending end = {0};
    g_autoptr(GError) error = NULL;
    GPid child = launch_spawn(request, SPAWN_DIES_WITH_PARENT, &error);
    if (!child) {
        end.how = NOT_STARTED;
        g_strlcpy(end.problem, error->message, sizeof end.problem);
    }
    struct pollfd watched[] = {{signalfd(-1, &children, SFD_NONBLOCK), POLLIN, 0},
                               {gate, POLLIN, 0},
                               {interrupt_watch(), POLLIN, 0}};
    const gint64 deadline = now_ms() + (gint64)(request->deadline_s * 1000);
    while (end.how == NOT_HEARD) {
        poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(deadline - now_ms(), 0, G_MAXINT));
        struct signalfd_siginfo news;
        while (read(watched[0].fd, &news, sizeof news) > 0) {
        }
        reap(child, &end);
        if (end.how == NOT_HEARD)
            end.how = watched[1].revents || watched[2].revents ? CANCELLED
                      : now_ms() >= deadline                   ? TIMED_OUT
                                                               : NOT_HEARD;
    }
    end_descendants(child, &end);
    return end;
}

static ending await_keeper(const launch_request *request, int keeper) {
    struct pollfd watched[] = {{keeper, POLLIN, 0}, {interrupt_watch(), POLLIN, 0}};
    while (!watched[0].revents) {
        if (poll(watched, G_N_ELEMENTS(watched), request->tick ? LAUNCH_TICK_MS : -1) == 0 &&
            request->tick)
            request->tick(request->context);
        if (watched[1].revents) {
            shutdown(keeper, SHUT_WR);
            watched[1].fd = -1;
        }
    }
    ending end;
    return recv(keeper, &end, sizeof end, MSG_WAITALL) == sizeof end ? end : (ending){0};
}

static json_t *outcome_of(const ending *end) {
    if (interrupt_pending() || end->how == CANCELLED)
        return json_pack("{s:o, s:b}", "error",
                         json_sprintf("The run was interrupted by %s.",
                                      interrupt_pending() ? interrupt_pending() : "a signal"),
                         "interrupted", TRUE);
    if (end->how == TIMED_OUT)
        return json_pack("{s:b}", "timed_out", TRUE);
    if (end->how == EXITED && !end->survivors)
        return json_pack("{s:i}", "returncode", end->returncode);
    g_autofree char *problem =
        g_strdup_printf("The scenario could not be %s.%s%s",
                        end->how == NOT_STARTED ? "started" : "kept under control",
                        *end->problem ? " " : "", end->problem);
    return json_pack("{s:o}", "error", json_text(problem));
}

json_t *launch_direct(const launch_request *request) {
    int link[2];
    ending end = {.how = NOT_STARTED};
    interrupt_watch();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
        return outcome_of(&end);
    pid_t keeper = fork();
    if (keeper == 0) {
        close(link[0]);
        end = keep(request, link[1]);
        send(link[1], &end, sizeof end, MSG_NOSIGNAL);
        _exit(0);
    }
    close(link[1]);
    if (keeper > 0) {
        end = await_keeper(request, link[0]);
        TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
    }
    close(link[0]);
    return outcome_of(&end);
}
