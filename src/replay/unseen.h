/* Inputs that a provider has not seen, for a fixture too short to show whether it remembers its
 * answers. verdict/memory.c draws the conclusion. */
#ifndef BOXGATE_REPLAY_UNSEEN_H
#define BOXGATE_REPLAY_UNSEEN_H

#include "replay/replay.h"

/* If a provider had fewer than four inputs, this decodes a few slightly altered copies of the
 * first, twice each, and puts their times in `decodes`. Their outputs are not checked. Call it
 * after the measurement. */
gboolean replay_try_unseen(replay *self, GError **error);

#endif
