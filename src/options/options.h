/* Decode and run options. One table (table.c) gives their flags, JSON keys, argv and help. */
#ifndef BOXGATE_OPTIONS_OPTIONS_H
#define BOXGATE_OPTIONS_OPTIONS_H

#include "base/json.h"

#include <boxgate/decode.h>

#define OPTIONS_MAX_ITERATIONS 10000000

typedef enum {
    OPTIONS_DECODE = 1, /* how tensors are read and decoded */
    OPTIONS_WORK = 2,   /* how the scenario program runs them */
    OPTIONS_GATE = 4,   /* what the gate launches and where it keeps the evidence */
    OPTIONS_LIMITS = 8, /* limits given in place of a profile's */
} option_groups;

typedef enum {
    OPT_RECIPE,
    OPT_SCORE_THRESHOLD,
    OPT_IOU_THRESHOLD,
    OPT_TOP_K,
    OPT_SELECTION,
    OPT_NMS,
    OPT_PRE_NMS_TOP_K,
    OPT_CLIP,
    OPT_CLASSES,
    OPT_BACKGROUND,
    OPT_ACTIVATION,
    OPT_DTYPE,
    OPT_STORAGE,
    OPT_TILE,
    OPT_CELL_ALIGN,
    OPT_IMAGE_SIZE,
    OPT_INPUT_SIZE,
    OPT_RESIZE,
    OPT_KERNEL,
    OPT_PROVIDER,
    OPT_LOC,
    OPT_CONF,
    OPT_PRIORS,
    OPT_PRIOR_FORMAT,
    OPT_ANCHORS,
    OPT_VARIANCES,
    OPT_CHANNEL_ORDER,
    OPT_BOX_ORDER,
    OPT_AS_GIVEN,
    OPT_LABELS,
    OPT_EXPECTED,
    OPT_SCORE_TOLERANCE,
    OPT_PIXEL_TOLERANCE,

    OPT_FIXTURE,
    OPT_ITERATIONS,
    OPT_WARMUP,
    OPT_INPUT_CACHE,
    OPT_INPUT_MEMORY,
    OPT_DISPATCH,
    OPT_WORKERS,
    OPT_STREAMS,
    OPT_RATE,
    OPT_DURATION,
    OPT_CPU,
    OPT_PRIORITY,

    OPT_PROFILE,
    OPT_PROFILE_DIR,
    OPT_RESULTS_DIR,
    OPT_MACHINE,
    OPT_REVISION,
    OPT_SCENARIO_TIMEOUT_SEC,
    OPT_TRACE,
    OPT_TRACE_DIR,
    OPT_POWER,
    OPT_WRAPPER,
    OPT_ALLOW_SKIP,
    OPT_INCLUDE_LONG,
    OPT_REPO_ROOT,
    OPT_BUILD_DIR,
    OPT_PREBUILT_TESTS_DIR,
    OPT_FAILFAST_ONLY,
    OPT_SUITE,
    OPT_BACKEND_P99_MS,
    OPT_STAGE_P99_MS,
    OPT_COUNT
} option_id;

/* The choice of OPT_STORAGE that follows those of bg_storage: the layout in the user's files. */
enum { STORAGE_SAVED = BG_HWC16 + 1 };

typedef enum {
    OPTION_TEXT,
    OPTION_PATH,     /* kept absolute */
    OPTION_FLAG,     /* "true" or "false" */
    OPTION_CHOICE,   /* one of `choices` */
    OPTION_INTEGER,  /* min..max */
    OPTION_REAL,     /* min..max */
    OPTION_DURATION, /* min..max seconds; may end in ms, s, m or h */
    OPTION_SIZES,    /* as many integers as `argument` has, separated by x */
    OPTION_REALS,    /* two or four reals, separated by commas */
    OPTION_PAIRS,    /* any even number of reals, separated by commas or spaces */
} option_kind;

/* What an option contributes to an attempt's identity (docs/gate.md). An option is work if it
 * changes what is measured or checked. The table is the only place that says which are. */
