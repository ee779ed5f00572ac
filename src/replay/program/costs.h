/* Measures what samples/costs.h lists. Every reading is taken outside the spans. */
#ifndef BOXGATE_REPLAY_PROGRAM_COSTS_H
#define BOXGATE_REPLAY_PROGRAM_COSTS_H

#include "replay/replay.h"
#include "samples/costs.h"

/* Once each: before the first round, and before the first measured one. */
void costs_init(void);
void costs_start(const replay *measured);

void costs_before_round(void);
/* On the thread that is about to decode a frame of that stream. */
void costs_note_decoder(guint stream);
void costs_after_round(void);

/* Of a frame of the latest round. */
void costs_of_frame(guint stream, gint64 stage_ns, gint64 costs[COSTS]);

#endif
