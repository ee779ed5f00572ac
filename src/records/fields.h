/* A record's stored form as a table, from which it is written, read and freed. So a key is spelled
 * once, and the writer and the reader cannot disagree. Only this part uses it. */
#ifndef BOXGATE_RECORDS_FIELDS_H
#define BOXGATE_RECORDS_FIELDS_H

#include "base/json.h"

/* With the member's type, and what it holds if the key is absent or of another type. */
typedef enum {
    FIELD_TEXT,    /* char *; NULL */
    FIELD_REAL,    /* double; NAN, which is not written */
    FIELD_INTEGER, /* gint64; 0 */
    FIELD_FLAG,    /* gboolean; FALSE */
    FIELD_WORD,    /* an enum whose names are `words`; its first value */
    FIELD_REASON,  /* reason; NO_REASON */
    FIELD_WORDS,   /* GStrv; NULL */
    FIELD_JSON,    /* json_t *, kept whole; NULL */
    FIELD_VIEW,    /* a struct that starts with such a json_t *, and has `parts` read from it */
    FIELD_LIST,    /* LIST_OF a type of `item_size` bytes, which has `parts`; empty */
} field_kind;

typedef struct field field;
struct field {
    /* A dotted path, or "" for an item that is a plain value. A table ends with a NULL one. */
    const char *key;
    field_kind kind;
    size_t offset;
    gboolean optional;                      /* a NULL is left out, and not written as null */
    gboolean (*only_if)(const void *owner); /* if set, it says whether the field is written */
    const char *const *words;
    const field *parts;
    size_t item_size;
};

/* The start of a row. The file defines RECORD as the struct that its table describes. */
#define FIELD(name, type, member)                                                                  \
    .key = (name), .kind = FIELD_##type, .offset = offsetof(RECORD, member)

/* Adds the fields to `object`. */
void fields_write(const field *table, const void *record, json_t *object);

/* Sets every field of a zeroed record. `object` may be NULL. */
void fields_read(const field *table, void *record, const json_t *object);

void fields_clear(const field *table, void *record);

#endif
