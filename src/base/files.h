/* Whole files in and out, and the files installed with the program. */
#ifndef BOXGATE_BASE_FILES_H
#define BOXGATE_BASE_FILES_H

#include <glib.h>

/* Maps a regular file of at most `limit` bytes. A folder, pipe or device is refused unread. */
GBytes *file_map(const char *path, gsize limit, GError **error);

/* Reads such a file as text: UTF-8, or UTF-16 with a byte-order mark. Returns UTF-8, unmarked. */
char *file_read_text(const char *path, gsize limit, GError **error);

/* Replaces `path` atomically and durably. A negative `size` means a NUL-terminated string. */
gboolean file_write(const char *path, const void *data, gssize size, GError **error);

/* The file's SHA-256 in hexadecimal, read with constant memory. */
char *file_sha256(const char *path, GError **error);

/* The absolute path of `relative`, such as "share/boxgate/frames", in the installation or build
 * tree that holds the running program (which is in bin, or two folders deep as libexec/boxgate). */
char *file_installed(const char *relative);

#endif
