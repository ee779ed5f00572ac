/* JSON files as every part reads and writes them. */
#ifndef BOXGATE_BASE_JSON_H
#define BOXGATE_BASE_JSON_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define JSON_MAX_BYTES ((gsize)16 << 20)
/* Fifteen digits hold any nanosecond count in milliseconds, and print 0.7 as 0.7. */
#define JSON_STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(15))

/* Reads a file that holds one object. Repeated keys and more than JSON_MAX_BYTES are errors. */
json_t *json_file_read(const char *path, GError **error);

/* Writes atomically and durably. */
gboolean json_file_write(const char *path, const json_t *document, GError **error);

/* One document and a newline on stdout. */
void json_print(const json_t *document);

/* Like json_string(), but NULL gives null and bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *text);

#endif
