/* The server. It never signals its child, which may still own DMA. */
#include "launch/supervisor.h"

#include "base/error.h"
#include "base/files.h"
#include "host/sysfs.h"
#include "launch/channel.h"
#include "launch/descendants.h"
#include "launch/interrupt.h"
#include "launch/state.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 20, FOLLOW_MS = 200, MAX_REQUEST = 4 << 20 };

typedef struct {
    const supervisor_scope *scope;
    scope_state state;
    GPid child; /* until it has been reaped */
    int returncode;
} server;

static double now_s(void) {
    return (double)g_get_monotonic_time() / 1e6;
}

static void save_state(const server *self) {
    g_autoptr(GError) error = NULL;
    if (!scope_state_write(&self->state, self->scope->state_dir, &error))
        fprintf(stderr, "boxgate: %s\n", error->message);
}

/* A sealed scope starts nothing more. The first reason is the one that is kept. */
static void seal(server *self, const char *why) {
    if (self->state.seal_reason)
        return;

    g_autoptr(json_t) now = json_now();
    self->state.seal_reason = g_strdup(why);
    self->state.sealed_at = g_strdup(json_string_value(now));
    fprintf(stderr, "boxgate: the scope is sealed: %s\n", why);
    save_state(self);
}

/* This process is a subreaper, so a run has retired once it has no child at all. */
static void reap(server *self) {
    int wait_status;
    pid_t ended;
    while ((ended = waitpid(-1, &wait_status, WNOHANG)) > 0)
        if (ended == self->child) {
            self->returncode = launch_returncode(wait_status);
            self->child = 0;
        }

    if (ended < 0 && self->state.unretired) {
        self->state.unretired = FALSE;
        save_state(self);
    }
}

static void note_owner(server *self, const char *run_id) {
    run_owner *owner = &self->state.owner;
    g_free(owner->boot_id);
    g_free(owner->run_id);
    *owner = (run_owner){.pid = self->child,
                         .start_ticks = host_read_process(self->child, PROCESS_START_TICKS),
                         .boot_id = host_read_line("/proc/sys/kernel/random/boot_id"),
                         .run_id = g_strdup(run_id)};

    self->state.unretired = TRUE;
    save_state(self);
}

typedef enum { CHILD_ENDED, DEADLINE_PASSED, GIVEN_UP } watch_result;

/* Unless the child has ended, `error` says why the watch did. */
static watch_result watch(server *self, int client, const launch_request *request, GError **error) {
    const double started = now_s();
    double heard = started, followed = started;
    goffset stdout_searched = 0, stderr_searched = 0;

    for (reap(self); self->child; reap(self)) {
        /* A program that has reported a fault often hangs, and the hardware is unsafe meanwhile. */
        if (now_s() - followed > FOLLOW_MS / 1e3) {
            followed = now_s();
            if (!scope_follow_log(self->scope, request->stdout_path, &stdout_searched, error) ||
                !scope_follow_log(self->scope, request->stderr_path, &stderr_searched, error))
                return GIVEN_UP;
        }
        if (now_s() - started > request->deadline_s) {
            g_set_error(error, BOXGATE_ERROR, 0, "a run passed its deadline");
            return DEADLINE_PASSED;
        }

        poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, POLL_MS);
        gssize beats = channel_take_heartbeats(client);
        if (beats > 0)
            heard = now_s();
        if (beats < 0 || now_s() - heard > CHANNEL_SILENCE_MS / 1e3) {
            g_set_error(error, BOXGATE_ERROR, 0, "the client was lost during a run");
            return GIVEN_UP;
        }
    }
    return CHILD_ENDED;
}

/* Fails unless a run that has ended left the hardware fit for another. Its exit status does not
 * matter. */
