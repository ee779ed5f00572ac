/* The server. It never signals its child, which may still own DMA. */
#include "launch/supervisor.h"

#include "base/error.h"
#include "base/files.h"
#include "host/sysfs.h"
#include "launch/channel.h"
#include "launch/interrupt.h"
#include "launch/scope.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SILENCE_US = 3000000, POLL_MS = 20, EMBEDDED_BYTES = 65536, MAX_REQUEST = 4 << 20 };

typedef struct {
    const json_t *scope;
    const char *folder;
    json_t *fail_stop; /* once sealed */
    json_t *owner;     /* of the latest run */
    GPid child;        /* until it has been reaped */
    int returncode;
    gboolean unretired, stopped;
    guint runs;
} server;

static void save_state(const server *self) {
    const char *state = self->stopped     ? "shut_down"
                        : self->fail_stop ? "sealed"
                        : self->unretired ? "running"
                                          : "ready";
    g_autoptr(json_t) document =
        json_pack("{s:i, s:s, s:i, s:O, s:i, s:b, s:O?, s:O?}", "schema", 1, "state", state, "pid",
                  getpid(), "socket", json_at(self->scope, "socket"), "runs", self->runs,
                  "unretired", self->unretired, "fail_stop", self->fail_stop, "owner", self->owner);
    g_autofree char *path = g_build_filename(self->folder, "state.json", NULL);
    g_autoptr(GError) error = NULL;
    if (!json_file_write(path, document, &error))
        fprintf(stderr, "boxgate: %s\n", error->message);
}

static void seal(server *self, const char *reason) {
    if (self->fail_stop)
        return;
    self->fail_stop = json_pack("{s:o, s:o}", "reason", json_text(reason), "timestamp", json_now());
    fprintf(stderr, "boxgate: the scope is sealed: %s\n", reason);
    save_state(self);
}

static void reap(server *self) {
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        if (ended == self->child) {
            self->returncode = launch_returncode(status);
            self->child = 0;
        }
    if (ended < 0 && self->unretired) {
        self->unretired = FALSE;
        save_state(self);
    }
}

static json_t *owner_of(GPid child, const char *run_id) {
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", child), *text = NULL,
                    *boot = host_read_line("/proc/sys/kernel/random/boot_id");
    const char *after_name =
        g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", -1);
    json_int_t ticks = g_strv_length(fields) > 20 ? g_ascii_strtoll(fields[20], NULL, 10) : 0;
    return json_pack("{s:i, s:I, s:o, s:s}", "pid", child, "start_ticks", ticks, "boot_id",
                     json_text(boot), "run_id", run_id);
}

/* Waits for the child while the client keeps beating. Returns the reply's status. */
static const char *watch(server *self, int client, double deadline_s) {
    gint64 heard = g_get_monotonic_time(), deadline = heard + (gint64)(deadline_s * 1e6);
    for (reap(self); self->child; reap(self)) {
        char beats[4096];
        poll(&(struct pollfd){client, POLLIN, 0}, 1, POLL_MS);
        ssize_t got = recv(client, beats, sizeof beats, 0);
        gboolean gone = got == 0 || (got < 0 && errno != EAGAIN);
        gint64 now = g_get_monotonic_time();
        heard = got > 0 ? now : heard;
        if (gone || now - heard > SILENCE_US || now > deadline) {
            seal(self,
                 now > deadline ? "a run passed its deadline" : "the client was lost during a run");
            return now > deadline ? "timeout" : "fail_stop";
        }
    }
    if (self->returncode < 0 || self->unretired)
        seal(self,
             self->returncode < 0 ? "a run died by a signal" : "a descendant outlived its run");
    return self->fail_stop ? "fail_stop" : "completed";
}

static json_t *beginning_of(const char *path) {
    g_autofree char *text = g_malloc(EMBEDDED_BYTES);
    int fd = file_open(path, G_MAXSIZE, NULL);
    ssize_t got = fd >= 0 ? read(fd, text, EMBEDDED_BYTES) : 0;
    if (fd >= 0)
        close(fd);
    g_autofree char *valid = g_utf8_make_valid(text, MAX(got, 0));
    return json_string(valid);
}

static GStrv environment_of(json_t *variables) {
    GStrv environment = g_new0(char *, json_object_size(variables) + 1), next = environment;
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        *next++ = g_strconcat(name, "=", json_string_value(value), NULL);
    return environment;
}

/* NULL, with the scope sealed, if it cannot be started. */
static json_t *run(server *self, int client, json_t *message) {
    g_autofree char *run_id = g_strdup_printf("run-%06u", ++self->runs);
    g_autofree char *out = g_strdup_printf("%s/%s.stdout", self->folder, run_id),
                    *err = g_strdup_printf("%s/%s.stderr", self->folder, run_id);
    g_auto(GStrv) command = json_to_strv(json_at(message, "command")),
                  environment = environment_of(json_at(message, "env"));
    g_autoptr(GError) error = NULL;
    self->child = launch_spawn(&(launch_request){command, environment, json_text_at(message, "cwd"),
                                                 out, err, 0, NULL, NULL},
                               FALSE, &error);
    if (!self->child) {
        seal(self, error->message);
        return NULL;
    }
    json_decref(self->owner);
    self->owner = owner_of(self->child, run_id);
    self->unretired = TRUE;
    save_state(self);
    const char *status = watch(self, client, json_number_at(message, "deadline_sec"));
    return json_pack("{s:i, s:s, s:s, s:o*, s:b, s:o, s:o, s:o, s:o, s:O, s:O*}", "schema", 1,
                     "status", status, "run_id", run_id, "returncode",
                     self->fail_stop ? NULL : json_integer(self->returncode), "retirement_proven",
                     !self->fail_stop, "stdout", beginning_of(out), "stderr", beginning_of(err),
                     "stdout_path", json_text(out), "stderr_path", json_text(err), "owner",
                     self->owner, "fail_stop", self->fail_stop);
}

