/* The parts of the agent. agent/protocol.h says what each request does. */
#ifndef BOXGATE_DEVKIT_AGENT_PROGRAM_AGENT_H
#define BOXGATE_DEVKIT_AGENT_PROGRAM_AGENT_H

#include "devkit/agent/stream.h"

#include <poll.h>
#include <stdint.h>

/* Every stored file has this time (in 2001), so one that was edited on the board can be told. */
enum { STORED_TIME = 1000000000 };

/* peer.c: the launcher, on stdin and stdout. If it has gone, these end the process. */

void peer_open(int timeout_ms);
/* The next message, which may be MESSAGE_ALIVE. */
void peer_receive(message *received);
/* The next message of any other type. */
void peer_receive_next(message *received);
void peer_send(message_type type, const void *data, size_t size);
void peer_send_words(message_type type, const char *const *words);
/* Sends REPLY_FAILED, with `path` and the text of errno. */
void peer_send_errno(const char *path);
/* Waits until the launcher has sent something, or one of the `others` is ready. The first entry is
 * filled in for the launcher. */
void peer_poll(struct pollfd *others, size_t count);

/* folders.c */

/* Makes each folder that `path` lies in. */
bool folders_make_parents(const char *path);
bool folder_remove(const char *path);
/* Opens the folder and takes flock()'s lock `how` on it, or gives -1. Commands inherit the lock. */
int folder_lock(const char *path, int how);

/* eviction.c */

/* Removes the least recently used trees until `incoming` more bytes fit both on the disk and within
 * `limit`, or until only those in use are left. */
void cache_make_room(uint64_t incoming, uint64_t limit);

/* The requests. Each gets at least one word, and sends its own reply. */

void serve_tree(char **words);
void serve_claim(char **words);
void serve_variables(char **words);
void serve_run(char **words);
void serve_list(char **words);
void serve_fetch(char **words);
void serve_fetch_changed(char **words);
void serve_remove(char **words);

#endif
