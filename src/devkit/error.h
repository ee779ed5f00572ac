/* The failures of a launch that have an exit status of their own. */
#ifndef BOXGATE_DEVKIT_ERROR_H
#define BOXGATE_DEVKIT_ERROR_H

#include "base/error.h"

#define DEVKIT_ERROR g_quark_from_static_string("boxgate-devkit")

typedef enum {
    DEVKIT_UNREACHABLE, /* ssh never reached a shell */
    DEVKIT_LOST,        /* the connection ended, or fell silent */
    DEVKIT_INTERRUPTED,
    DEVKIT_NO_INPUT,
    DEVKIT_NO_BUNDLE, /* there is none for the board's architecture */
    DEVKIT_UNFIT,     /* the board cannot start the bundle's programs */
    DEVKIT_REFUSED,   /* the agent could not do as it was asked; the message is the cause */
} devkit_error;

/* Like FAIL, with one of those. */
#define FAIL_AS(error, code, ...) (g_set_error(error, DEVKIT_ERROR, code, __VA_ARGS__), FALSE)

/* Takes boxgate's folder on the board, and the cause. */
#define UNWRITABLE_MESSAGE                                                                         \
    "%s cannot be written on the board (%s). If it is full or read-only, free some space there, "  \
    "or give another --remote-dir"

#endif
