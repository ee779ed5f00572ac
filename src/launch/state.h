/* What a supervisor publishes in its state folder. Others read it in place of connecting, because
 * a connection without a request seals the scope. */
#ifndef BOXGATE_LAUNCH_STATE_H
#define BOXGATE_LAUNCH_STATE_H

#include "base/json.h"

/* The process of a run. With its start time and the boot, a pid cannot be mistaken for another. */
typedef struct {
    GPid pid;
    gint64 start_ticks;
    char *boot_id, *run_id;
} run_owner;

typedef struct {
    GPid pid;
    char *socket_path;
    guint runs;
    run_owner owner;               /* of the latest run, if there was one */
    gboolean unretired;            /* a process of that run is still there */
    char *seal_reason, *sealed_at; /* NULL until the scope is sealed */
    gboolean shut_down;
    gboolean alive;    /* not stored: scope_state_read() finds out */
    gboolean is_neats; /* which tells only `pid`, `alive` and `seal_reason` */
} scope_state;

void scope_state_clear(scope_state *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scope_state, scope_state_clear)

/* "ready", "running", "sealed" or "shut_down"; for Neat's supervisor, "open" or "sealed". */
const char *scope_state_name(const scope_state *self);

/* The content of state.json. Replies repeat its `owner` and `fail_stop`. */
json_t *scope_state_to_json(const scope_state *self);

gboolean scope_state_write(const scope_state *self, const char *folder, GError **error);

/* The error is G_FILE_ERROR_NOENT for a folder in which no supervisor has served. */
gboolean scope_state_read(scope_state *self, const char *folder, GError **error);

/* A client knows only the socket. The state folder is the socket's own, unless the server has
 * called scope_link_folder(), which leaves a link to it beside the socket. */
char *scope_folder_of(const char *socket_path);
gboolean scope_link_folder(const char *socket_path, const char *folder, GError **error);

/* Fails if nothing listens at the socket, or if its state folder shows a sealed scope. The
 * supervisor sees nothing of this check. */
gboolean scope_check_usable(const char *socket_path, GError **error);

#endif
