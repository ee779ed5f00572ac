/* What an attempt is: where it ran, against which limits, doing what, with which programs, and
 * after which others. The gate takes all this from content, just before the launch; none of it
 * comes from the scenario's printout. docs/concepts.md says what each part decides. */
#ifndef BOXGATE_RECORDS_IDENTITY_H
#define BOXGATE_RECORDS_IDENTITY_H

#include "options/options.h"

typedef enum {
    SUBJECT_UNKNOWN, /* a format 1 attempt that never finished */
    SUBJECT_BUILTIN,
    SUBJECT_PROVIDER,
    SUBJECT_EXTERNAL, /* another program */
    SUBJECT_RECORDED, /* spans that were recorded elsewhere */
} subject_kind;

/* "unknown", "builtin" and so on; NULL-terminated. */
extern const char *const subject_kind_names[];

/* Each is NULL where it is not known. */
typedef struct {
    char *profile_id, *board_class;
    char *baseline; /* its digest */
} limits_identity;

typedef struct {
    subject_kind kind;
    options options;          /* of the built-in scenario, as asked: with paths, labels and all */
    char *digests[OPT_COUNT]; /* of what each ROLE_WORK_FILE option stands for */
    GStrv arguments;          /* of another program, with files by their last name; or NULL */
    /* For each argument, the data that it names: a part "KEY:DIGEST" for each ending of its
     * files, and for each series of numbered names if they are few, with spaces between. A part
     * that the program wrote to has no digest. NULL before format 3. */
    GStrv data;
    gboolean is_format_1; /* then a part that was not recorded matches anything */
} work_identity;

/* Digests, each NULL where there is no such file. */
typedef struct {
    char *executable, *provider;
    char *arguments;     /* of the code among a command's arguments, such as its script */
    char *libraries;     /* of those that the provider or the command loads */
    char *input, *spans; /* of a recording: its bytes, and its spans if they could be read */
} subject_identity;

typedef struct {
    /* `--machine`, else the board as `devkit` was given it, else the host name. It is NULL in
     * format 1 and in Neat's results; use request_machine() for a name to show. */
    char *machine;
    limits_identity limits;
    work_identity work;
    subject_identity subject; /* what ran */
    /* What a canonical attempt would have run at that moment. It is all NULL if not known. */
    subject_identity profile_subject;
    /* Digests of that attempt's baseline and, unless it is a command, of its work; or NULL. */
    char *profile_baseline, *profile_work;
    /* When a trace says that it began, in ISO 8601, and on which host. Each may be NULL. */
    char *recorded_at, *recorded_on;
    /* Order: the attempts that were over when this one was launched. Like a commit's parents, it
     * names only those that no other of them came after. It may be NULL. */
    GStrv after;
} attempt_identity;

/* Frees its options and their digests. */
void work_clear(work_identity *self);

/* The part of one argument's `data` that has the key of `part`, or NULL. */
char *data_part_like(const char *data, const char *part);

/* Whether the option is work by the table, and has another value or other content. */
gboolean work_option_differs(const work_identity *a, const work_identity *b, option_id id);

/* Each names the first part that differs, as in "the limits" or "top_k", or gives NULL. The text
 * is never freed. `a` is the earlier one: a data file that it lacked is no difference. */
const char *work_difference(const work_identity *a, const work_identity *b);
const char *limits_difference(const limits_identity *a, const limits_identity *b);

/* Whether both are recordings or neither is. A recording never speaks for a run, nor a run for it.
 */
gboolean same_source(const work_identity *a, const work_identity *b);

/* FALSE if either is NULL. */
gboolean known_to_differ(const char *a, const char *b);

gboolean subject_is_known(const subject_identity *self);
/* FALSE if either is not known. */
gboolean subject_equal(const subject_identity *a, const subject_identity *b);

/* The value that format 1 gave an option which was left out, or NULL. */
const char *format_1_default(option_id id);

#endif
