/* What was asked of one attempt: all that is known before its launch. */
#ifndef BOXGATE_RECORDS_REQUEST_H
#define BOXGATE_RECORDS_REQUEST_H

#include "records/identity.h"

/* Of results folders. Every earlier one is read too. */
enum { FORMAT_NEAT = 0, FORMAT_VERSION = 3 };

/* Where an attempt's spans come from. */
typedef enum {
    SOURCE_REPLAY,    /* boxgate's own program, with its decoder or with a provider */
    SOURCE_PROGRAM,   /* another program */
    SOURCE_RECORDING, /* a table of spans that were recorded elsewhere */
} attempt_source;

/* A view of host_facts(). Views keep their JSON whole, and give the parts that boxgate uses: text
 * that is absent is NULL, and such a number is NAN. */
typedef struct {
    json_t *json; /* NULL if there is none */
    char *hostname, *cpu, *os, *kernel;
    gint64 cpus;
    gboolean emulated, virtual_a65;
    double clock_tick_ns;
    double cpu_quota; /* in CPUs, of the cgroup that boxgate ran in */
} machine_facts;

/* The machine on which the user typed the command, which under `devkit` is not the one that
 * measures. Each may be NULL. */
typedef struct {
    char *timestamp; /* ISO 8601. It orders folders in a report, and never attempts in a folder */
    char *revision, *ci_job_url;
    char *board; /* `devkit`'s HOST, as typed */
    char *port;  /* its DEVKIT_SYNC_DEVKIT_PORT, unless that is 22 */
    /* Its options that say how to reach that board, as typed. Files are only named, never read. */
    GStrv board_options;
    /* The --profile-dir that `devkit` was given; relative, if it was below the working folder. The
     * request's other paths are the board's. */
    char *profile_dir;
} launch_origin;

void launch_origin_clear(launch_origin *self);

/* Shared by counting references, and not changed after the launch. Any text may be NULL. */
typedef struct {
    gint64 format;
    char *scenario_id;
    char *attempt; /* its folder within the results folder; NULL for a trial and for Neat's */
    attempt_identity identity;
    gboolean is_identified; /* whether it got as far as having its digests taken */

    gboolean canonical;
    options overrides;     /* the options that departed from the profile */
    gboolean instrumented; /* by `diagnose` */
    options selection;     /* the options that chose the profile, programs and machine's name */

    char *executable;
    GStrv program;           /* another program and its arguments */
    char *recording, *input; /* its path as it was given, and its copy's name in the attempt */
    char *cwd, *profile_dir;
    gint64 iterations; /* 0 where a duration or a recording decides */
    double timeout_s;
    gboolean may_skip, traced, power_requested;
    gboolean is_neat_program; /* found by its id, and not named by a scenario file */

    machine_facts host;
    launch_origin origin;
    char *boxgate_version;
    char *folder; /* the attempt's, as an absolute path where and when it ran */
} attempt_request;

/* The time now, as records have it. */
char *timestamp_now(void);

/* An empty one of this release. */
attempt_request *request_new(const char *scenario_id);
attempt_request *request_ref(attempt_request *self);
void request_unref(attempt_request *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(attempt_request, request_unref)

attempt_source request_source(const attempt_request *self);

/* "baseline_comparison" or "diagnostic". */
const char *request_purpose(const attempt_request *self);

/* Takes over `facts`. */
void request_set_host(attempt_request *self, json_t *facts);

/* The machine's name, else its host name, else "". */
const char *request_machine(const attempt_request *self);

/* Whether it ran through the `devkit` of 0.1.0, which did not record the board that it was given.
 * Its host name tells little, as boards that are flashed from one image share theirs. */
gboolean request_is_from_unnamed_board(const attempt_request *self);

/* The form of request.json and of a run record's entries. A result's run_meta holds the same keys,
 * and format 1 and Neat's runner wrote some of them. `format` applies if the object names none. */
json_t *request_to_json(const attempt_request *self);
attempt_request *request_from_json(const json_t *object, gint64 format, GError **error);

/* What Neat's runner writes as invocation.json. Of `environment` it keeps only what asks for a
 * trace. A recording has neither `command` nor `environment`. */
json_t *request_to_invocation(const attempt_request *self, char **command, char **environment);

#define LAUNCH_CONTEXT_VARIABLE "BOXGATE_LAUNCH_CONTEXT"

/* What `devkit` tells the boxgate on a board, in that variable: its origin, and the order in the
 * local folder. */
typedef struct {
    launch_origin origin;
    GStrv after;
} launch_context;

void launch_context_clear(launch_context *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(launch_context, launch_context_clear)

/* As one line of text. */
char *launch_context_format(const launch_context *self);
gboolean launch_context_parse(launch_context *self, const char *text, GError **error);

#endif
