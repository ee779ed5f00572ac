/* One ssh connection to a board: first to its shell, and then to the agent. It is the user's own
 * ssh with the user's own config, and nothing here touches host-key checking. No call waits for
 * longer than the timeout without a sign of life. */
#ifndef BOXGATE_DEVKIT_CONNECTION_H
#define BOXGATE_DEVKIT_CONNECTION_H

#include "devkit/agent/stream.h"
#include "devkit/error.h"

typedef struct {
    const char *host;                 /* as typed */
    const char *user, *port, *config; /* each may be NULL */
    int timeout_s;
} board_address;

typedef struct connection connection;

/* Starts ssh, with a POSIX shell at the other end, and does not wait for it. `address` must outlive
 * the connection. */
connection *connection_open(const board_address *address, GError **error);
void connection_close(connection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(connection, connection_close)

const board_address *connection_address(const connection *self);

/* Talking to the shell. A shell may read ahead, so send nothing more until it has answered. */

gboolean connection_write(connection *self, const void *data, gsize size, GError **error);
/* The rest of the next line that has `mark` in it. Others are what login scripts print. */
char *connection_read_line(connection *self, const char *mark, GError **error);

/* Talking to the agent. */

/* From now on, tells the agent at intervals that the launcher is still there. */
void connection_keep_alive(connection *self);

gboolean connection_send(connection *self, message_type type, const void *data, gsize size,
                         GError **error);
gboolean connection_request(connection *self, message_type type, const char *const *words,
                            GError **error);

/* The next reply, which lasts until the next call. REPLY_FAILED is DEVKIT_REFUSED. */
message *connection_receive(connection *self, GError **error);
/* The same, where any other type is an error. Its `words` are set. */
message *connection_expect(connection *self, message_type type, GError **error);
/* A request, and its REPLY_DONE. */
message *connection_ask(connection *self, message_type type, const char *const *words,
                        GError **error);

/* SIGINT, SIGTERM and SIGHUP end the connection. After this call, the first of them is passed on to
 * the board's command instead. */
void connection_forward_interrupt(connection *self, gboolean forward);

#endif
