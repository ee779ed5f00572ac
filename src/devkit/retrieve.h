/* Bringing back what a command left on the board. Nothing is deleted there before its copy is
 * verified. */
#ifndef BOXGATE_DEVKIT_RETRIEVE_H
#define BOXGATE_DEVKIT_RETRIEVE_H

#include "devkit/errand.h"
#include "devkit/link.h"
#include "verdict/reasons.h"

typedef struct {
    guint runs;
    status worst;
} retrieved;

/* Adds the results in the board's folder `run`, if it has any, to those in `results_dir`. */
gboolean retrieve_results(board_link *link, const char *run, const char *results_dir,
                          retrieved *total, GError **error);

/* Copies the profile that `baseline` wrote in the inputs' `tree`. */
gboolean retrieve_profile(board_link *link, const char *tree, const errand *task, GError **error);

#endif
