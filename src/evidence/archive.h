/* A results folder, read back and verified from its own files, wherever it is now. */
#ifndef BOXGATE_EVIDENCE_ARCHIVE_H
#define BOXGATE_EVIDENCE_ARCHIVE_H

#include "evidence/attempt.h"
#include "verdict/standings.h"

typedef struct {
    char *folder;     /* absolute */
    char *label;      /* what the user calls it */
    gboolean foreign; /* written by Neat's runner, with nothing to recompute */
    GPtrArray *attempts, *standings;
    GPtrArray *problems; /* sentences about results and evidence that cannot be read or trusted */
    GPtrArray *ignored;  /* names of files that are no results, and decide nothing */
    GPtrArray *not_run;  /* ids of standard scenarios that had neither baseline nor program */
    status status;
} archive;

/* Fails only if there are no results at all; damage is listed in `problems`. Messages call the
 * folder `label`. Several threads may each open a folder. */
archive *archive_open_as(const char *folder, const char *label, GError **error);
archive *archive_open(const char *folder, GError **error);

/* The same standings, quickly: each stored result is taken at its word. */
archive *archive_skim(const char *folder, const char *label, GError **error);

void archive_free(archive *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_free)

/* NULL if the attempt has none that can be trusted. */
samples *attempt_samples(const attempt *self);

#endif
