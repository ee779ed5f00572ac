/* A launch through a supervisor. It never probes, half-closes or retries: each would seal Neat's.
 */
#include "launch/supervisor.h"

#include "base/error.h"
#include "base/files.h"
#include "launch/channel.h"
#include "launch/interrupt.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

/* A reply embeds both logs, in which a byte may take six to escape. */
#define MAX_REPLY (16 * SUPERVISOR_MAX_EMBEDDED_LOG)
/* How long after the deadline a reply may still come. */
enum { PATIENCE_SECONDS = 5 };

static gboolean await_reply(int fd, const launch_request *request, GString *line, GError **error) {
    struct pollfd watched[] = {{fd, POLLIN, 0}, {interrupt_watch(), POLLIN, 0}};
    gint64 beat = g_get_monotonic_time(),
           deadline = beat + (gint64)((request->deadline_s + PATIENCE_SECONDS) * 1e6);
    for (channel_state state; (state = channel_receive(fd, line, MAX_REPLY)) != CHANNEL_LINE;) {
        gint64 now = g_get_monotonic_time();
        if (state != CHANNEL_WAITING)
            return FAIL(error, state == CHANNEL_CLOSED ? "it closed the connection without a reply"
                                                       : "its reply is past the limit of 1 GiB");
        if (interrupt_pending())
            return FAIL(error, "the run was interrupted by %s", interrupt_pending());
        if (now > deadline) {
            g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN,
                        "it did not reply by the deadline");
            return FALSE;
        }
        if (now >= beat + LAUNCH_TICK_MS * G_TIME_SPAN_MILLISECOND) {
            /* After EPIPE a reply may still be there to read. */
            send(fd, "H", 1, MSG_NOSIGNAL);
            beat = now;
            if (request->tick)
                request->tick(request->context);
        }
        poll(watched, G_N_ELEMENTS(watched), LAUNCH_TICK_MS - (int)((now - beat) / 1000));
    }
    return TRUE;
}

static json_t *exchange(const char *socket_path, const json_t *message,
                        const launch_request *request, GError **error) {
    /* Connecting and leaving at once would seal the scope for nothing. */
    if (interrupt_pending())
        return FAIL_NULL(error, "the run was interrupted by %s", interrupt_pending());
    int fd = channel_connect(socket_path, error);
    if (fd < 0)
        return NULL;
    g_autoptr(GString) line = g_string_new("");
    channel_send(fd, message);
    gboolean answered = await_reply(fd, request, line, error);
    close(fd);
    g_autoptr(json_t) reply = answered ? json_parse(line->str, line->len, NULL) : NULL;
    if (answered && (json_number_at(reply, "schema") != 1 || !*json_text_at(reply, "status")))
        return FAIL_NULL(error, "its reply is not a JSON line of schema 1");
    return g_steal_pointer(&reply);
}

static gboolean copy_log(const char *from, const char *to, GError **error) {
    int source = file_open(from, G_MAXSIZE, error);
    if (source < 0)
        return FALSE;
    int target = open(to, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    /* A child that has not retired may still be writing, so the copy stops at today's end. */
    off_t copied = 0, size = lseek(source, 0, SEEK_END);
    while (target >= 0 && copied < size &&
           sendfile(target, source, &copied, (size_t)(size - copied)) > 0) {
    }
    gboolean whole = copied == size || FAIL_ERRNO(error, to);
    close(source);
    if (target >= 0)
        close(target);
    return whole;
}

static const char *refusal_reason(const json_t *reply) {
    for (const char *const *key = (const char *[]){"fail_stop.reason", "fail_stop", "error", NULL};
         *key; key++)
        if (*json_text_at(reply, *key))
            return json_text_at(reply, *key);
    return "it did not prove that the scenario has retired";
}

json_t *supervised_outcome(const json_t *reply, const GError *error,
                           const launch_request *request) {
    g_autoptr(GError) copying = NULL;
    const char *status = reply ? json_text_at(reply, "status") : "no_reply";
    gboolean proven = g_str_equal(status, "completed") &&
                      json_is_true(json_at(reply, "retirement_proven")) &&
                      json_is_integer(json_at(reply, "returncode"));
    if (proven || json_at(reply, "stdout_path"))
        (void)(copy_log(json_text_at(reply, "stdout_path"), request->stdout_path, &copying) &&
               copy_log(json_text_at(reply, "stderr_path"), request->stderr_path, &copying));
    json_t *outcome =
        json_pack("{s:s, s:b}", "supervisor_status", status, "retirement_proven", proven);
    if (proven && !copying) {
        json_object_set(outcome, "returncode", json_at(reply, "returncode"));
        return outcome;
    }
    const char *why = error ? error->message : proven ? copying->message : refusal_reason(reply);
    g_autofree char *sentence =
        g_strdup_printf("The launch through the supervisor failed (%.40s): %.500s.", status, why);
    json_object_set_new(outcome, "fail_stop", json_pack("{s:o}", "reason", json_text(why)));
    if (g_str_equal(status, "timeout") || g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_AGAIN))
        json_object_set_new(outcome, "timed_out", json_true());
    else
        json_object_set_new(outcome, "error", json_text(sentence));
    return outcome;
}

json_t *launch_supervised(const char *socket_path, const launch_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = run_message_write(request),
                      reply = exchange(socket_path, message, request, &error);
    return supervised_outcome(reply, error, request);
}

gboolean supervisor_shut_down(const char *socket_path, GError **error) {
    g_autoptr(json_t) message = json_pack("{s:s}", "action", "shutdown"),
                      reply = exchange(socket_path, message, &(launch_request){0}, error);
    if (!reply)
        return FAIL_IN(error, "the supervisor");
    return !g_str_equal(json_text_at(reply, "status"), "refused") ||
           FAIL(error, "the supervisor refused: %s", refusal_reason(reply));
}
