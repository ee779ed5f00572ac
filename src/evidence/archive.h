/* A results folder, read back and verified from its own files, wherever it is now. */
#ifndef BOXGATE_EVIDENCE_ARCHIVE_H
#define BOXGATE_EVIDENCE_ARCHIVE_H

#include "evidence/attempt.h"

typedef struct {
    char *folder;     /* NULL for a result of Neat's runner */
    json_t *entry;    /* in its run record */
    json_t *stored;   /* its result.json, or NULL */
    json_t *baseline; /* or NULL */
    /* A result to show: recomputed from the evidence, or a failure that says why it cannot be. */
    json_t *result;
    status status;
    gboolean canonical, finished, damaged;
} attempt;

/* Where one scenario stands. */
typedef struct {
    const char *id;
    GPtrArray *attempts;     /* oldest first; not owned */
    const attempt *deciding; /* its latest canonical attempt, or else its latest */
    status status;
    gboolean flaky; /* the same programs failed the same work before they passed it */
    char *note;     /* what the deciding attempt alone does not tell, or NULL */
} standing;

typedef struct {
    char *folder, *label; /* absolute, and as the user gave it */
    gboolean foreign;     /* written by Neat's runner, with nothing to recompute */
    GPtrArray *attempts, *standings;
    GPtrArray *problems; /* sentences about evidence that is changed or missing */
    status status;
} archive;

/* Fails only if there are no results at all; damage is listed in `problems`. */
archive *archive_open(const char *folder, GError **error);
void archive_free(archive *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(archive, archive_free)

/* NULL if the attempt has none that can be trusted. */
samples *attempt_samples(const attempt *self);

/* Fills the archive's standings from its attempts. */
void standings_judge(archive *self);
void standing_free(gpointer self);

#endif
