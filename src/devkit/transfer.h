/* Files to the board and back. The board keeps each file once, by its digest, so only changed ones
 * travel; and a tree of them never changes, so people can share the board. */
#ifndef BOXGATE_DEVKIT_TRANSFER_H
#define BOXGATE_DEVKIT_TRANSFER_H

#include "base/json.h"
#include "devkit/link.h"

/* A tree is an object from relative paths on the board to paths here. This adds a file, or all that
 * is in a folder, and nothing if `local` is neither. */
void tree_add(json_t *tree, const char *relative, const char *local);

/* Puts the tree on the board, under `root`, and returns its folder there. */
char *tree_send(board_link *link, const char *root, json_t *tree, GError **error);

/* Copies the NULL-terminated `names` in the board's `folder` into the existing folder `target`. */
gboolean tree_fetch(board_link *link, const char *folder, const char *const *names,
                    const char *target, GError **error);

#endif
