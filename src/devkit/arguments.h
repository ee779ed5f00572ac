/* The words of a command line as flags and operands, and back into words for the board. */
#ifndef BOXGATE_DEVKIT_ARGUMENTS_H
#define BOXGATE_DEVKIT_ARGUMENTS_H

#include "options/options.h"

/* What becomes of a flag's value, or of an operand. */
typedef enum {
    TRAVEL_TEXT,     /* stays as it is; also a path that is the board's own */
    TRAVEL_FILE,     /* a file or folder that is sent */
    TRAVEL_FIXTURE,  /* is sent, with what it refers to */
    TRAVEL_PROFILE,  /* likewise */
    TRAVEL_PICTURES, /* a folder, of which the frames' photographs are sent */
    TRAVEL_EDITED,   /* a folder that is sent, and whose changes come back */
    TRAVEL_OUTPUT,   /* a file that is written there, and comes back */
    TRAVEL_OPTIONS,  /* more flags, in one word */
} travel;

typedef struct {
    char *flag;  /* with its dashes; NULL for an operand */
    char *value; /* NULL for a flag that takes none; absolute if it is a path here */
    travel travel;
    GPtrArray *inner; /* the arguments of TRAVEL_OPTIONS */
} argument;

/* An array of `argument`, with each value as it was typed. */
GPtrArray *arguments_read(char *const *words, travel operands);

/* OPT_COUNT if the flag is not in the table of options. */
option_id option_of_flag(const char *flag);
gboolean flag_takes_value(const char *flag);

/* Where one launch keeps things on the board. */
typedef struct {
    const char *inputs; /* the tree of inputs */
    const char *run;    /* has RUN_RESULTS, and the outputs */
} board_places;

/* The board's path for an argument that is a path here. */
char *argument_on_board(const argument *self, const board_places *places);

/* Appends the words for the board. --results-dir is left out, and --trace-dir becomes --trace. */
void arguments_to_words(const GPtrArray *arguments, const board_places *places,
                        GStrvBuilder *words);

#endif
