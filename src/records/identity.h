/* What an attempt is: where it ran, against which limits, doing what, with which programs, and
 * after which others. The gate settles all this from content, just before the launch; none of it
 * comes from the scenario's output. docs/results.md says what each part decides. */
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
    gboolean is_format_1;     /* then a part that was not recorded matches anything */
} work_identity;

/* Digests, each NULL where there is no such file. */
typedef struct {
    char *executable, *provider;
    char *arguments; /* of the files among a command's arguments, such as its script */
    char *input;     /* of SUBJECT_RECORDED */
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
    /* Order: the attempts that were over when this one was launched. Like a commit's parents, it
     * names only those that no other of them came after. It may be NULL. */
    GStrv after;
} attempt_identity;

/* Whether the option is work by the table, and has another value or other content. */
gboolean work_option_differs(const work_identity *a, const work_identity *b, option_id id);

/* Each names the first part that differs, as in "the baseline" or "top_k", or gives NULL. The text
 * is never freed. */
const char *work_difference(const work_identity *a, const work_identity *b);
const char *limits_difference(const limits_identity *a, const limits_identity *b);

/* Whether both are recordings or neither is. A recording never speaks for a run, nor a run for it.
 */
gboolean same_source(const work_identity *a, const work_identity *b);

gboolean subject_is_known(const subject_identity *self);
/* FALSE if either is not known. */
gboolean subject_equal(const subject_identity *a, const subject_identity *b);

/* The value that format 1 gave an option which was left out, or NULL. */
const char *format_1_default(option_id id);

#endif
