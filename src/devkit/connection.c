#include "devkit/connection.h"

#include "launch/interrupt.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SIGNS_OF_LIFE = 6,    /* sent in each timeout */
    LOGIN_SECONDS = 120,  /* for typing a password; sshd allows as long */
    CLOSING_SECONDS = 5,  /* for ssh to exit by itself */
    LINE_BYTES = 1 << 20, /* of what login scripts print */
};

struct connection {
    const board_address *address;
    GPid ssh;
    message_stream stream;
    message reply;
    gboolean answered; /* the shell has said something */
    gboolean forwards_interrupt;

    /* A thread sends the signs of life, since the launcher may be busy or blocked on its output. */
    GThread *keeper;
    GMutex sending;
    GCond closing;
    gboolean is_closing;
};

/* ssh stays in the terminal's group to ask for passwords, but Ctrl-C is for boxgate to pass on. */
static void prepare_ssh(G_GNUC_UNUSED gpointer data) {
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

/* The command is constant, so it does not matter how the user's login shell treats quotes. */
static GStrv ssh_command(const board_address *address) {
    g_autofree char *connect_timeout = g_strdup_printf("ConnectTimeout=%d", address->timeout_s);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "ssh", "-T", "-C", "-o", connect_timeout, NULL);

    /* The host's entry may be meant for a login that attaches to tmux, or for a tunnel. */
    static const char *const overridden[] = {"RemoteCommand=none", "ClearAllForwardings=yes",
                                             "StdinNull=no", "SessionType=default",
                                             "ForkAfterAuthentication=no"};
    for (size_t i = 0; i < G_N_ELEMENTS(overridden); i++)
        g_strv_builder_add_many(argv, "-o", overridden[i], NULL);

    const char *const optional[][2] = {
        {"-F", address->config}, {"-l", address->user}, {"-p", address->port}};
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (optional[i][1] && *optional[i][1])
            g_strv_builder_add_many(argv, optional[i][0], optional[i][1], NULL);

    g_strv_builder_add_many(argv, "--", address->host, "exec", "sh", NULL);
    return g_strv_builder_end(argv);
}

static gboolean may_ask_for_password(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0 || g_getenv("SSH_ASKPASS");
}

connection *connection_open(const board_address *address, GError **error) {
    g_auto(GStrv) argv = ssh_command(address);
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES;
    int interrupts = interrupt_watch(), to, from;
    GPid ssh;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL, flags, prepare_ssh, NULL, &ssh, &to, &from,
                                  NULL, &cause)) {
        (void)FAIL_AS(error, DEVKIT_UNREACHABLE, "%s; install an ssh client", cause->message);
        return NULL;
    }

    int login_s = MAX(address->timeout_s, may_ask_for_password() ? LOGIN_SECONDS : 0);
    connection *self = g_new0(connection, 1);
    self->address = address;
    self->ssh = ssh;
    self->stream = stream_open(from, to, login_s * 1000);
    self->stream.cancel = interrupts;
    g_mutex_init(&self->sending);
    g_cond_init(&self->closing);
    return self;
}

static gboolean ssh_exits_in_time(const connection *self) {
    gint64 deadline = g_get_monotonic_time() + CLOSING_SECONDS * G_TIME_SPAN_SECOND;
    while (waitpid(self->ssh, NULL, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline)
            return FALSE;
        g_usleep(500);
    }
    return TRUE;
}

void connection_close(connection *self) {
    /* SIGTERM lets ssh restore the terminal, if it was asking for a password. */
    if (self->stream.state != STREAM_OPEN)
        kill(self->ssh, SIGTERM);

    g_mutex_lock(&self->sending);
    self->is_closing = TRUE;
    g_cond_signal(&self->closing);
    g_mutex_unlock(&self->sending);
    if (self->keeper)
        g_thread_join(self->keeper);

    close(self->stream.out);
    close(self->stream.in);
    if (!ssh_exits_in_time(self)) {
        kill(self->ssh, SIGKILL);
        waitpid(self->ssh, NULL, 0);
    }

    g_mutex_clear(&self->sending);
    g_cond_clear(&self->closing);
    message_clear(&self->reply);
    g_free(self);
}

const board_address *connection_address(const connection *self) {
    return self->address;
}

static gboolean explain(const connection *self, GError **error) {
    const char *host = self->address->host;
    int seconds = self->stream.timeout_ms / 1000;
    gboolean silent = self->stream.state == STREAM_SILENT;

    if (self->stream.state == STREAM_CANCELLED)
        return FAIL_AS(error, DEVKIT_INTERRUPTED, "interrupted by %s", interrupt_pending());
    if (!self->answered && silent)
        return FAIL_AS(error, DEVKIT_UNREACHABLE,
                       "%s cannot be reached: no shell answered in %d s; check that `ssh %s` works",
                       host, seconds, host);
    if (!self->answered)
        return FAIL_AS(error, DEVKIT_UNREACHABLE, "%s cannot be reached; check that `ssh %s` works",
                       host, host);
    if (silent)
        return FAIL_AS(error, DEVKIT_LOST,
                       "the connection to %s was lost: the board was silent for %d s", host,
                       seconds);
    return FAIL_AS(error, DEVKIT_LOST, "the connection to %s was lost", host);
}

