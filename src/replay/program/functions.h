/* The names of this process's functions. */
#ifndef BOXGATE_REPLAY_PROGRAM_FUNCTIONS_H
#define BOXGATE_REPLAY_PROGRAM_FUNCTIONS_H

#include <boxgate/provider.h>
#include <glib.h>

typedef struct {
    uintptr_t address; /* of an instruction */
    uintptr_t start;   /* of its function, as the unwinder knows it */
} code_place;

typedef struct {
    char *name;           /* or "FILE+0xOFFSET" of its start, where the file is stripped */
    gboolean is_subjects; /* and not a system library's, or that of boxgate around a provider */
} named_function;

typedef struct function_names function_names;

/* `provider` is NULL if the subject is boxgate's own decoder. */
function_names *function_names_new(const bg_provider *provider);
void function_names_free(function_names *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(function_names, function_names_free)

/* It lasts as long as `self`. */
const named_function *function_at(function_names *self, code_place place);

#endif
