/* What the instrumented scenario program records. The normal one links no_instruments.c instead. */
#ifndef BOXGATE_REPLAY_PROGRAM_INSTRUMENTS_H
#define BOXGATE_REPLAY_PROGRAM_INSTRUMENTS_H

#include "base/json.h"
#include "replay/replay.h"

/* Adds the hooks that record each frame's moments and costs, or take its stack. */
void instruments_attach(replay_hooks *hooks);

/* Around the warmed window. */
void instruments_start(const replay *measured);
void instruments_stop(const replay *measured);

/* Bytes of recordings, which the scenario's RSS leaves out like the samples. */
gsize instruments_size(void);

/* Adds measured.counters to the metrics, and writes phases.csv in `folder` unless that is NULL. */
gboolean instruments_report(const replay *measured, json_t *metrics, const char *folder,
                            GError **error);

/* Whether this process is to take stacks in place of measuring; and what then ends it. */
gboolean instruments_take_stacks(void);
gboolean instruments_save_stacks(const replay *played, const samples *rows, const char *folder,
                                 GError **error);

#endif