gboolean connection_write(connection *self, const void *data, gsize size, GError **error) {
    return stream_write(&self->stream, data, size) || explain(self, error);
}

/* Byte by byte, since the agent's first message may follow the line. */
char *connection_read_line(connection *self, const char *mark, GError **error) {
    g_autoptr(GString) line = g_string_new("");
    for (char next; line->len < LINE_BYTES && stream_read(&self->stream, &next, 1);) {
        if (next != '\n') {
            g_string_append_c(line, next);
            continue;
        }

        const char *marked = memmem(line->str, line->len, mark, strlen(mark));
        if (marked) {
            self->answered = TRUE;
            self->stream.timeout_ms = self->address->timeout_s * 1000;
            return g_strdup(marked + strlen(mark));
        }
        g_string_truncate(line, 0);
    }

    explain(self, error);
    return NULL;
}

/* A sign of life that would have to wait is not needed: the agent has yet to read the last ones. */
static gpointer send_signs_of_life(gpointer data) {
    connection *self = data;
    message_stream impatient = {.in = -1, .out = self->stream.out, .cancel = -1};
    gint64 interval = self->address->timeout_s * G_TIME_SPAN_SECOND / SIGNS_OF_LIFE;

    g_mutex_lock(&self->sending);
    while (!self->is_closing)
        if (!g_cond_wait_until(&self->closing, &self->sending, g_get_monotonic_time() + interval))
            stream_send(&impatient, MESSAGE_ALIVE, NULL, 0);
    g_mutex_unlock(&self->sending);
    return NULL;
}

void connection_keep_alive(connection *self) {
    self->keeper = g_thread_new("keep-alive", send_signs_of_life, self);
}

/* An agent that cannot store a file says why and exits, and that is what makes a write fail. */
static gboolean explain_send(connection *self, GError **error) {
    if (self->stream.state != STREAM_CLOSED)
        return explain(self, error);
    while (connection_receive(self, error))
        continue;
    return FALSE;
}

gboolean connection_send(connection *self, message_type type, const void *data, gsize size,
                         GError **error) {
    g_mutex_lock(&self->sending);
    gboolean sent = stream_send(&self->stream, type, data, size);
    g_mutex_unlock(&self->sending);
    return sent || explain_send(self, error);
}

gboolean connection_request(connection *self, message_type type, const char *const *words,
                            GError **error) {
    g_mutex_lock(&self->sending);
    gboolean sent = stream_send_words(&self->stream, type, words);
    g_mutex_unlock(&self->sending);
    return sent || explain_send(self, error);
}

void connection_forward_interrupt(connection *self, gboolean forward) {
    self->forwards_interrupt = forward;
}

static gboolean pass_on_interrupt(connection *self, GError **error) {
    struct signalfd_siginfo received;
    if (read(self->stream.cancel, &received, sizeof received) != sizeof received)
        return TRUE;

    self->forwards_interrupt = FALSE;
    g_autofree char *number = g_strdup_printf("%u", received.ssi_signo);
    return connection_request(self, REQUEST_SIGNAL, (const char *[]){number, NULL}, error);
}

/* An interrupt that is to be passed on is taken between messages, so that none is cut in two. */
static gboolean receive_any(connection *self, GError **error) {
    message_stream *stream = &self->stream;
    struct pollfd watched[] = {{stream->in, POLLIN, 0}, {stream->cancel, POLLIN, 0}};
    if (self->forwards_interrupt && poll(watched, 2, stream->timeout_ms) == 0) {
        stream->state = STREAM_SILENT;
        return explain(self, error);
    }
    if (watched[1].revents && !pass_on_interrupt(self, error))
        return FALSE;

    stream->cancel = self->forwards_interrupt ? -1 : watched[1].fd;
    gboolean received = stream_receive(stream, &self->reply);
    stream->cancel = watched[1].fd;
    return received || explain(self, error);
}

message *connection_receive(connection *self, GError **error) {
    do {
        if (!receive_any(self, error))
            return NULL;
    } while (self->reply.type == MESSAGE_ALIVE);

    if (self->reply.type != REPLY_FAILED)
        return &self->reply;
    g_set_error_literal(error, DEVKIT_ERROR, DEVKIT_REFUSED, self->reply.data);
    return NULL;
}

message *connection_expect(connection *self, message_type type, GError **error) {
    message *reply = connection_receive(self, error);
    if (!reply)
        return NULL;
    if (reply->type != type)
        return FAIL_NULL(error, "something else on the board is writing to the connection");

    message_split(reply);
    return reply;
}

message *connection_ask(connection *self, message_type type, const char *const *words,
                        GError **error) {
    if (!connection_request(self, type, words, error))
        return NULL;
    return connection_expect(self, REPLY_DONE, error);
}