typedef enum {
    ROLE_WORK,      /* work, by its value; the default, so that no new option is overlooked */
    ROLE_WORK_FILE, /* work, by the content of the file or folder that it names */
    ROLE_SUBJECT,   /* names the code that is measured */
    ROLE_NONE,      /* neither: where things are, what they are called, what else is run */
} option_role;

typedef struct {
    const char *flag; /* without dashes; the JSON key has _ for - */
    option_groups group;
    option_role role;
    option_kind kind;
    const char *argument;       /* the value's form, for help; NULL for a flag or a choice */
    const char *const *choices; /* NULL-terminated, in the order of the enum that they stand for */
    double min, max;
    const char *fallback; /* the default's text, or NULL where there is none or it depends */
    const char *variable; /* Neat's environment variable for it, or NULL */
    const char *help;
} option_spec;

extern const option_spec option_specs[OPT_COUNT];

/* Checked values in one spelling, so equal options have equal text. NULL where not given. */
typedef struct {
    char *given[OPT_COUNT];
} options;

void options_clear(options *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options, options_clear)

/* Checks and stores a value. A relative path is taken from `base`, or from the working folder. */
gboolean options_set(options *self, option_id id, const char *text, const char *base,
                     GError **error);
/* Gives `self` each value of `weaker` that it lacks. */
void options_inherit(options *self, const options *weaker);

/* Gives each option of the groups that has no value its default, if it has one. */
void options_fill_defaults(options *self, option_groups groups);

/* The given value, else the default, else NULL or 0. */
const char *options_text(const options *self, option_id id);
gint64 options_integer(const options *self, option_id id);
double options_real(const options *self, option_id id);
gboolean options_flag(const options *self, option_id id);
/* The word's position among the choices, or -1. */
int options_choice(const options *self, option_id id);
/* The choice at that position; never freed. */
const char *options_word(option_id id, int position);
/* The same two for --dtype, whose choices are not in the order of bg_dtype. */
int options_dtype(const options *self);
const char *options_dtype_word(bg_dtype dtype);
/* Fills `numbers` from an OPTION_SIZES or OPTION_REALS value and returns how many it has. */
guint options_numbers(const options *self, option_id id, double numbers[4]);
/* The doubles of a value of any of the list kinds; none if it has no value. */
GArray *options_list(const options *self, option_id id);

/* Adds the groups' flags to `context`; parsing it stores into `self`. */
void options_add_flags(options *self, option_groups groups, GOptionContext *context);
/* Parses one string of flags, split as a shell would, with `more` flags (or NULL) beside the
 * groups'. */
gboolean options_from_line(options *self, option_groups groups, const GOptionEntry *more,
                           const char *line, GError **error);
/* Appends `--flag=value` for each given option of the groups, in the table's order. */
void options_to_argv(const options *self, option_groups groups, GStrvBuilder *argv);

/* Fills an option that has no value from an environment variable, unless that is unset or empty. */
gboolean options_from_variable(options *self, option_id id, const char *variable, GError **error);
/* The same for each of Neat's variables that stands for an option of the groups. */
gboolean options_from_environment(options *self, option_groups groups, GError **error);
/* That variable's name, or NULL. */
const char *options_variable(option_id id);

/* The option's JSON key; never freed. */
const char *options_key(option_id id);
/* Reads the keys of `object`, which came from the file `path`; paths are relative to that file.
 * A key that is neither in the groups nor in the NULL-terminated `other_keys` is an error. */
gboolean options_from_json(options *self, option_groups groups, json_t *object,
                           const char *const *other_keys, const char *path, GError **error);
/* The given options of the groups as an object that options_from_json() reads back. */
json_t *options_to_json(const options *self, option_groups groups);

/* Applies the decode options, except those that describe tensors or name files.
 * `config` then borrows strings from `self`. */
void options_configure(const options *self, bg_config *config);

#endif