static gboolean check_retirement(const server *self, const launch_request *request,
                                 GError **error) {
    if (self->returncode < 0)
        return FAIL(error, "a run died by a signal");
    if (self->state.unretired) {
        g_autofree char *names = descendants_describe();
        return FAIL(error,
                    "a descendant outlived its run: %s; if it is a daemon, start it before the run",
                    names);
    }

    return scope_check_log(self->scope, request->stdout_path, error) &&
           scope_check_log(self->scope, request->stderr_path, error);
}

static json_t *reply_new(const char *status_word) {
    return json_pack("{s:i, s:s}", "schema", 1, "status", status_word);
}

static json_t *reply_refused(const char *why) {
    json_t *reply = reply_new("refused");
    json_object_set_new(reply, "error", json_string(why));
    return reply;
}

/* A reply that also names the latest run's owner, and the seal if there is one. */
static json_t *reply_with_state(const server *self, const char *status_word) {
    json_t *reply = reply_new(status_word);
    g_autoptr(json_t) state = scope_state_to_json(&self->state);
    json_object_set(reply, "owner", json_object_get(state, "owner"));
    if (self->state.seal_reason)
        json_object_set(reply, "fail_stop", json_object_get(state, "fail_stop"));
    return reply;
}

/* Neat's client takes a scenario's metrics from the reply, so it holds the log as well as its path.
 * The file is read and not mapped, as a child that has not retired may still cut it short. */
static void add_log(json_t *reply, const char *key, const char *path) {
    g_autofree char *bytes = g_malloc(SUPERVISOR_MAX_EMBEDDED_LOG);
    int fd = file_open(path, G_MAXSIZE, NULL);
    ssize_t size = fd >= 0 ? read(fd, bytes, SUPERVISOR_MAX_EMBEDDED_LOG) : 0;
    if (fd >= 0)
        close(fd);

    g_autofree char *text = g_utf8_make_valid(bytes, MAX(size, 0));
    g_autofree char *path_key = g_strconcat(key, "_path", NULL);
    json_object_set_new(reply, key, json_string(text));
    json_object_set_new(reply, path_key, json_text(path));
}

static json_t *reply_to_run(const server *self, watch_result how, const launch_request *request) {
    const gboolean proven = !self->state.seal_reason;
    const char *failure = how == DEADLINE_PASSED ? "timeout" : "fail_stop";
    json_t *reply = reply_with_state(self, proven ? "completed" : failure);

    json_object_set_new(reply, "run_id", json_string(self->state.owner.run_id));
    json_object_set_new(reply, "retirement_proven", json_boolean(proven));
    if (proven)
        json_object_set_new(reply, "returncode", json_integer(self->returncode));
    add_log(reply, "stdout", request->stdout_path);
    add_log(reply, "stderr", request->stderr_path);
    return reply;
}

static double deadline_of(const run_message *message, const admitted_launch *launch) {
    if (message->deadline == DEADLINE_NONE)
        return INFINITY;
    return message->deadline == DEADLINE_APPROVED ? launch->deadline_s : message->deadline_s;
}

/* NULL if the message is not admitted, or its program cannot be started. */
static json_t *run(server *self, int client, const json_t *document, GError **error) {
    g_auto(run_message) message = {0};
    if (!run_message_read(&message, document, error))
        return NULL;
    const admitted_launch *launch = scope_match(self->scope, &message, error);
    if (!launch)
        return NULL;

    g_autofree char *run_id = g_strdup_printf("run-%06u", ++self->state.runs);
    g_autofree char *out = g_strdup_printf("%s/%s.stdout", self->scope->state_dir, run_id);
    g_autofree char *err = g_strdup_printf("%s/%s.stderr", self->scope->state_dir, run_id);
    const launch_request request = {.command = message.command,
                                    .environment = message.environment,
                                    .cwd = message.cwd,
                                    .stdout_path = out,
                                    .stderr_path = err,
                                    .deadline_s = deadline_of(&message, launch)};
    self->child = launch_spawn(&request, SPAWN_NEVER_KILLED, error);
    if (!self->child)
        return NULL;
    note_owner(self, run_id);

    g_autoptr(GError) unsafe = NULL;
    const watch_result how = watch(self, client, &request, &unsafe);
    if (how != CHILD_ENDED || !check_retirement(self, &request, &unsafe))
        seal(self, unsafe->message);
    return reply_to_run(self, how, &request);
}

