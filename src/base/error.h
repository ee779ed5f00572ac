/* Errors outside libboxgate are GErrors whose message names the file, the cause and the remedy. */
#ifndef BOXGATE_BASE_ERROR_H
#define BOXGATE_BASE_ERROR_H

#include <errno.h>
#include <glib.h>

#define BOXGATE_ERROR g_quark_from_static_string("boxgate")

/* Sets `error` and gives FALSE: `return FAIL(error, "%s: no frames", path);`. */
#define FAIL(error, ...) (g_set_error(error, BOXGATE_ERROR, 0, __VA_ARGS__), FALSE)
/* The same with "WHAT: " and errno's text, as a G_FILE_ERROR. */
#define FAIL_ERRNO(error, what)                                                                    \
    (g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno), "%s: %s", what,              \
                 g_strerror(errno)),                                                               \
     FALSE)
/* Puts "WHERE: " before an error that has been set, and gives FALSE. */
#define FAIL_IN(error, where) (g_prefix_error(error, "%s: ", where), FALSE)
/* FAIL for a function that returns a pointer. */
#define FAIL_NULL(error, ...) (g_set_error(error, BOXGATE_ERROR, 0, __VA_ARGS__), NULL)

#endif
