/* boxgate-trace-recorder FOLDER FRAMES: records its parent in one LTTng session until standard
 * input ends, with a daemon of its own if none is running. */
#include "base/error.h"
#include "base/files.h"
#include "trace/event.h"

#include <fcntl.h>
#include <lttng/lttng.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STEP_SECONDS = 60, BYTES_PER_FRAME = 800, POLL_US = 50000 };

typedef struct {
    GPid daemon;
    char *home; /* the private LTTNG_HOME of an ordinary user's daemon */
    char *name; /* once the session exists */
} recorder;

static gboolean check(int code, const char *step, GError **error) {
    return code >= 0 || FAIL(error, "LTTng cannot %s: %s", step, lttng_strerror(code));
}

static void prepare_daemon(G_GNUC_UNUSED gpointer data) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static gboolean start_daemon(recorder *self, GError **error) {
    if (geteuid() != 0) {
        /* Not under TMPDIR: the daemon's socket paths stop fitting when this has over 77 bytes. */
        self->home = g_strdup("/tmp/boxgate-lttng-XXXXXX");
        if (!g_mkdtemp(self->home))
            return FAIL_ERRNO(error, "/tmp");
        g_setenv("LTTNG_HOME", self->home, TRUE);
    }

    /* From 2.15 on, LTTng would write CTF 2, which the reader does not take. */
    g_setenv("LTTNG_SESSIOND_DEFAULT_TRACE_FORMAT", "ctf-1.8", TRUE);

    /* The daemon sends SIGUSR1 once it is ready, and SIGCHLD comes if it ends first. */
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGUSR1);
    sigaddset(&news, SIGCHLD);
    sigprocmask(SIG_BLOCK, &news, NULL);

    const char *argv[] = {"lttng-sessiond", "--no-kernel", "--sig-parent", "--quiet", NULL};
    if (!g_spawn_async(NULL, (char **)argv, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                       prepare_daemon, NULL, &self->daemon, NULL))
        return FAIL(error, "lttng-sessiond cannot be started; install lttng-tools");
    return sigwaitinfo(&news, NULL) == SIGUSR1 ||
           FAIL(error, "lttng-sessiond ended as it started; see the log above");
}

/* Root has one daemon for the whole machine. So that nobody comes to rely on one that is about to
 * end, the helper that starts it holds this lock until it exits. */
static gboolean find_daemon(recorder *self, GError **error) {
    int lock = -1;
    if (geteuid() == 0)
        lock = open("/run/boxgate-lttng.lock", O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0)
        flock(lock, LOCK_EX);

    alarm(STEP_SECONDS);
    if (lttng_session_daemon_alive() != 1)
        return start_daemon(self, error);
    if (lock >= 0)
        close(lock);
    return TRUE;
}

static gboolean track_only(const struct lttng_process_attr_tracker_handle *tracker, pid_t process) {
    if (lttng_process_attr_tracker_handle_set_tracking_policy(tracker,
                                                              LTTNG_TRACKING_POLICY_INCLUDE_SET) !=
        LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_OK)
        return FALSE;

    return lttng_process_attr_virtual_process_id_tracker_handle_add_pid(tracker, process) ==
           LTTNG_PROCESS_ATTR_TRACKER_HANDLE_STATUS_OK;
}

static gboolean track_parent(const char *session, GError **error) {
    struct lttng_process_attr_tracker_handle *tracker = NULL;
    const enum lttng_error_code code = lttng_session_get_tracker_handle(
        session, LTTNG_DOMAIN_UST, LTTNG_PROCESS_ATTR_VIRTUAL_PROCESS_ID, &tracker);
    const gboolean tracked = code == LTTNG_OK && track_only(tracker, getppid());

    lttng_process_attr_tracker_handle_destroy(tracker);
    return tracked || FAIL(error, "LTTng cannot limit the session to one process");
}

/* Switching sub-buffers can cost the writer most of a millisecond, so one holds a usual run, and
 * the consumer polls in place of being woken. */
static struct lttng_channel *channel_new(struct lttng_domain *domain, gsize frames) {
    struct lttng_channel *channel = lttng_channel_create(domain);
    g_assert(channel);

    const gsize bytes = frames * BYTES_PER_FRAME;
    g_strlcpy(channel->name, "spans", sizeof channel->name);
    channel->attr.subbuf_size = CLAMP(1ull << g_bit_storage(bytes), 1u << 20, 4u << 20);
    channel->attr.num_subbuf = bytes > channel->attr.subbuf_size ? 8 : 2;
    channel->attr.read_timer_interval = POLL_US;
    channel->attr.overwrite = 0;
    return channel;
}

