/* Keeping a recording in an attempt's folder. */
#ifndef BOXGATE_GATE_RECORDING_COPY_H
#define BOXGATE_GATE_RECORDING_COPY_H

#include <glib.h>

/* What the copy is called there. */
const char *copy_name(const char *recording);

/* Each gives a SHA-256 of what it copied: of the table, or of a listing of the traces' files. */
char *copy_table(const char *from, const char *to, GError **error);

/* Copies the CTF traces under `from`, and nothing else that is there. */
char *copy_traces(const char *from, const char *to, GError **error);

#endif
