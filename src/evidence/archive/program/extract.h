/* Unpacking an archive that nobody has vouched for. */
#ifndef BOXGATE_EVIDENCE_ARCHIVE_PROGRAM_EXTRACT_H
#define BOXGATE_EVIDENCE_ARCHIVE_PROGRAM_EXTRACT_H

#include <glib.h>

/* Unpacks the .tar, .tar.gz or .zip at `path` into `folder`, which must be an empty folder with no
 * link in its path. An archive inside it becomes a folder of the same name, and is moved to a name
 * beside `folder`. Fails if the archive is damaged or too large, or if an entry could lead out of
 * the folder; what was unpacked until then is left there. */
gboolean extract(const char *path, const char *folder, GError **error);

#endif
