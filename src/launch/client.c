/* A launch through a supervisor. It never probes, half-closes or retries, as each of those would
 * seal the scope of Neat's. */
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

/* The error of a supervisor that stays silent past the deadline. */
#define NO_REPLY_IN_TIME g_quark_from_static_string("boxgate-no-reply-in-time")

static gboolean check_still_waiting(channel_state state, gint64 deadline_us, GError **error) {
    if (state == CHANNEL_CLOSED)
        return FAIL(error, "it closed the connection without a reply");
    if (state == CHANNEL_OVERFLOW)
        return FAIL(error, "its reply is past the limit of %zu MiB", MAX_REPLY >> 20);
    if (interrupt_pending())
        return FAIL(error, "the run was interrupted by %s", interrupt_pending());

    if (g_get_monotonic_time() > deadline_us) {
        g_set_error(error, NO_REPLY_IN_TIME, 0, "it did not reply by the deadline");
        return FALSE;
    }
    return TRUE;
}

static gboolean await_reply(int fd, const launch_request *request, GString *line, GError **error) {
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                               {.fd = interrupt_watch(), .events = POLLIN}};
    gint64 beat_us = g_get_monotonic_time();
    const gint64 deadline_us = beat_us + (gint64)((request->deadline_s + PATIENCE_SECONDS) * 1e6);

    channel_state state;
    while ((state = channel_receive(fd, line, MAX_REPLY)) != CHANNEL_LINE) {
        if (!check_still_waiting(state, deadline_us, error))
            return FALSE;

        const gint64 now_us = g_get_monotonic_time();
        if (now_us >= beat_us + LAUNCH_TICK_MS * G_TIME_SPAN_MILLISECOND) {
            /* A failure does not matter: after EPIPE a reply may still be there to read. */
            send(fd, "H", 1, MSG_NOSIGNAL);
            beat_us = now_us;
            if (request->tick)
                request->tick(request->context);
        }
        poll(watched, G_N_ELEMENTS(watched), LAUNCH_TICK_MS - (int)((now_us - beat_us) / 1000));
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
    if (!answered)
        return NULL;

    json_t *reply = json_parse(line->str, line->len, NULL);
    return reply ? reply : FAIL_NULL(error, "its reply is not a line of JSON");
}

/* A child that has not retired may still be writing, so the copy stops at the present end. */
static gboolean copy_bytes(int source, int target) {
    const off_t size = lseek(source, 0, SEEK_END);
    for (off_t copied = 0; copied < size;)
        if (sendfile(target, source, &copied, (size_t)(size - copied)) <= 0)
            return FALSE;
    return TRUE;
}

static gboolean copy_log(const char *from, const char *to, GError **error) {
    int source = file_open(from, G_MAXSIZE, error);
    if (source < 0)
        return FALSE;

    int target = open(to, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    gboolean whole = (target >= 0 && copy_bytes(source, target)) || FAIL_ERRNO(error, to);
    close(source);
    if (target >= 0)
        close(target);
    return whole;
}

static gboolean copy_logs(const json_t *reply, const launch_request *request, GError **error) {
    return copy_log(json_text_at(reply, "stdout_path"), request->stdout_path, error) &&
           copy_log(json_text_at(reply, "stderr_path"), request->stderr_path, error);
}

static const char *refusal_reason(const json_t *reply) {
    static const char *const keys[] = {"fail_stop.reason", "fail_stop", "error"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (*json_text_at(reply, keys[i]))
            return json_text_at(reply, keys[i]);
    return "it did not prove that the scenario has retired";
}

static attempt_outcome fail_stop(const char *supervisor_status, const char *why,
                                 gboolean timed_out) {
    attempt_outcome outcome = {.kind = timed_out ? OUTCOME_TIMED_OUT : OUTCOME_ERROR,
                               .interrupted = interrupt_pending() != NULL,
                               .supervisor_status = g_strdup(supervisor_status),
                               .fail_stop = g_strdup(why)};
    if (!timed_out)
        outcome.error = g_strdup_printf("The launch through the supervisor failed (%.40s): %.500s.",
                                        supervisor_status, why);
    return outcome;
}

attempt_outcome supervised_outcome(const json_t *reply, const launch_request *request) {
    const char *said = json_text_at(reply, "status");
    const json_t *returncode = json_at(reply, "returncode");
    gboolean proven = g_str_equal(said, "completed") &&
                      json_is_true(json_at(reply, "retirement_proven")) &&
                      json_is_integer(returncode);
    if (!proven) {
        copy_logs(reply, request, NULL);
        return fail_stop(said, refusal_reason(reply), g_str_equal(said, "timeout"));
    }

    g_autoptr(GError) error = NULL;
    attempt_outcome outcome;
    if (copy_logs(reply, request, &error))
        outcome = (attempt_outcome){
            .kind = OUTCOME_EXITED,
            .returncode = (int)CLAMP(json_integer_value(returncode), -G_MAXINT, G_MAXINT),
            .supervisor_status = g_strdup(said)};
    else
        outcome = fail_stop(said, error->message, FALSE);
    outcome.retirement_proven = TRUE;
    return outcome;
}

attempt_outcome launch_supervised(const char *socket_path, const launch_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) message = run_message_write(request);
    g_autoptr(json_t) reply = exchange(socket_path, message, request, &error);
    if (!reply)
        return fail_stop("no_reply", error->message, error->domain == NO_REPLY_IN_TIME);
    if (json_number_at(reply, "schema") != 1 || !*json_text_at(reply, "status"))
        return fail_stop("no_reply", "its reply is not of schema 1", FALSE);
    return supervised_outcome(reply, request);
}

gboolean supervisor_shut_down(const char *socket_path, GError **error) {
    g_autoptr(json_t) message = json_pack("{s:s}", "action", "shutdown");
    g_autoptr(json_t) reply = exchange(socket_path, message, &(launch_request){0}, error);
    if (!reply)
        return FAIL_IN(error, "the supervisor");

    /* This is the one reply of Neat's supervisor that has no `schema`. */
    if (!g_str_equal(json_text_at(reply, "status"), "shutdown"))
        return FAIL(error, "the supervisor refused: %s", refusal_reason(reply));
    return TRUE;
}
