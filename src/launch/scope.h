/* A supervisor's scope: the launches that it has admitted, and the output that means a hardware
 * fault. The manual page has the keys of its config file. */
#ifndef BOXGATE_LAUNCH_SCOPE_H
#define BOXGATE_LAUNCH_SCOPE_H

#include "launch/message.h"

typedef struct {
    GStrv command;
    char *cwd;             /* NULL admits any */
    double deadline_s;     /* the longest that a client may give in seconds */
    GHashTable *digests;   /* from path to SHA-256 */
    GHashTable *variables; /* from name to value, or to NULL for one that must be absent */
} admitted_launch;

typedef struct {
    char *state_dir, *socket_path; /* absolute */
    GPtrArray *launches;           /* of admitted_launch */
    GPtrArray *fault_patterns;     /* of GRegex */
    json_t *config;                /* as read, to be kept in the state folder */
} supervisor_scope;

/* Reads a config, whose relative paths start at the folder `base`. It opens no file. */
supervisor_scope *scope_new(json_t *config, const char *base, GError **error);

/* Reads a config file, and checks every digest in it. */
supervisor_scope *scope_admit(const char *path, GError **error);

void scope_free(supervisor_scope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(supervisor_scope, scope_free)

/* The launch that admits a client's message. No error repeats a variable that is not pinned. */
const admitted_launch *scope_match(const supervisor_scope *self, const run_message *message,
                                   GError **error);

/* Fails if a run's log matches a fault pattern, and also if it cannot be searched. */
gboolean scope_check_log(const supervisor_scope *self, const char *path, GError **error);

/* The same for a log that is still being written. It searches what follows `*searched`, which
 * starts at 0, with a little before it, so that a message which came in two writes is found. */
gboolean scope_follow_log(const supervisor_scope *self, const char *path, goffset *searched,
                          GError **error);

/* The entry of a config's `launches` that admits this request. It pins each of `files` by its
 * digest, and each of `variables` to its value or absence in the request's environment. */
json_t *scope_pin(const launch_request *request, char *const *files, const char *const *variables,
                  GError **error);

#endif
