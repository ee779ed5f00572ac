/* What the commands share: options in, one call, text out. */
#ifndef BOXGATE_CLI_CLI_H
#define BOXGATE_CLI_CLI_H

#include "devkit/command.h"
#include "gate/plan.h"
#include "records/reasons.h"
#include "report/describe.h"

enum {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* also input that a command other than `run` cannot read */
    EXIT_SKIPPED = 77,
    EXIT_UNREACHABLE = 255,
};

/* The headings of `boxgate --help`. */
typedef enum { JOB_GATE, JOB_RESULTS, JOB_EXPLAIN, JOB_DECODE, JOB_MACHINE, JOBS } cli_job;

typedef struct {
    const char *name;
    cli_job job;
    const char *summary; /* one line, without a full stop */
    const char *details; /* a few sentences */
    const char *example; /* a whole command line */
    option_groups groups;
    struct {
        const char *form; /* as in "[SCENARIO...]" */
        guint least, most;
        gboolean are_paths;
        path_use use;
    } operands;
    gboolean takes_command; /* after a -- */
    board_needs on_board;

    /* Optional: fails for options that do not go together. */
    gboolean (*check)(const command_request *request, GError **error);
    /* Of a command that records attempts. It fails on bad usage, and changes nothing. */
    gate_plan *(*plan)(const command_request *request, GError **error);
    /* Returns the exit status. */
    int (*main)(const command_request *request);
} cli_command;

/* NULL-terminated. */
extern const cli_command *const cli_commands[];

/* NULL if there is none. */
const cli_command *cli_command_named(const char *name);

/* Fills a zeroed `request`, and serves --help. argv[0] is the command's name. Returns FALSE after
 * printing why the usage is bad. */
gboolean cli_parse(const cli_command *command, char *const *argv, command_request *request);

/* Fails if an output would replace an input, an archive, evidence or another output. cli_parse()
 * applies it to every option whose use is PATH_OUTPUT. */
gboolean cli_guard_outputs(const command_request *request, GError **error);

/* The exit status of a gate whose worst verdict is `worst`. */
int cli_exit_status(status worst, gboolean allow_skip);

/* Prints "boxgate: MESSAGE" on stderr and returns `exit_status`. */
int cli_fail(int exit_status, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef enum { CLI_PLAIN, CLI_BOLD, CLI_DIM, CLI_GOOD, CLI_BAD, CLI_WARN } cli_style;

/* Whether `stream` is a terminal on which colour and progress bars are welcome. */
gboolean cli_is_fancy(FILE *stream);

/* `text` with its control characters and its bytes that are not UTF-8 as escapes, such as \n and
 * \x1b, so that a name from a user's file cannot drive the terminal or pass for a line of ours. */
char *cli_visible(const char *text);

/* Prints on stdout, in colour only on such a terminal. Like cli_fail(), it escapes its arguments as
 * cli_visible() does, but for a newline that ends the text or has two spaces after it: a message of
 * several lines indents those after its first. */
void cli_print(cli_style style, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum { CLI_COLUMNS = 80 };

/* Prints `text` and a newline, in lines that start at `indent` and fit CLI_COLUMNS. The cursor is
 * at `column` now, which is at most `indent`. */
void cli_print_wrapped(int column, int indent, const char *text);

/* `lead` and then `text`. If `stream` is a terminal, the first line is wrapped as above, and goes
 * on at the width of `lead`. In a log or a pipe it stays whole, so that it can be searched for. */
char *cli_fit(FILE *stream, const char *lead, const char *text);

/* Prints that on stdout, with a newline. */
void cli_print_sentences(cli_style style, const char *lead, const char *text);

/* Prints a table after an empty line, unless it has no rows, and frees it. */
void cli_print_table(text_table *table);

/* Whether output replaces the file at `path`. Stdout ("-"), a device or a pipe is written to. */
gboolean cli_is_replaced(const char *path);
/* Writes such an output, and a file atomically. */
gboolean cli_write(const char *path, const void *data, gsize size, GError **error);
/* Adds Markdown to the file that $GITHUB_STEP_SUMMARY names, if any. */
gboolean cli_add_to_job_summary(const GString *markdown, GError **error);

/* A progress bar on stderr, if that is such a terminal; a negative `fraction` removes it. */
void cli_progress(const char *label, double fraction);

/* A path as the user would type it here: relative if it is below the working folder, and quoted for
 * the shell if it needs to be. */
char *cli_path(const char *path);

#endif
