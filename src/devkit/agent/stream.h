/* Messages over a pair of descriptors, with a deadline on every wait. Both ends of the connection
 * use this, so it needs only the C library. */
#ifndef BOXGATE_DEVKIT_AGENT_STREAM_H
#define BOXGATE_DEVKIT_AGENT_STREAM_H

#include "devkit/agent/protocol.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    STREAM_OPEN,
    STREAM_CLOSED,    /* by the other end, or it sent something that is no message */
    STREAM_SILENT,    /* for the timeout */
    STREAM_CANCELLED, /* `cancel` became readable */
} stream_state;

typedef struct {
    int in, out; /* non-blocking */
    int cancel;  /* or -1 */
    int timeout_ms;
    stream_state state; /* why the last call that failed did so */
} message_stream;

/* Starts zeroed, and may be received into again and again. */
typedef struct {
    message_type type;
    size_t size;
    char *data;   /* followed by a NUL */
    char **words; /* set by message_split(); NULL-terminated */
} message;

/* Makes the descriptors non-blocking. */
message_stream stream_open(int in, int out, int timeout_ms);

/* Exactly `size` bytes, with no framing. */
bool stream_read(message_stream *self, void *data, size_t size);
bool stream_write(message_stream *self, const void *data, size_t size);

bool stream_send(message_stream *self, message_type type, const void *data, size_t size);
/* Sends the NULL-terminated `words`, each with its NUL. */
bool stream_send_words(message_stream *self, message_type type, const char *const *words);
bool stream_receive(message_stream *self, message *received);

/* Sets `words`, and returns how many there are. */
size_t message_split(message *self);
void message_clear(message *self);

#endif
