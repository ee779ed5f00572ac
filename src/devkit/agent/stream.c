#include "devkit/agent/stream.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A message is its type in a byte, its size in four (little-endian), and then its content. */
enum { HEADER_BYTES = 5, MAX_MESSAGE_BYTES = 64 << 20 };

static void *resize(void *memory, size_t size) {
    void *resized = realloc(memory, size);
    if (!resized)
        abort();
    return resized;
}

static bool fail(message_stream *self, stream_state state) {
    self->state = state;
    return false;
}

message_stream stream_open(int in, int out, int timeout_ms) {
    fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
    fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
    return (message_stream){.in = in, .out = out, .cancel = -1, .timeout_ms = timeout_ms};
}

static int unread_bytes(const message_stream *self) {
    int count = 0;
    ioctl(self->in, FIONREAD, &count);
    return count;
}

/* A peer that does not read, as when its output is in a pager, is not silent while it still sends
 * MESSAGE_ALIVE. */
static bool wait_for(message_stream *self, int fd, short event) {
    struct pollfd watched[] = {{fd, event, 0}, {self->cancel, POLLIN, 0}};
    int unread;
    do {
        unread = unread_bytes(self);
        if (TEMP_FAILURE_RETRY(poll(watched, 2, self->timeout_ms)) > 0)
            return !watched[1].revents || fail(self, STREAM_CANCELLED);
    } while (unread_bytes(self) > unread);

    return fail(self, STREAM_SILENT);
}

bool stream_read(message_stream *self, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(self->in, (char *)data + done, size - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EAGAIN)
            return fail(self, STREAM_CLOSED);
        else if (!wait_for(self, self->in, POLLIN))
            return false;
    }
    return true;
}

bool stream_write(message_stream *self, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = write(self->out, (const char *)data + done, size - done);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return fail(self, STREAM_CLOSED);
        else if (!wait_for(self, self->out, POLLOUT))
            return false;
    }
    return true;
}

/* In one write, so that a short message is one packet. */
bool stream_send(message_stream *self, message_type type, const void *data, size_t size) {
    char *framed = resize(NULL, HEADER_BYTES + size);
    uint32_t length = htole32((uint32_t)size);
    framed[0] = (char)type;
    memcpy(framed + 1, &length, sizeof length);
    if (size > 0)
        memcpy(framed + HEADER_BYTES, data, size);

    bool sent = stream_write(self, framed, HEADER_BYTES + size);
    free(framed);
    return sent;
}

bool stream_send_words(message_stream *self, message_type type, const char *const *words) {
    size_t size = 0;
    for (const char *const *word = words; *word; word++)
        size += strlen(*word) + 1;

    char *joined = resize(NULL, size + 1), *end = joined;
    for (const char *const *word = words; *word; word++)
        end = stpcpy(end, *word) + 1;

    bool sent = stream_send(self, type, joined, size);
    free(joined);
    return sent;
}

bool stream_receive(message_stream *self, message *received) {
    unsigned char header[HEADER_BYTES];
    if (!stream_read(self, header, sizeof header))
        return false;

    uint32_t length;
    memcpy(&length, header + 1, sizeof length);
    length = le32toh(length);
    if (length > MAX_MESSAGE_BYTES)
        return fail(self, STREAM_CLOSED);

    received->type = header[0];
    received->size = length;
    received->data = resize(received->data, received->size + 1);
    received->data[length] = '\0';
    return stream_read(self, received->data, length);
}

size_t message_split(message *self) {
    size_t count = 0;
    for (size_t at = 0; at < self->size; at += strlen(self->data + at) + 1)
        count++;

    self->words = resize(self->words, (count + 1) * sizeof *self->words);
    char *word = self->data;
    for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
        self->words[i] = word;
    self->words[count] = NULL;
    return count;
}

void message_clear(message *self) {
    free(self->data);
    free(self->words);
    *self = (message){0};
}
