/* Loading a user's decoder. */
#ifndef BOXGATE_SCENARIO_PROVIDER_H
#define BOXGATE_SCENARIO_PROVIDER_H

#include "fixture/detections.h"

#include <boxgate/provider.h>

/* The library stays loaded until the process ends. */
const bg_provider *provider_load(const char *path, GError **error);

/* Like detections_of_frames(), with the provider at `path`. */
GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error);

#endif
