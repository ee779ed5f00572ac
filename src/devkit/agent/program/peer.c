#include "devkit/agent/program/agent.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The launcher is told this many times in each timeout, at most, that the agent is alive. */
enum { SIGNS_OF_LIFE = 12 };

static message_stream launcher;
static int64_t last_sent_ms, last_received_ms;

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Exiting is all that it takes: the kernel then sends SIGHUP to a command that is still running. */
static void exit_unless(bool connected) {
    if (!connected)
        exit(EXIT_SUCCESS);
}

void peer_open(int timeout_ms) {
    launcher = stream_open(STDIN_FILENO, STDOUT_FILENO, timeout_ms);
}

void peer_send(message_type type, const void *data, size_t size) {
    exit_unless(stream_send(&launcher, type, data, size));
    last_sent_ms = now_ms();
}

void peer_send_words(message_type type, const char *const *words) {
    exit_unless(stream_send_words(&launcher, type, words));
    last_sent_ms = now_ms();
}

void peer_send_errno(const char *path) {
    char cause[PATH_MAX + 128];
    snprintf(cause, sizeof cause, "%s: %s", path, strerror(errno));
    peer_send_words(REPLY_FAILED, (const char *[]){cause, NULL});
}

/* The agent has no timer of its own, so that it wakes during a measurement only when it is asked.
 */
void peer_receive(message *received) {
    exit_unless(stream_receive(&launcher, received));
    last_received_ms = now_ms();
    if (last_received_ms - last_sent_ms >= launcher.timeout_ms / SIGNS_OF_LIFE)
        peer_send(MESSAGE_ALIVE, NULL, 0);
}

void peer_receive_next(message *received) {
    do
        peer_receive(received);
    while (received->type == MESSAGE_ALIVE);
}

/* The deadline runs from the last message, so a command's output does not put it off. */
void peer_poll(struct pollfd *others, size_t count) {
    others[0] = (struct pollfd){launcher.in, POLLIN, 0};
    int64_t left_ms = last_received_ms + launcher.timeout_ms - now_ms();
    int ready = (int)TEMP_FAILURE_RETRY(poll(others, count, left_ms > 0 ? (int)left_ms : 0));
    exit_unless(ready > 0 && (left_ms > 0 || others[0].revents));
}
