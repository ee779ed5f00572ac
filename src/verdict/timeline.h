/* The attempts of one results folder or of many, and which of them came after which. */
#ifndef BOXGATE_VERDICT_TIMELINE_H
#define BOXGATE_VERDICT_TIMELINE_H

#include "records/result.h"

/* A results folder, as advice can refer to it from where the user now is. */
typedef struct {
    const char *folder_name; /* the folder, or the archive that it was unpacked from */
    const char *folder;      /* the same folder by its absolute path */
    gboolean is_unpacked;
    gboolean (*path_exists)(const char *path); /* NULL takes every recorded path as it is */
} results_place;

typedef struct {
    /* Recomputed from the evidence, or else a failure that says why it cannot be. Never NULL. */
    attempt_result *record;
    scenario_limits *limits;    /* those that were applied, or NULL */
    const results_place *place; /* the same for all attempts of a results folder */
    char *folder;               /* where its evidence is now; NULL if only its result was kept */
    gboolean finished;
    gboolean damaged; /* its evidence is changed, missing or unreadable */
    gboolean denied;  /* unreadable, that is, by this user */
} attempt;

/* Whether boxgate wrote its result, and the evidence is gone. Neat's runner keeps none that boxgate
 * could check, so its results are taken at their word. */
gboolean attempt_lacks_evidence(const attempt *self);

typedef struct timeline timeline;

/* `attempts` are in the order of their folders, and must outlive it. */
timeline *timeline_new(const GPtrArray *attempts);
void timeline_free(timeline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(timeline, timeline_free)

/* In that order. One that is in several copies of a folder is here once. */
const GPtrArray *timeline_attempts(const timeline *self);

gboolean timeline_has_several_folders(const timeline *self);

typedef enum {
    NOT_AFTER,
    AFTER_IN_FOLDER, /* the folder held the earlier one, finished, when it was launched */
    AFTER_BY_CLOCK,  /* they are of different folders */
} succession;

succession timeline_after(const timeline *self, const attempt *later, const attempt *earlier);

/* Whether results that look like this one's may be of several machines. */
gboolean machine_is_in_doubt(const attempt_request *request);

/* Seconds since 1970 of an ISO 8601 time; NAN if it is NULL or none. */
double seconds_of_timestamp(const char *text);

/* The same, but also NAN before 2020: a board that has no clock starts in 1970 at every boot. */
double seconds_of_set_clock(const char *text);

#endif
