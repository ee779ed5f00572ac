/* The one way in which the parts of libboxgate fail. */
#ifndef BOXGATE_KERNELS_FAIL_H
#define BOXGATE_KERNELS_FAIL_H

#include <boxgate/status.h>

/* Formats the message into `error` unless that is NULL. */
__attribute__((cold, format(printf, 2, 3))) void bg_explain(bg_error *error, const char *format,
                                                            ...);

/* A macro, so that the compiler and the analyser see which status is returned. */
#define BG_FAIL(error, status, ...) (bg_explain(error, __VA_ARGS__), status)

#endif
