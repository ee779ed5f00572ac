/* A boxgate command line, as it must be on the board: which of its words are files here. */
#ifndef BOXGATE_DEVKIT_ERRAND_H
#define BOXGATE_DEVKIT_ERRAND_H

#include "gate/author.h"

typedef struct {
    char *const *words;
    json_t *inputs;    /* a tree, in which each file has the path that it has here */
    char *results_dir; /* here; NULL for a command that writes none */
    char *wrapper;
    gboolean json, measures;
    char *profile_dir, *scenario_id; /* for `baseline` */
    gboolean force;
} errand;

/* `results_dir`, unless NULL, is used where the words name none. */
errand *errand_new(char *const *words, const char *results_dir, GError **error);
void errand_free(errand *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(errand, errand_free)

/* Appends the words for a board that has the inputs' tree at `tree`, and keeps results in
 * `results`. */
void errand_translate(errand *self, const char *tree, const char *results, GStrvBuilder *out);

#endif
