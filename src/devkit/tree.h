/* A set of local files, as they are to be laid out in a folder on the board. The board keeps each
 * file once, by its digest, so only changed ones travel. */
#ifndef BOXGATE_DEVKIT_TREE_H
#define BOXGATE_DEVKIT_TREE_H

#include "devkit/connection.h"

typedef struct file_tree file_tree;

file_tree *tree_new(void);
void tree_free(file_tree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(file_tree, tree_free)

/* Adds the file `local`, or all that is in that folder but for hidden files, at `relative`. Adds
 * nothing if it is neither. */
void tree_add(file_tree *self, const char *relative, const char *local);

/* Reads every file. The calls below need this to have been done. */
gboolean tree_digest(file_tree *self, GError **error);

/* A folder in the board's cache, named after the content, so that people can share the board. */
char *tree_cache_folder(const file_tree *self);

/* Makes `folder` on the board hold the files. */
gboolean tree_send(const file_tree *self, connection *board, const char *folder,
                   guint64 cache_bytes, GError **error);

#endif
