/* A run record: the attempts that one command planned, written before it launched any. */
#ifndef BOXGATE_RECORDS_RUN_H
#define BOXGATE_RECORDS_RUN_H

#include "records/request.h"

typedef struct {
    gint64 format;
    char *timestamp;
    GPtrArray *requests; /* as planned, and so without their digests */
    gboolean clears_all; /* it removed the top-level results of other scenarios too */
    GStrv not_run;       /* standard scenarios with neither baseline nor program, or NULL */
    /* It ran on a board, so its place among this folder's records says nothing of its order. */
    gboolean fetched;
} run_record;

/* An empty one of this release, with the time now. */
run_record *run_record_new(void);
void run_record_free(run_record *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_record, run_record_free)

json_t *run_record_to_json(const run_record *self);

/* Fails on one without attempts, or with an attempt that would lie outside the folder. */
run_record *run_record_from_json(const json_t *object, GError **error);

#endif
