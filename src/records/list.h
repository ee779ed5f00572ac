/* A typed array with its length, as records hold them. */
#ifndef BOXGATE_RECORDS_LIST_H
#define BOXGATE_RECORDS_LIST_H

#include <glib.h>

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        guint count;                                                                               \
    }

/* Adds `item` to the end of a short list. Pointers to earlier items do not survive it. */
#define LIST_ADD(list, item)                                                                       \
    ((list).items = g_realloc_n((list).items, (list).count + 1, sizeof *(list).items),             \
     (list).items[(list).count++] = (item))

#endif
