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

/* Adds formatted text to a GPtrArray that frees its items. */
#define ADD_SENTENCE(array, ...) g_ptr_array_add(array, g_strdup_printf(__VA_ARGS__))

#endif
