/* The child has its own copy of the first frame. For each frame the parent sends a request, the
 * name and the block, which the child lays over that copy, and the child sends an answer. */
#include "check/apart.h"

#include "base/error.h"
#include "check/provider.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct provider_process {
    char *path;
    const fixture *frames;
    pid_t child; /* 0 if none is running */
    int socket;
};

typedef struct {
    uint32_t image_width, image_height;
    bg_transform transform;
    gsize name_size; /* with its NUL; 0 asks the child to finish */
} request;

/* Followed by packed detections, or by an error's message. */
typedef struct {
    gsize failed, size;
} answer;

static gboolean send_all(int socket, const void *data, gsize size) {
    for (ssize_t sent = 0; size > 0; data = (const char *)data + sent, size -= (gsize)sent)
        if ((sent = TEMP_FAILURE_RETRY(send(socket, data, size, MSG_NOSIGNAL))) <= 0)
            return FALSE;
    return TRUE;
}

static gboolean receive_all(int socket, void *data, gsize size) {
    for (ssize_t got = 0; size > 0; data = (char *)data + got, size -= (gsize)got)
        if ((got = TEMP_FAILURE_RETRY(recv(socket, data, size, 0))) <= 0)
            return FALSE;
    return TRUE;
}

/* FALSE when it is time to finish. */
static gboolean receive_frame(int socket, fixture_frame *frame) {
    request next;
    if (!receive_all(socket, &next, sizeof next) || next.name_size == 0)
        return FALSE;

    frame->frame.image_width = next.image_width;
    frame->frame.image_height = next.image_height;
    frame->frame.transform = next.transform;
    frame->name = g_realloc(frame->name, next.name_size);
    return receive_all(socket, frame->name, next.name_size) &&
           receive_all(socket, frame->data, frame->size);
}

static void send_answer(int socket, const bg_detections *found, const GError *error) {
    g_autoptr(GString) bytes = g_string_new(error ? error->message : "");
    if (found)
        detections_pack(found, bytes);

    fflush(stdout);
    const answer head = {error != NULL, bytes->len};
    if (!send_all(socket, &head, sizeof head) || !send_all(socket, bytes->str, bytes->len) || error)
        _exit(EXIT_FAILURE);
}

G_GNUC_NORETURN static void serve(const provider_process *self, fixture_frame *frame, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    GError *error = NULL;
    provider_state *provider = NULL;
    while (receive_frame(socket, frame)) {
        provider = provider ? provider : provider_state_new(self->path, self->frames, &error);
        g_autoptr(bg_detections) found =
            provider ? provider_decode_frame(provider, frame, &error) : NULL;
        send_answer(socket, found, error);
    }

    g_clear_pointer(&provider, provider_state_free);
    send_answer(socket, NULL, NULL);
    _exit(EXIT_SUCCESS);
}

static gboolean start(provider_process *self, const fixture_frame *first, GError **error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "no process could be started for the provider");

    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        serve(self, (fixture_frame *)first, ends[1]);
    }
    self->child = MAX(child, 0);
    self->socket = ends[0];
    close(ends[1]);

    const gint64 us =
        (gint64)(1e6 * options_real(&self->frames->settings, OPT_SCENARIO_TIMEOUT_SEC));
    const struct timeval timeout = {us / G_USEC_PER_SEC, us % G_USEC_PER_SEC};
    setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    return child > 0 || FAIL_ERRNO(error, "no process could be started for the provider");
}

/* A child that is already ending keeps its own status. */
static int stop(provider_process *self) {
    int status = 0;
    kill(self->child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(self->child, &status, 0));
    self->child = 0;
    return status;
}

/* The likeliest cause of a crash is a decoder that was written for another model or layout. */
static gboolean explain_silence(provider_process *self, const char *when, GError **error) {
    const gboolean is_late = errno == EAGAIN;
    const int status = stop(self);
    if (is_late)
        return FAIL(error, "the provider had not answered after %s s, %s",
                    options_text(&self->frames->settings, OPT_SCENARIO_TIMEOUT_SEC), when);
    if (!WIFSIGNALED(status))
        return FAIL(error, "the provider ended the process %s", when);

    return FAIL(error,
                "the provider crashed with signal %d (%s) %s\n  %s\n  Check that it was written "
                "for this model. Its create() should refuse any other.",
                WTERMSIG(status), g_strsignal(WTERMSIG(status)), when, self->frames->reading);
}

/* Sends a frame or, with NULL, the request to finish. Returns the answer's bytes. */
static GString *exchange(provider_process *self, const fixture_frame *frame, GError **error) {
    request next = {0};
    if (frame)
        next = (request){frame->frame.image_width, frame->frame.image_height,
                         frame->frame.transform, strlen(frame->name) + 1};
    g_autofree char *when =
        frame ? g_strdup_printf("on frame '%s'", frame->name) : g_strdup("after the last frame");
    g_autoptr(GString) bytes = g_string_new("");

    errno = 0;
    answer head;
    if (!send_all(self->socket, &next, sizeof next) ||
        (frame && (!send_all(self->socket, frame->name, next.name_size) ||
                   !send_all(self->socket, frame->data, frame->size))) ||
        !receive_all(self->socket, &head, sizeof head) ||
        !receive_all(self->socket, g_string_set_size(bytes, head.size)->str, head.size)) {
        explain_silence(self, when, error);
        return NULL;
    }
    return head.failed ? FAIL_NULL(error, "%s", bytes->str) : g_steal_pointer(&bytes);
}

provider_process *provider_process_new(const char *path, const fixture *frames) {
    provider_process *self = g_new(provider_process, 1);
    *self = (provider_process){.path = g_strdup(path), .frames = frames, .socket = -1};
    return self;
}

void provider_process_free(provider_process *self) {
    if (self->child)
        stop(self);
    if (self->socket >= 0)
        close(self->socket);
    g_free(self->path);
    g_free(self);
}

bg_detections *provider_process_decode(provider_process *self, const fixture_frame *frame,
                                       GError **error) {
    if (!self->child && !start(self, frame, error))
        return NULL;
    g_autoptr(GString) packed = exchange(self, frame, error);
    if (!packed)
        return NULL;

    const char *bytes = packed->str;
    gsize size = packed->len;
    bg_detections *found =
        detections_unpack(&bg_plan_describe(self->frames->plan)->extras, &bytes, &size);
    return found ? found
                 : FAIL_NULL(error, "the provider damaged its answer for '%s'", frame->name);
}

gboolean provider_process_finish(provider_process *self, GError **error) {
    g_autoptr(GString) nothing = exchange(self, NULL, error);
    return nothing != NULL;
}

GPtrArray *provider_decode_apart(const char *path, const fixture *frames, gboolean backwards,
                                 GError **error) {
    g_autoptr(provider_process) process = provider_process_new(path, frames);
    g_autoptr(GPtrArray) all = detections_list_new();
    for (guint count = frames->frames->len; all->len < count;) {
        const guint index = backwards ? count - 1 - all->len : all->len;
        bg_detections *found =
            provider_process_decode(process, frames->frames->pdata[index], error);
        if (!found)
            return NULL;
        g_ptr_array_insert(all, backwards ? 0 : -1, found);
    }
    return provider_process_finish(process, error) ? g_steal_pointer(&all) : NULL;
}
