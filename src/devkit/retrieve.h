/* Bringing back what a command left on the board. Paths there are relative to boxgate's folder. */
#ifndef BOXGATE_DEVKIT_RETRIEVE_H
#define BOXGATE_DEVKIT_RETRIEVE_H

#include "devkit/connection.h"
#include "records/result.h"

typedef struct {
    guint runs;
    GPtrArray *results; /* of each scenario's last attempt in each; NULL until there is one */
    status worst;       /* of those */
} retrieved;

void retrieved_clear(retrieved *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(retrieved, retrieved_clear)

/* Adds the results in the board's folder `run`, if it has any, to those in `results_dir`. On
 * success every attempt is here, on disk and verified, so the board's copy may be deleted. */
gboolean retrieve_results(connection *board, const char *run, const char *results_dir,
                          retrieved *total, GError **error);

/* Copies the board's file, or each file that the command wrote in its folder, to `local`. If there
 * is nothing at `remote`, nothing happens. */
gboolean retrieve_files(connection *board, const char *remote, const char *local, GError **error);

#endif
