/* The supervisor's socket: a Unix stream that carries one JSON line each way. */
#ifndef BOXGATE_LAUNCH_CHANNEL_H
#define BOXGATE_LAUNCH_CHANNEL_H

#include "base/json.h"

/* Each gives a descriptor that does not block, or -1. Only the owner can connect to the second. */
int channel_connect(const char *path, GError **error);
int channel_listen(const char *path, GError **error);

/* Gives up if the other side takes nothing for three seconds. */
gboolean channel_send(int fd, const json_t *message);

typedef enum { CHANNEL_WAITING, CHANNEL_LINE, CHANNEL_CLOSED, CHANNEL_OVERFLOW } channel_state;

/* Appends what has arrived to `line`, up to a newline. Anything after that is dropped. */
channel_state channel_receive(int fd, GString *line, gsize limit);

#endif