static gboolean shut_down(server *self) {
    reap(self);
    if (self->state.unretired)
        return FALSE;

    self->state.shut_down = TRUE;
    save_state(self);
    return TRUE;
}

static json_t *read_request(int client) {
    g_autoptr(GString) line = g_string_new("");
    const double deadline = now_s() + CHANNEL_SILENCE_MS / 1e3;

    channel_state state;
    while ((state = channel_receive(client, line, MAX_REQUEST)) == CHANNEL_WAITING &&
           now_s() < deadline)
        poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, POLL_MS);
    return state == CHANNEL_LINE ? json_parse(line->str, line->len, NULL) : NULL;
}

static gboolean is_owner(int client) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static json_t *answer(server *self, int client) {
    if (!is_owner(client))
        return reply_refused("only the supervisor's owner may connect");

    g_autoptr(json_t) request = read_request(client);
    if (g_str_equal(json_text_at(request, "action"), "shutdown"))
        return shut_down(self) ? reply_new("shutdown")
                               : reply_refused("a process of the last run has not retired");

    if (!self->state.seal_reason) {
        g_autoptr(GError) error = NULL;
        json_t *reply = run(self, client, request, &error);
        if (reply)
            return reply;
        seal(self, error->message);
    }
    return reply_with_state(self, "refused");
}

static void serve_client(server *self, int listener) {
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;

    g_autoptr(json_t) reply = answer(self, client);
    if (!channel_reply(client, reply) && g_str_equal(json_text_at(reply, "status"), "completed"))
        seal(self, "the client was lost before it had its reply");
    close(client);
}

static void serve(server *self, int listener) {
    struct pollfd watched[] = {{.fd = listener, .events = POLLIN},
                               {.fd = interrupt_watch(), .events = POLLIN}};
    while (!self->state.shut_down) {
        poll(watched, G_N_ELEMENTS(watched), self->state.unretired ? POLL_MS : -1);
        reap(self);

        /* A signal is a request to shut down, and waits like any other until all has retired. */
        if (interrupt_pending()) {
            watched[1].fd = -1;
            if (shut_down(self))
                return;
        }
        serve_client(self, listener);
    }
}

/* The lock is held for life, which is how others know that this process is alive. */
static gboolean claim_folder(const char *folder, const char *config_copy, GError **error) {
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return FAIL_ERRNO(error, folder);

    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return FAIL_ERRNO(error, folder);
    if (g_file_test(config_copy, G_FILE_TEST_EXISTS) || flock(lock, LOCK_EX | LOCK_NB) != 0)
        return FAIL(error,
                    "%s: a scope has been admitted here before; once the hardware is known to be "
                    "safe, serve from a new state folder",
                    folder);
    return TRUE;
}

gboolean supervisor_serve(const supervisor_scope *scope, GError **error) {
    g_autofree char *config_copy = g_build_filename(scope->state_dir, "scope.json", NULL);
    if (!claim_folder(scope->state_dir, config_copy, error))
        return FALSE;

    interrupt_watch();
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int listener = channel_listen(scope->socket_path, error);
    if (listener < 0)
        return FALSE;

    server self = {.scope = scope,
                   .state = {.pid = getpid(), .socket_path = g_strdup(scope->socket_path)}};
    gboolean ready = scope_link_folder(scope->socket_path, scope->state_dir, error) &&
                     json_file_write(config_copy, scope->config, error) &&
                     scope_state_write(&self.state, scope->state_dir, error);
    if (ready) {
        fprintf(stderr, "boxgate: serving; export " SUPERVISOR_SOCKET_VARIABLE "=%s\n",
                scope->socket_path);
        serve(&self, listener);
    }

    unlink(scope->socket_path);
    close(listener);
    scope_state_clear(&self.state);
    return ready;
}