static json_t *shut_down(server *self) {
    reap(self);
    if (self->unretired)
        return json_pack("{s:i, s:s, s:s}", "schema", 1, "status", "refused", "error",
                         "a process of the last run has not retired");
    self->stopped = TRUE;
    save_state(self);
    return json_pack("{s:i, s:s}", "schema", 1, "status", "shutdown");
}

static json_t *read_request(int client) {
    g_autoptr(GString) line = g_string_new("");
    channel_state state;
    gint64 deadline = g_get_monotonic_time() + SILENCE_US;
    while ((state = channel_receive(client, line, MAX_REQUEST)) == CHANNEL_WAITING &&
           g_get_monotonic_time() < deadline)
        poll(&(struct pollfd){client, POLLIN, 0}, 1, POLL_MS);
    return state == CHANNEL_LINE ? json_parse(line->str, line->len, NULL) : NULL;
}

static json_t *answer(server *self, int client) {
    struct ucred peer;
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        peer.uid != geteuid())
        return json_pack("{s:i, s:s, s:s}", "schema", 1, "status", "refused", "error",
                         "only the supervisor's owner may connect");
    g_autoptr(json_t) message = read_request(client);
    if (g_str_equal(json_text_at(message, "action"), "shutdown"))
        return shut_down(self);
    g_autoptr(GError) mismatch = NULL;
    if (!self->fail_stop && !scope_match(self->scope, message, &mismatch))
        seal(self, mismatch->message);
    json_t *reply = self->fail_stop ? NULL : run(self, client, message);
    return reply ? reply
                 : json_pack("{s:i, s:s, s:O}", "schema", 1, "status", "refused", "fail_stop",
                             self->fail_stop);
}

static void serve(server *self, int listener) {
    struct pollfd watched[] = {{listener, POLLIN, 0}, {interrupt_watch(), POLLIN, 0}};
    while (!self->stopped) {
        poll(watched, G_N_ELEMENTS(watched), self->unretired ? POLL_MS : -1);
        reap(self);
        /* A signal is a request to shut down, and waits like any other until all has retired. */
        watched[1].fd = interrupt_pending() ? -1 : watched[1].fd;
        if (interrupt_pending() && !self->unretired)
            json_decref(shut_down(self));
        int client =
            self->stopped ? -1 : accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (client < 0)
            continue;
        g_autoptr(json_t) reply = answer(self, client);
        if (!channel_send(client, reply) && g_str_equal(json_text_at(reply, "status"), "completed"))
            seal(self, "the client was lost before it had its reply");
        close(client);
    }
}

gboolean supervisor_serve(const json_t *scope, GError **error) {
    server self = {.scope = scope, .folder = json_text_at(scope, "state_dir")};
    const char *socket_path = json_text_at(scope, "socket");
    g_autofree char *admitted = g_build_filename(self.folder, "scope.json", NULL);
    if (g_mkdir_with_parents(self.folder, 0700) != 0)
        return FAIL_ERRNO(error, self.folder);
    /* Held for life, which is how `status` knows that this process is alive. */
    int lock = open(self.folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0 || g_file_test(admitted, G_FILE_TEST_EXISTS) ||
        flock(lock, LOCK_EX | LOCK_NB) != 0)
        return FAIL(error,
                    "%s: a scope has been admitted here before; once the hardware is known to be "
                    "safe, serve from a new state folder",
                    self.folder);
    interrupt_watch();
    int listener = channel_listen(socket_path, error);
    if (listener < 0)
        return FALSE;
    if (json_file_write(admitted, scope, error)) {
        signal(SIGCHLD, SIG_DFL);
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        save_state(&self);
        fprintf(stderr, "boxgate: serving; export " SUPERVISOR_SOCKET_VARIABLE "=%s\n",
                socket_path);
        serve(&self, listener);
    }
    unlink(socket_path);
    close(listener);
    json_decref(self.fail_stop);
    json_decref(self.owner);
    return self.stopped;
}

json_t *supervisor_status(const char *state_dir, GError **error) {
    g_autofree char *path = g_build_filename(state_dir, "state.json", NULL);
    json_t *state = json_file_read(path, error);
    int lock = state ? open(state_dir, O_RDONLY | O_CLOEXEC) : -1;
    if (lock >= 0) {
        json_object_set_new(state, "alive", json_boolean(flock(lock, LOCK_SH | LOCK_NB) != 0));
        close(lock);
    }
    return state;
}
