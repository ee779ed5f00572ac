/* The output of the board's command, on its way to this process's own. */
#ifndef BOXGATE_DEVKIT_RELAY_H
#define BOXGATE_DEVKIT_RELAY_H

#include <glib.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    /* Pairs of a path on the board and what it is called here, then NULL. With none, the output is
     * passed on byte for byte. */
    char *const *paths;
    GString *pending; /* starts as NULL */
} relay;

void relay_write(relay *self, const char *data, gsize size);

/* Passes on a last line that has no end. */
void relay_clear(relay *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(relay, relay_clear)

#endif
