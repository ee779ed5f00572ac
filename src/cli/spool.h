/* Output that is written bit by bit, and reaches its file or stdout only once it is whole. Until
 * then it is in a file that has no name, so that nothing is left however the program ends. */
#ifndef BOXGATE_CLI_SPOOL_H
#define BOXGATE_CLI_SPOOL_H

#include <glib.h>
#include <stdio.h>

typedef struct {
    char *path;
    FILE *file; /* to write to */
} spool;

/* "-" is stdout. A folder that cannot be written to is refused now. */
spool *spool_new(const char *path, GError **error);
void spool_free(spool *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool, spool_free)

/* Fails if any write so far has. */
gboolean spool_check(const spool *self, GError **error);

/* As cli_write() would. */
gboolean spool_deliver(spool *self, GError **error);

#endif