static struct lttng_event *span_event_new(void) {
    struct lttng_event *event = lttng_event_create();
    g_assert(event);

    g_strlcpy(event->name, TRACE_EVENT_NAME, sizeof event->name);
    event->type = LTTNG_EVENT_TRACEPOINT;
    event->loglevel_type = LTTNG_EVENT_LOGLEVEL_ALL;
    event->loglevel = -1;
    return event;
}

static gboolean enable_events(struct lttng_handle *handle, struct lttng_domain *domain,
                              gsize frames, GError **error) {
    struct lttng_channel *channel = channel_new(domain, frames);
    struct lttng_event *event = span_event_new();
    struct lttng_event_context process = {.ctx = LTTNG_EVENT_CONTEXT_VPID};
    struct lttng_event_context thread = {.ctx = LTTNG_EVENT_CONTEXT_VTID};

    const gboolean enabled =
        check(lttng_enable_channel(handle, channel), "make a channel", error) &&
        check(lttng_add_context(handle, &process, NULL, channel->name), "add vpid", error) &&
        check(lttng_add_context(handle, &thread, NULL, channel->name), "add vtid", error) &&
        check(lttng_enable_event(handle, event, channel->name), "enable the event", error);

    lttng_event_destroy(event);
    lttng_channel_destroy(channel);
    return enabled;
}

static gboolean create_session(recorder *self, const char *folder, GError **error) {
    g_autofree char *name = g_strdup_printf("boxgate-%d-%08x", getppid(), g_random_int());
    struct lttng_session_descriptor *descriptor =
        lttng_session_descriptor_local_create(name, folder);
    if (!descriptor)
        return check(-LTTNG_ERR_INVALID, "create a session", error);

    const enum lttng_error_code code = lttng_create_session_ext(descriptor);
    lttng_session_descriptor_destroy(descriptor);
    if (code != LTTNG_OK)
        return check(-(int)code, "create a session", error);

    self->name = g_steal_pointer(&name);
    return TRUE;
}

static gboolean start_session(recorder *self, const char *folder, gsize frames, GError **error) {
    if (!create_session(self, folder, error))
        return FALSE;

    struct lttng_domain domain = {.type = LTTNG_DOMAIN_UST, .buf_type = LTTNG_BUFFER_PER_UID};
    struct lttng_handle *handle = lttng_create_handle(self->name, &domain);
    const gboolean started = enable_events(handle, &domain, frames, error) &&
                             track_parent(self->name, error) &&
                             check(lttng_start_tracing(self->name), "start tracing", error);
    lttng_destroy_handle(handle);
    return started;
}

static gboolean end_recording(recorder *self) {
    alarm(STEP_SECONDS);

    /* Destroying stops the session and waits until its buffers are on disk. */
    gboolean ended = !self->name || lttng_destroy_session(self->name) >= 0;
    if (self->daemon) {
        kill(self->daemon, SIGTERM);
        waitpid(self->daemon, NULL, 0);
    }

    /* The daemon's own children come here when it ends, and none may outlive the run. */
    while (wait(NULL) > 0) {
    }

    if (self->home)
        file_remove_tree(self->home);
    g_free(self->home);
    g_free(self->name);
    return ended;
}

static gboolean record(const char *folder, gsize frames, GError **error) {
    /* A signal to the scenario's whole tree must leave this process to clean up after it. */
    sigset_t endings;
    sigemptyset(&endings);
    for (const int *number = (const int[]){SIGTERM, SIGINT, SIGHUP, SIGPIPE, 0}; *number; number++)
        sigaddset(&endings, *number);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    recorder self = {0};
    gboolean started = find_daemon(&self, error) && start_session(&self, folder, frames, error);
    if (started) {
        alarm(0);
        printf("ready %s\n", self.home ? self.home : "");
        fflush(stdout);
        while (getchar() != EOF) {
        }
    }

    gboolean ended = end_recording(&self);
    return started && (ended || FAIL(error, "LTTng cannot end the session"));
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 3 && record(argv[1], g_ascii_strtoull(argv[2], NULL, 10), &error))
        return EXIT_SUCCESS;
    puts(error ? error->message : "a scenario starts this program itself; see boxgate run --trace");
    return EXIT_FAILURE;
}
