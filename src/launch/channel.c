#include "launch/channel.h"

#include "base/error.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int open_socket(const char *path, gboolean listens, GError **error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path ||
        g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        (void)FAIL(error, "'%s': a socket's path has 1 to %zu bytes", path,
                   sizeof address.sun_path - 1);
        return -1;
    }
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* On Linux the file takes the socket's own mode, so it is never open to others. */
    if (fd >= 0 && (listens ? fchmod(fd, 0600) == 0 &&
                                  bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                                  listen(fd, 8) == 0
                            : connect(fd, (struct sockaddr *)&address, sizeof address) == 0))
        return fd;
    (void)FAIL_ERRNO(error, path);
    if (fd >= 0)
        close(fd);
    return -1;
}

int channel_connect(const char *path, GError **error) {
    return open_socket(path, FALSE, error);
}

int channel_listen(const char *path, GError **error) {
    return open_socket(path, TRUE, error);
}

gboolean channel_send(int fd, const json_t *message) {
    g_autofree char *body = json_format(message, JSON_COMPACT | JSON_REAL_PRECISION(15)),
                    *line = g_strconcat(body ? body : "", "\n", NULL);
    for (gsize sent = 0, size = strlen(line); sent < size;) {
        ssize_t more = send(fd, line + sent, size - sent, MSG_NOSIGNAL);
        if (more < 0 && (errno != EAGAIN || poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 3000) <= 0))
            return FALSE;
        sent += (gsize)MAX(more, 0);
    }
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
