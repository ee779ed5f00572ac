/* All of libboxgate. */
#ifndef BOXGATE_BOXGATE_H
#define BOXGATE_BOXGATE_H

#include <boxgate/decode.h>
#include <boxgate/reading.h>
#include <boxgate/wire.h>

#endif
