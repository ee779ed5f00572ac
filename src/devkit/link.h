/* One ssh connection to a shell on the board, which runs commands in turn. It is the user's own ssh
 * with the user's own config, and nothing here touches host-key checking. */
#ifndef BOXGATE_DEVKIT_LINK_H
#define BOXGATE_DEVKIT_LINK_H

#include <glib.h>

typedef struct {
    const char *host, *user, *port, *config; /* all but the host may be NULL */
} board_address;

typedef struct {
    GPid ssh;
    int to, from;
    char *mark;    /* random; frames the commands and their ends */
    gboolean lost; /* the connection has failed */
} board_link;

board_link *link_open(const board_address *address, GError **error);
void link_close(board_link *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(board_link, link_close)

typedef struct {
    GBytes *input; /* sent after the script, which must read exactly that much */
    void (*output)(void *context, const char *data, gsize size);
    void *context;
    gboolean stoppable; /* on an interruption, send the script an empty line */
} link_streams;

/* Runs `script` with the NULL-terminated `arguments` as $1 and on; they are never read as shell
 * code. Returns its exit status, or -1 if the connection is lost. Its stderr is this process's. */
int link_run(board_link *self, const char *script, const char *const *arguments,
             const link_streams *streams);

/* The same, for its output as text. NULL unless it succeeds. */
char *link_ask(board_link *self, const char *script, const char *const *arguments);

#endif
