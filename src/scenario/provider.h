/* Loading a user's decoder. */
#ifndef BOXGATE_SCENARIO_PROVIDER_H
#define BOXGATE_SCENARIO_PROVIDER_H

#include <boxgate/provider.h>
#include <glib.h>

/* The library stays loaded until the process ends. */
const bg_provider *provider_load(const char *path, GError **error);

#endif
