/* A results folder, read back and verified from its own files, wherever it is now. */
#ifndef BOXGATE_EVIDENCE_FOLDER_H
#define BOXGATE_EVIDENCE_FOLDER_H

#include "evidence/attempt.h"
#include "verdict/standings.h"

typedef struct {
    char *folder;         /* absolute */
    char *label;          /* what the user calls it */
    gboolean is_unpacked; /* a temporary copy of the .tar.gz or .zip that `label` names */
    results_place place;  /* the same three, for its attempts */
    gboolean foreign; /* it has results alone, as Neat's runner writes, and nothing to recompute */
    GPtrArray *attempts, *standings;
    GPtrArray *problems; /* sentences about results and evidence that cannot be read or trusted */
    GPtrArray *ignored;  /* names of files that are no results, and decide nothing */
    GPtrArray *nested;   /* names of the results folders inside it, which decide nothing either */
    GPtrArray *not_run;  /* ids of standard scenarios that had neither baseline nor program */
    status status;
} results_folder;

/* Fails only if there are no results at all; damage is listed in `problems`. Several threads may
 * each open a folder. */
results_folder *results_folder_open(const char *folder, GError **error);
results_folder *results_folder_open_unpacked(const char *folder, const char *label, GError **error);

/* The same standings, quickly: each stored result is taken at its word. */
results_folder *results_folder_skim(const char *folder, const char *label, GError **error);

void results_folder_free(results_folder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(results_folder, results_folder_free)

/* A sentence for each of `ignored` and `nested`. */
GPtrArray *results_folder_left_out(const results_folder *self);

/* Whether boxgate or Neat's runner has kept attempts in `folder`. */
gboolean folder_has_evidence(const char *folder);

/* NULL if the attempt has none that can be trusted. */
samples *attempt_samples(const attempt *self);

#endif
