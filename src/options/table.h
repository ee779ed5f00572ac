/* The options, and their values. This much needs only the C library (table.c, values.c and
 * configure.c), so that the Python package reads its keywords by the same table. */
#ifndef BOXGATE_OPTIONS_TABLE_H
#define BOXGATE_OPTIONS_TABLE_H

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
    OPT_PYTHON,
    OPT_MANIFEST,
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

/* Checks a value, and stores its one spelling. A path is stored as it is. */
bg_status options_store(options *self, option_id id, const char *text, bg_error *error);

/* The given value, else the default, else NULL or 0. */
const char *options_text(const options *self, option_id id);
int64_t options_integer(const options *self, option_id id);
double options_real(const options *self, option_id id);
bool options_flag(const options *self, option_id id);
/* The word's position among the choices, or -1. */
int options_choice(const options *self, option_id id);
/* The choice at that position; never freed. */
const char *options_word(option_id id, int position);
/* The same two for --dtype, whose choices are not in the order of bg_dtype. */
int options_dtype(const options *self);
const char *options_dtype_word(bg_dtype dtype);
/* Fills `numbers` from an OPTION_SIZES or OPTION_REALS value and returns how many it has. */
unsigned options_numbers(const options *self, option_id id, double numbers[4]);
/* The same for a list of any length, of which the first `room` numbers are stored. */
unsigned options_list(const options *self, option_id id, double *numbers, unsigned room);

/* Applies the decode options, except those that describe tensors or name files.
 * `config` then borrows strings from `self`. */
void options_configure(const options *self, bg_config *config);

#endif
