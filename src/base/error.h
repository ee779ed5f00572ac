/* Errors outside libboxgate are GErrors whose message names the file, the cause and the remedy. */
#ifndef BOXGATE_BASE_ERROR_H
#define BOXGATE_BASE_ERROR_H

#include <glib.h>

#define BOXGATE_ERROR g_quark_from_static_string("boxgate")

/* Sets `error` and gives FALSE: `return FAIL(error, "%s: no frames", path);`. */
#define FAIL(error, ...) (g_set_error(error, BOXGATE_ERROR, 0, __VA_ARGS__), FALSE)
/* The same for a function that returns a pointer. */
#define FAIL_NULL(error, ...) (g_set_error(error, BOXGATE_ERROR, 0, __VA_ARGS__), NULL)

#endif
