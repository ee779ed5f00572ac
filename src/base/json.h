/* JSON as every part reads and writes it.
 *
 * JSON puts no bound on a number, but jansson refuses one that fits neither an int64_t nor a
 * double, and Neat's programs print unsigned 64-bit hashes. json_parse() keeps such a "wide" number
 * as its digits, and json_format() writes them back. So use those two in place of jansson's own
 * loaders and dumpers. To jansson a wide number is a string that reads as "": it can be copied and
 * compared like any value, and json_to_double() gives its size. */
#ifndef BOXGATE_BASE_JSON_H
#define BOXGATE_BASE_JSON_H

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

#define JSON_MAX_BYTES ((gsize)16 << 20)
/* Fifteen digits hold any nanosecond count in milliseconds, and print 0.7 as 0.7. */
#define JSON_STYLE (JSON_INDENT(2) | JSON_REAL_PRECISION(15))

/* Parses one object or array. Repeated keys are an error. `problem` may be NULL. */
json_t *json_parse(const char *text, gsize size, json_error_t *problem);

/* Any value as text, with jansson's `flags`, such as JSON_STYLE. NULL if `value` is NULL. */
char *json_format(const json_t *value, size_t flags);

/* Whether `value` is a number, wide or not, that a double can hold. 1e999 is not. */
gboolean json_to_double(const json_t *value, double *number);

/* Whether `value` is a string, and not a wide number. */
gboolean json_is_text(const json_t *value);

/* Reads a file that holds one object. Repeated keys and more than JSON_MAX_BYTES are errors. */
json_t *json_file_read(const char *path, GError **error);

/* Writes atomically and durably. */
gboolean json_file_write(const char *path, const json_t *document, GError **error);

/* One document and a newline on stdout. */
void json_print(const json_t *document);

/* The value at a dotted path of keys, such as "run_meta.machine.cpu"; NULL, "" or 0 if there is
 * none. */
json_t *json_at(const json_t *object, const char *path);
const char *json_text_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);

/* An array of strings from a NULL-terminated vector, and back. The second gives NULL for anything
 * but an array of one or more strings. */
json_t *json_from_strv(char *const *words);
GStrv json_to_strv(const json_t *array);

/* The time now, as "2027-01-01T05:28:27.820625+00:00". */
json_t *json_now(void);

/* Like json_string(), but NULL gives null and bytes that are not UTF-8 become U+FFFD. */
json_t *json_text(const char *text);

/* An array of strings. */
json_t *sentences_to_json(const GPtrArray *sentences);

#endif
