/* The options, and their values. This much needs only the C library (table.c, values.c and
 * configure.c), so that the Python package reads its keywords by the same table. */
#ifndef BOXGATE_OPTIONS_TABLE_H
#define BOXGATE_OPTIONS_TABLE_H

#include <boxgate/decode.h>

#define OPTIONS_MAX_ITERATIONS 10000000

/* A command takes the options of its groups. An option may be in several. */
typedef enum {
    OPTIONS_DECODE = 1, /* how tensors are read and decoded */
    OPTIONS_WORK = 2,   /* how the scenario program runs them */
    OPTIONS_GATE = 4,   /* what the gate launches and where it keeps the evidence */
    OPTIONS_LIMITS = 8, /* limits given in place of a profile's */

    OPTIONS_JSON = 1 << 4, /* of each command that prints a finding */
    OPTIONS_SIDE = 1 << 5, /* only inside `compare --a` and `--b` */
    /* A command's own. */
    OF_BASELINE = 1 << 6,
    OF_BENCH = 1 << 7,
    OF_COMPARE = 1 << 8,
    OF_DECODE = 1 << 9,
    OF_DEVKIT = 1 << 10,
    OF_DIAGNOSE = 1 << 11,
    OF_JUDGE = 1 << 12,
    OF_REPORT = 1 << 13,
    OF_SUPERVISOR = 1 << 14,
    OF_VERIFY = 1 << 15,
    OPTIONS_RECORDING = 1 << 16, /* which of a recording's spans count, and in which groups */
    OF_RUN = 1 << 17,
    OPTIONS_ALL = (1 << 18) - 1,
} option_groups;

/* Those that a line of options, such as a side of `compare`, may have. */
#define LINE_GROUPS (OPTIONS_DECODE | OPTIONS_WORK | OPTIONS_SIDE)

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
    OPT_KEYPOINTS,
    OPT_ANGLE,
    OPT_VARIANCES,
    OPT_CHANNEL_ORDER,
    OPT_BOX_ORDER,
    OPT_BINS,
    OPT_CELL_OFFSET,
    OPT_SCALE_XY,
    OPT_AS_GIVEN,
    OPT_LABELS,
    OPT_EXPECTED,
    OPT_SCORE_TOLERANCE,
    OPT_PIXEL_TOLERANCE,

    OPT_FIXTURE,
    OPT_TEST_READING,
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
    OPT_LIMIT,

    OPT_RECORDING,
    OPT_BY,
    OPT_WHERE,
    OPT_POOL,
    OPT_SKIP,

    OPT_SCENARIO,
    OPT_FROM,
    OPT_RUNS,
    OPT_MARGIN,
    OPT_FORCE,
    OPT_A,
    OPT_B,
    OPT_INSTALLATION,
    OPT_THRESHOLD,
    OPT_PAIRS,
    OPT_BISECT,
    OPT_RETRIES,
    OPT_DENSITY,
    OPT_HEADROOM,
    OPT_WIRE,
    OPT_COCO,
    OPT_DRAW,
    OPT_PICTURES,
    OPT_FORMAT,
    OPT_OUTPUT,
    OPT_BUNDLE,
    OPT_SSH_CONFIG,
    OPT_REMOTE_DIR,
    OPT_FETCH,
    OPT_TIMEOUT,
    OPT_CACHE_SIZE,
    OPT_CONFIG,
    OPT_PRINT_CONFIG,
    OPT_STATE_DIR,
    OPT_JSON,
    OPT_COUNT
} option_id;

/* The choice of OPT_STORAGE that follows those of bg_storage: the layout in the user's files. */
enum { STORAGE_SAVED = BG_HWC16 + 1 };

typedef enum {
    OPTION_TEXT,
    OPTION_PATH,     /* kept absolute */
    OPTION_FILE,     /* a path that is never stored, and stays as it was typed */
    OPTION_LINE,     /* more options in one word, which may be empty */
    OPTION_FLAG,     /* "true" or "false" */
    OPTION_CHOICE,   /* one of `choices` */
    OPTION_INTEGER,  /* min..max */
    OPTION_REAL,     /* min..max */
    OPTION_PERCENT,  /* min..max; may end in % */
    OPTION_DURATION, /* min..max seconds; may end in ms, s, m or h */
    OPTION_SIZES,    /* as many integers as `argument` has, separated by x */
    OPTION_REALS,    /* two or four reals, separated by commas */
    OPTION_PAIRS,    /* any even number of reals, separated by commas or spaces */
} option_kind;

/* What a second value does. */
typedef enum { AGAIN_REPLACES, AGAIN_ADDS /* after a comma */, AGAIN_IS_REFUSED } option_repeat;

/* What a command does with a path. `devkit` learns from this what travels, and the command line
 * what may not be replaced. */
typedef enum {
    PATH_INPUT,     /* a file or a folder that it reads; the default */
    PATH_FIXTURE,   /* frames, with the files that they name */
    PATH_PROFILE,   /* a profile, with the files that it names */
    PATH_PICTURES,  /* a folder, of which it reads the frames' photographs */
    PATH_EDITED,    /* a folder that it reads and adds to */
    PATH_OUTPUT,    /* a file that it writes, or - for stdout */
    PATH_EVIDENCE,  /* a folder that it keeps evidence in */
    PATH_INSTALLED, /* something that was built or installed on the machine that runs it */
} path_use;

/* What an option contributes to an attempt's identity (docs/concepts.md). An option is work if it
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
    option_repeat again;
    const char *argument;       /* the value's form, for help; NULL for a flag or a choice */
    const char *const *choices; /* NULL-terminated, in the order of the enum that they stand for */
    double min, max;
    const char *fallback; /* the default's text, or NULL where there is none or it depends */
    const char *variable; /* Neat's environment variable for it, or NULL */
    const char *help;
    path_use use; /* of OPTION_PATH and OPTION_FILE */
    char letter;  /* its short flag, or 0 */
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
