#include "devkit/link.h"

#include "base/error.h"
#include "launch/interrupt.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* A command comes as the mark and its length on a line, and then its text. Lines without the mark
 * are skipped, so data can never be taken for a command. The mark and three digits end its output.
 */
#define AGENT                                                                                      \
    "while read -r mark size; do [ \"$mark\" = %s ] || continue; eval \"$(head -c \"$size\")\"; "  \
    "printf '\\036%%s%%03d' \"$mark\" $?; done"

enum { END_BYTES = 1 + 36 + 3 };

/* ssh stays in the terminal's group to ask for passwords, but Ctrl-C is for boxgate to pass on. */
static void prepare_ssh(G_GNUC_UNUSED gpointer data) {
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_IGN);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static GStrv ssh_command(const board_address *address, const char *mark) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    /* ssh refuses a command if the host's entry has its own, as for attaching to tmux. */
    g_strv_builder_add_many(argv, "ssh", "-T", "-o", "RemoteCommand=none", "-o",
                            "ServerAliveInterval=10", "-o", "ConnectTimeout=20", NULL);
    const char *const optional[][2] = {
        {"-F", address->config}, {"-l", address->user}, {"-p", address->port}};
    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++)
        if (optional[i][1] && *optional[i][1])
            g_strv_builder_add_many(argv, optional[i][0], optional[i][1], NULL);
    g_autofree char *agent = g_strdup_printf(AGENT, mark), *quoted = g_shell_quote(agent);
    g_strv_builder_add_many(argv, "--", address->host, "exec", "sh", "-c", quoted, NULL);
    return g_strv_builder_end(argv);
}

board_link *link_open(const board_address *address, GError **error) {
    g_autoptr(board_link) self = g_new0(board_link, 1);
    self->mark = g_uuid_string_random();
    g_auto(GStrv) argv = ssh_command(address, self->mark);
    interrupt_watch();
    if (!g_spawn_async_with_pipes(
            NULL, argv, NULL,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, prepare_ssh,
            NULL, &self->ssh, &self->to, &self->from, NULL, error))
        return NULL;
    /* This also takes up whatever the board's login scripts print. */
    if (link_run(self, ":", NULL, NULL) != 0)
        return FAIL_NULL(error, "%s cannot be reached; check that `ssh %s` works", address->host,
                         address->host);
    return g_steal_pointer(&self);
}

void link_close(board_link *self) {
    if (self->ssh) {
        close(self->to);
        close(self->from);
        if (self->lost)
            kill(self->ssh, SIGTERM);
        waitpid(self->ssh, NULL, 0);
    }
    g_free(self->mark);
    g_free(self);
}

static void send_bytes(board_link *self, const char *data, gsize size) {
    while (size > 0 && !self->lost) {
        ssize_t sent = write(self->to, data, MIN(size, 1 << 20));
        self->lost = sent < 0 || (size > (gsize)sent && interrupt_pending());
        data += MAX(sent, 0);
        size -= (gsize)MAX(sent, 0);
    }
}

/* In parentheses, so that a command which a lost connection cuts short is a syntax error. */
static void send_command(board_link *self, const char *script, const char *const *arguments) {
    g_autoptr(GString) command = g_string_new("(set --");
    for (; arguments && *arguments; arguments++) {
        g_autofree char *quoted = g_shell_quote(*arguments);
        g_string_append_printf(command, " %s", quoted);
    }
    g_string_append_printf(command, "\n%s\n)", script);
    g_autofree char *framed = g_strdup_printf("%s %zu\n%s", self->mark, command->len, command->str);
    send_bytes(self, framed, strlen(framed));
}

/* Passes on all that cannot be the start of the ending. Returns the status once that has come. */
static int deliver(const board_link *self, GString *pending, const link_streams *streams) {
    const char *tail = pending->str + pending->len - MIN(pending->len, END_BYTES);
    const char *end = memrchr(tail, '\036', (size_t)(pending->str + pending->len - tail));
    gsize ready = end ? (gsize)(end - pending->str) : pending->len;
    int status = pending->len - ready == END_BYTES && g_str_has_prefix(end + 1, self->mark)
                     ? (int)strtol(end + END_BYTES - 3, NULL, 10)
                     : -1;
    if (streams->output)
        streams->output(streams->context, pending->str, ready);
    g_string_erase(pending, 0, (gssize)ready);
    return status;
}

int link_run(board_link *self, const char *script, const char *const *arguments,
             const link_streams *streams) {
    streams = streams ? streams : &(const link_streams){0};
    send_command(self, script, arguments);
    if (streams->input)
        send_bytes(self, g_bytes_get_data(streams->input, NULL), g_bytes_get_size(streams->input));
    /* After one interruption the evidence is still fetched, so only a new one is watched for. */
    struct pollfd watched[] = {
        {self->from, POLLIN, 0},
        {interrupt_pending() && !streams->stoppable ? -1 : interrupt_watch(), POLLIN, 0}};
    g_autoptr(GString) pending = g_string_new("");
    int status = -1;
    while (status < 0 && !self->lost) {
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[1].revents) {
            watched[1].fd = -1;
            self->lost = !streams->stoppable;
            send_bytes(self, "\n", 1);
        }
        char block[1 << 16];
        ssize_t got = watched[0].revents ? read(self->from, block, sizeof block) : 0;
        self->lost |= watched[0].revents && got <= 0;
        g_string_append_len(pending, block, MAX(got, 0));
        status = deliver(self, pending, streams);
    }
    return status;
}

static void collect(void *text, const char *data, gsize size) {
    g_string_append_len(text, data, (gssize)size);
}

char *link_ask(board_link *self, const char *script, const char *const *arguments) {
    GString *text = g_string_new("");
    int status =
        link_run(self, script, arguments, &(link_streams){.output = collect, .context = text});
    char *answer = g_string_free(text, status != 0);
    return answer ? g_strchomp(answer) : NULL;
}
