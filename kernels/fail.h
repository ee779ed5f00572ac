/* The one way in which the parts of libboxgate fail. */
#ifndef BOXGATE_KERNELS_FAIL_H
#define BOXGATE_KERNELS_FAIL_H

#include <boxgate/decode.h>

/* Formats the message into `error` unless that is NULL. */
__attribute__((cold, format(printf, 2, 3))) void bg_explain(bg_error *error, const char *format,
                                                            ...);

/* A macro, so that the compiler and the analyser see which status is returned. */
#define BG_FAIL(error, status, ...) (bg_explain(error, __VA_ARGS__), status)

static inline bg_status bg_out_of_memory(bg_error *error) {
    return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a plan");
}

/* Formats onto the end of `text`, and cuts what has no room. */
__attribute__((format(printf, 3, 4))) void bg_append(char *text, size_t size, const char *format,
                                                     ...);

/* An option in a message, as a flag without its dashes: BG_OPTION("input-size 512x288"). */
#define BG_OPTION_START "\001"
#define BG_OPTION_END "\002"
#define BG_OPTION(text) BG_OPTION_START text BG_OPTION_END
#define BG_AS_GIVEN BG_OPTION("as-given")

/* Starts a line of advised options. */
#define BG_ADVICE "\n  "

/* Spells a failure's options as the configuration asks. Every public call whose messages may have
 * some ends with this. Returns `status`. */
bg_status bg_respell(bg_status status, const bg_config *config, bg_error *error);

#endif
