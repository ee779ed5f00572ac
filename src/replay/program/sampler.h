/* Takes the decoding thread's stack in slow frames, from a timer's signal.
 *
 * A signal reaches a sleeping thread too, but it cuts usleep() short. So a process that takes
 * stacks measures nothing. */
#ifndef BOXGATE_REPLAY_PROGRAM_SAMPLER_H
#define BOXGATE_REPLAY_PROGRAM_SAMPLER_H

#include "replay/replay.h"

/* Sets the hooks that take the stacks. `when` is the value of STACKS_VARIABLE. */
void sampler_attach(replay_hooks *hooks, const char *when);

/* Names the functions, and writes the stacks in `folder`. `rows` are the frames that were played.
 */
gboolean sampler_save(const replay *played, const samples *rows, const char *folder,
                      GError **error);

#endif
