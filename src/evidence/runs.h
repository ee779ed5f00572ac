/* The numbered run records of a results folder, and the attempts that they planned. */
#ifndef BOXGATE_EVIDENCE_RUNS_H
#define BOXGATE_EVIDENCE_RUNS_H

#include "records/run.h"

/* The records that can be read, oldest first. A sentence on each that cannot goes to `problems`,
 * and the names of other files go to `ignored`; either may be NULL. */
GPtrArray *runs_read(const char *results, GPtrArray *problems, GPtrArray *ignored);

/* The attempt's request as it was at its launch, or else as it was planned. */
attempt_request *runs_launched_request(const char *results, attempt_request *planned);

/* That, for every attempt in the folder. */
GPtrArray *runs_requests(const char *results);

/* Held while the folder's order is read and then added to, so that no other writer comes between.
 * It is short, and has nothing to do with the measurement lock. */
typedef struct {
    int fd;
} folder_lock;

/* Waits for it, making the folder if need be. */
folder_lock *runs_lock(const char *results, GError **error);
void runs_unlock(folder_lock *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(folder_lock, runs_unlock)

/* Needs the lock. */
gboolean runs_append(const char *results, const run_record *record, GError **error);

/* Removes the record whose first attempt is `attempt`, and gives those that followed it. The last
 * one takes its number, so that none is missing at any moment. Needs the lock. */
GPtrArray *runs_remove(const char *results, const char *attempt, GError **error);

#endif
