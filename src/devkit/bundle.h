/* Choosing a bundle for a board, and the part of it that a command needs. */
#ifndef BOXGATE_DEVKIT_BUNDLE_H
#define BOXGATE_DEVKIT_BUNDLE_H

#include "devkit/command.h"

#define BUNDLE_PROGRAM "bin/boxgate"
#define BUNDLE_AGENT "libexec/boxgate/boxgate-agent"

typedef struct {
    char *folder; /* absolute */
    const char *architecture;
    file_tree *files; /* digested */
    char *glibc;      /* the oldest version that can load them all */
} bundle;

/* The folder of the bundle that is built for `architecture`, or NULL. */
char *bundle_find(const char *architecture);

/* With no `command`, it has no files. */
bundle *bundle_open(const char *folder, const remote_command *command, GError **error);
void bundle_free(bundle *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bundle, bundle_free)

#endif
