/* The Python functions that a thread is in. Its machine stack shows only the interpreter. */
#ifndef BOXGATE_REPLAY_PROGRAM_PYTHON_CALLS_H
#define BOXGATE_REPLAY_PROGRAM_PYTHON_CALLS_H

#include <glib.h>

/* Where one sample's traceback is kept. It is empty if there is none. */
typedef struct {
    off_t begin, end;
} python_sample;

/* Once the subject is loaded. Does nothing unless it has started a Python. */
void python_calls_prepare(void);

/* Of this thread. It may be called from a signal handler. */
python_sample python_calls_take(void);

/* The calls as "name (file:line)", the innermost first; or NULL if it has none. `function` gets the
 * name of the innermost that is not an installed package's. */
GStrv python_calls_read(python_sample taken, char **function);

#endif
