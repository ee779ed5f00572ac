/* Checking that a JSON object has exactly the keys and types that it should. */
#ifndef BOXGATE_RECORDS_SCHEMA_H
#define BOXGATE_RECORDS_SCHEMA_H

#include "base/json.h"

typedef enum {
    KEY_TEXT,
    KEY_BOOLEAN,
    KEY_AMOUNT, /* a number, 0 or more */
    KEY_COUNT,  /* a whole one */
    KEY_OBJECT,
    KEY_ANYTHING,
} key_type;

typedef struct {
    const char *name;
    key_type type;
    gboolean optional;
} schema_key;

/* `keys` ends with a NULL name. Any other key is an error. */
gboolean schema_check(json_t *object, const schema_key *keys, GError **error);

#endif
