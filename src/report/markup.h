/* Writing HTML and XML in which users' text stays text. */
#ifndef BOXGATE_REPORT_MARKUP_H
#define BOXGATE_REPORT_MARKUP_H

#include <glib.h>

/* The format is markup, and every argument is escaped. */
void markup(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Replaces what XML cannot hold even when escaped: control characters and bytes that are not UTF-8.
 */
void markup_finish(GString *out);

#endif
