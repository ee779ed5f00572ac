#include "cli/help.h"

enum { HELP_COLUMN = 28 };

typedef enum {
    TOPIC_OWN,
    TOPIC_LIMITS,
    TOPIC_RECORDING,
    TOPIC_GATE,
    TOPIC_WORK,
    TOPIC_DECODER,
    TOPIC_BOXES,
    TOPIC_CHECKS,
    TOPIC_MODEL,
    TOPIC_NEAT,
    TOPICS
} topic;

static const char *const topic_titles[TOPICS] = {
    [TOPIC_LIMITS] = "Limits",
    [TOPIC_RECORDING] = "Which of a recording's spans count",
    [TOPIC_GATE] = "The gate and its results",
    [TOPIC_WORK] = "The work that is measured",
    [TOPIC_DECODER] = "The decoder, and the memory that it reads",
    [TOPIC_BOXES] = "Which boxes are kept",
    [TOPIC_CHECKS] = "Checking the detections",
    [TOPIC_MODEL] = "The model and the image, where the files do not tell",
    [TOPIC_NEAT] = "As in Neat's runner",
};

/* An option that is not named here is listed with the rest of its group. */
static topic topic_of(option_id id, option_groups taken) {
    switch (id) {
    case OPT_LIMIT:
        return TOPIC_LIMITS;
    case OPT_BY:
    case OPT_WHERE:
    case OPT_POOL:
    case OPT_SKIP:
        return TOPIC_RECORDING;
    case OPT_KERNEL:
    case OPT_PROVIDER:
    case OPT_PYTHON:
    case OPT_DTYPE:
    case OPT_STORAGE:
    case OPT_TILE:
    case OPT_CELL_ALIGN:
        return TOPIC_DECODER;
    case OPT_SCORE_THRESHOLD:
    case OPT_IOU_THRESHOLD:
    case OPT_TOP_K:
    case OPT_SELECTION:
    case OPT_NMS:
    case OPT_PRE_NMS_TOP_K:
    case OPT_CLIP:
    case OPT_CLASSES:
        return TOPIC_BOXES;
    case OPT_EXPECTED:
    case OPT_SCORE_TOLERANCE:
    case OPT_PIXEL_TOLERANCE:
        return TOPIC_CHECKS;
    case OPT_REPO_ROOT:
    case OPT_BUILD_DIR:
    case OPT_PREBUILT_TESTS_DIR:
    case OPT_FAILFAST_ONLY:
    case OPT_SUITE:
        return TOPIC_NEAT;
    default:
        break;
    }

    switch (option_specs[id].group & taken) {
    case OPTIONS_LIMITS:
        return TOPIC_LIMITS;
    case OPTIONS_WORK:
        return TOPIC_WORK;
    case OPTIONS_DECODE:
        return TOPIC_MODEL;
    case OPTIONS_GATE:
        return TOPIC_GATE;
    default:
        return TOPIC_OWN;
    }
}

static void print_flag(char letter, const char *name, const char *argument, const char *help) {
    int column = printf("  ");
    if (letter)
        column += printf("-%c, ", letter);
    column += printf("--%s", name);
    if (argument)
        column += printf("=%s", argument);

    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    cli_print_wrapped(column, HELP_COLUMN, help);
}

static void print_option(const option_spec *spec) {
    g_autofree char *choices = spec->choices ? g_strjoinv("|", (char **)spec->choices) : NULL;
    g_autoptr(GString) help = g_string_new(spec->help);
    if (spec->fallback)
        g_string_append_printf(help, " (default: %s)", spec->fallback);
    print_flag(spec->letter, spec->flag, choices ? choices : spec->argument, help->str);
}

static void print_topic(option_groups groups, topic wanted) {
    gboolean titled = wanted == TOPIC_OWN;
    for (option_id id = 0; id < OPT_COUNT; id++) {
        if (!(option_specs[id].group & groups) || topic_of(id, groups) != wanted)
            continue;
        if (!titled)
            cli_print(CLI_BOLD, "\n%s:\n", topic_titles[wanted]);
        titled = TRUE;
        print_option(&option_specs[id]);
    }
}

void help_print_commands(FILE *stream) {
    static const char *const titles[JOBS] = {
        [JOB_GATE] = "Gate latency",
        [JOB_RESULTS] = "Read the results",
        [JOB_EXPLAIN] = "Find out what is slow",
        [JOB_DECODE] = "Decode",
        [JOB_MACHINE] = "Work with a board or a test machine",
    };

    fputs("Usage: boxgate COMMAND [OPTION...]\n\n"
          "Gate the latency of a detection decoder or of any pipeline's spans, and decode\n"
          "SSD and YOLO outputs.\n",
          stream);
    for (cli_job job = 0; job < JOBS; job++) {
        fprintf(stream, "\n%s:\n", titles[job]);
        for (const cli_command *const *command = cli_commands; *command; command++)
            if ((*command)->job == job)
                fprintf(stream, "  %-11s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nStart with `boxgate run`. `boxgate help COMMAND` lists a command's options.\n",
          stream);
}

void help_print(const cli_command *command, gboolean all) {
    const char *operands = command->operands.form ? command->operands.form : "";
    printf("Usage: boxgate %s [OPTION...]%s%s\n\n", command->name, *operands ? " " : "", operands);
    printf("%s.\n\n", command->summary);
    cli_print_wrapped(0, 0, command->details);
    printf("\nExample:\n  %s\n", command->example);

    cli_print(CLI_BOLD, "\nOptions:\n");
    print_topic(command->groups, TOPIC_OWN);
    print_flag('h', "help", NULL, "Show this help");
    if (command->groups & OPTIONS_GATE)
        print_flag(0, "help-all", NULL, "Show the options of Neat's runner too");

    for (topic next = TOPIC_OWN + 1; next < TOPICS; next++)
        if (all || next != TOPIC_NEAT)
            print_topic(command->groups, next);
}
