/* The supervisor's socket: a Unix stream that carries one JSON line each way. */
#ifndef BOXGATE_LAUNCH_CHANNEL_H
#define BOXGATE_LAUNCH_CHANNEL_H

#include "base/json.h"

/* A peer that neither sends nor takes anything for this long is lost. */
enum { CHANNEL_SILENCE_MS = 3000 };

/* Each gives a descriptor that does not block, or -1. Only the owner can connect to the second. */
int channel_connect(const char *path, GError **error);
int channel_listen(const char *path, GError **error);

/* Whether some process has the socket open. That process is not told of the question. */
gboolean channel_is_listening(const char *path, GError **error);

/* The client's line. FALSE if the server is lost. */
gboolean channel_send(int fd, const json_t *message);

/* The server's line. FALSE if the client is lost. A client may go on sending heartbeats until it
 * has read all of it, so this takes them meanwhile, and then waits briefly for it to hang up. */
gboolean channel_reply(int fd, const json_t *message);

typedef enum { CHANNEL_WAITING, CHANNEL_LINE, CHANNEL_CLOSED, CHANNEL_OVERFLOW } channel_state;

/* Appends what has arrived to `line`, up to a newline. Anything after that is dropped. */
channel_state channel_receive(int fd, GString *line, gsize limit);

/* Drops the heartbeats that have arrived. Gives how many, or -1 once the client has hung up. */
gssize channel_take_heartbeats(int fd);

#endif
