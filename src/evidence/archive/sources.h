/* The results that a user names: folders, and .tar.gz or .zip archives of them. */
#ifndef BOXGATE_EVIDENCE_ARCHIVE_SOURCES_H
#define BOXGATE_EVIDENCE_ARCHIVE_SOURCES_H

#include "evidence/folder.h"

typedef struct {
    char *folder; /* where the results can be read, for as long as the list lives */
    char *label;  /* what the user calls them, in UTF-8: "week-7.zip" or "week-7.zip/devkit-1" */
    gboolean is_unpacked;
} source;

/* Reads and verifies its results, as results_folder_open() does. */
results_folder *source_read(const source *self, GError **error);

typedef struct {
    GArray *items; /* of `source`, in the order given */
    GPid unpacker; /* or 0 */
    int unpacker_stdin;
} source_list;

/* A file among `paths` is unpacked, and gives a source for each results folder in it. Any other
 * path is a source as it stands, whether or not there are results there. */
source_list *sources_open(char *const *paths, GError **error);

/* The same for one path, which must not be an archive of several results folders. */
source_list *sources_open_one(const char *path, GError **error);

static inline const source *source_at(const source_list *self, guint index) {
    return &g_array_index(self->items, source, index);
}

/* Also removes what was unpacked. */
void sources_free(source_list *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(source_list, sources_free)

#endif
