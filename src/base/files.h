/* Whole files in and out, and the files installed with the program. */
#ifndef BOXGATE_BASE_FILES_H
#define BOXGATE_BASE_FILES_H

#include <glib.h>

/* Opens a regular file of at most `limit` bytes for reading, or gives -1. A folder, pipe or device
 * is refused unread. */
int file_open(const char *path, gsize limit, GError **error);

/* Maps a regular file likewise. */
GBytes *file_map(const char *path, gsize limit, GError **error);

/* Takes UTF-8, or UTF-16 with a byte-order mark, and gives UTF-8 with none. A NUL is refused. */
char *text_of_bytes(GBytes *bytes, GError **error);

/* Reads a regular file as such text. */
char *file_read_text(const char *path, gsize limit, GError **error);

/* Replaces `path` atomically and durably. A negative `size` means a NUL-terminated string. */
gboolean file_write(const char *path, const void *data, gssize size, GError **error);

/* Waits until a file, or a folder's list of names, is on disk. */
gboolean file_sync(const char *path, GError **error);

/* The file's SHA-256 in hexadecimal, read with constant memory. */
char *file_sha256(const char *path, GError **error);

/* Whether the file has the bytes of `mark` at `offset`. */
gboolean file_has_mark(GBytes *file, gsize offset, const char *mark);

/* By its first bytes: "a zip archive", "a gzip archive" and so on, or NULL. */
const char *file_kind_of_archive(GBytes *file);

/* Ignores case, since Windows and memory cards may turn a name into capitals. */
gboolean file_has_ending(const char *name, const char *ending);

/* The names in a folder that have the ending `suffix`, in byte order and without hidden ones. */
GStrv file_list(const char *folder, const char *suffix, GError **error);

/* Like mkdir -p. */
gboolean file_make_folder(const char *path, GError **error);

/* Removes a folder that this program made, with all in it. Links are not followed. */
void file_remove_tree(const char *path);

/* The absolute path of `relative`, such as "share/boxgate/frames", in the installation or build
 * tree that holds the running program (which is in bin, or two folders deep as libexec/boxgate). */
char *file_installed(const char *relative);

#endif
