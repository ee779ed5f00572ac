/* A board with a running agent, and the bundle that suits it. */
#ifndef BOXGATE_DEVKIT_SESSION_H
#define BOXGATE_DEVKIT_SESSION_H

#include "devkit/bundle.h"

typedef struct {
    board_address address;
    const char *bundle; /* or NULL, for the one that is built for the board */
    const char *remote_dir;
    guint64 cache_bytes;
} board_settings;

typedef struct {
    const board_settings *settings;
    connection *board;
    bundle *bundle;
    GStrv emulator; /* the command that starts a bundle of another architecture; or NULL */
    char *root;     /* boxgate's folder there, as an absolute path */
} session;

/* Starts ssh, and does not wait for it. */
session *session_open(const board_settings *settings, GError **error);

/* Waits for the login, and starts the agent. `command` is NULL for a fetch. Its inputs are digested
 * meanwhile. */
gboolean session_start(session *self, const remote_command *command, GError **error);
void session_close(session *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(session, session_close)

/* A new folder for a run, relative to the root. */
char *session_name_run(void);

/* The names in `runs` that are this user's from this workstation, oldest first. */
GStrv session_list_runs(const session *self, GError **error);

#endif
