/* An attempt's SHA256SUMS. */
#ifndef BOXGATE_EVIDENCE_DIGESTS_H
#define BOXGATE_EVIDENCE_DIGESTS_H

#include <glib.h>

/* Makes every file in the folder durable, and lists them all. */
gboolean digests_write(const char *folder, GError **error);

/* Fails on a file that is changed, missing, or not listed although a verdict depends on it. One
 * that was empty may be missing. A read that is denied gives G_FILE_ERROR_ACCES. */
gboolean digests_check(const char *folder, GError **error);

#endif
