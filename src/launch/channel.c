#include "launch/channel.h"

#include "base/error.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

typedef gboolean (*attach_function)(int fd, const struct sockaddr_un *address);

static int open_socket(const char *path, int type, attach_function attach, GError **error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t longest = sizeof address.sun_path - 1;
    if (!*path || g_strlcpy(address.sun_path, path, longest + 1) > longest) {
        (void)FAIL(error, "'%s': a socket's path has 1 to %zu bytes", path, longest);
        return -1;
    }

    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && attach(fd, &address))
        return fd;

    (void)FAIL_ERRNO(error, path);
    if (fd >= 0)
        close(fd);
    return -1;
}

static gboolean connect_to(int fd, const struct sockaddr_un *address) {
    return connect(fd, (const struct sockaddr *)address, sizeof *address) == 0;
}

/* On Linux the file takes the socket's own mode, so it is never open to others. */
static gboolean listen_at(int fd, const struct sockaddr_un *address) {
    return fchmod(fd, 0600) == 0 &&
           bind(fd, (const struct sockaddr *)address, sizeof *address) == 0 && listen(fd, 8) == 0;
}

/* A datagram socket cannot connect to a stream, so nothing reaches the listener. But the kernel
 * says EPROTOTYPE only if it found an open socket, and ECONNREFUSED for a dead server's file. */
static gboolean find_stream(int fd, const struct sockaddr_un *address) {
    return connect_to(fd, address) || errno == EPROTOTYPE;
}

int channel_connect(const char *path, GError **error) {
    return open_socket(path, SOCK_STREAM, connect_to, error);
}

int channel_listen(const char *path, GError **error) {
    return open_socket(path, SOCK_STREAM, listen_at, error);
}

gboolean channel_is_listening(const char *path, GError **error) {
    int fd = open_socket(path, SOCK_DGRAM, find_stream, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

gssize channel_take_heartbeats(int fd) {
    char beats[4096];
    ssize_t got = recv(fd, beats, sizeof beats, 0);
    if (got < 0 && errno == EAGAIN)
        return 0;
    return got > 0 ? got : -1;
}

static gboolean send_line(int fd, const json_t *message, gboolean takes_heartbeats) {
    g_autofree char *body = json_format(message, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autofree char *line = g_strconcat(body ? body : "", "\n", NULL);

    gint64 moved_us = g_get_monotonic_time();
    for (gsize sent = 0, size = strlen(line); sent < size;) {
        ssize_t more = send(fd, line + sent, size - sent, MSG_NOSIGNAL);
        if (more > 0) {
            sent += (gsize)more;
            moved_us = g_get_monotonic_time();
            continue;
        }
        if (errno != EAGAIN || (g_get_monotonic_time() - moved_us) / 1000 >= CHANNEL_SILENCE_MS)
            return FALSE;

        takes_heartbeats = takes_heartbeats && channel_take_heartbeats(fd) >= 0;
        short events = takes_heartbeats ? POLLOUT | POLLIN : POLLOUT;
        poll(&(struct pollfd){.fd = fd, .events = events}, 1, CHANNEL_SILENCE_MS);
    }
    return TRUE;
}

gboolean channel_send(int fd, const json_t *message) {
    return send_line(fd, message, FALSE);
}

gboolean channel_reply(int fd, const json_t *message) {
    if (!send_line(fd, message, TRUE))
        return FALSE;

    shutdown(fd, SHUT_WR);
    const gint64 sent_us = g_get_monotonic_time();
    while (channel_take_heartbeats(fd) >= 0 &&
           (g_get_monotonic_time() - sent_us) / 1000 < CHANNEL_SILENCE_MS)
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, CHANNEL_SILENCE_MS);
    return TRUE;
}

channel_state channel_receive(int fd, GString *line, gsize limit) {
    char block[1 << 16];
    ssize_t got;
    while ((got = recv(fd, block, sizeof block, 0)) > 0) {
        const char *end = memchr(block, '\n', (size_t)got);
        g_string_append_len(line, block, end ? end - block : got);
        if (line->len > limit)
            return CHANNEL_OVERFLOW;
        if (end)
            return CHANNEL_LINE;
    }
    return got < 0 && errno == EAGAIN ? CHANNEL_WAITING : CHANNEL_CLOSED;
}
