/* Loading a user's decoder. */
#ifndef BOXGATE_CHECK_PROVIDER_H
#define BOXGATE_CHECK_PROVIDER_H

#include "check/detections.h"

#include <boxgate/provider.h>

#define NEEDS_PROVIDER "with --recipe none only your own decoder can decode; give --provider"
#define RECORDING_ADVICE                                                                           \
    "To hold a provider to its own output, record that with `boxgate baseline`."

/* Readies this process for the options' provider, if they have one. For a Python file the program
 * may start again from the beginning, so call this before all other work. */
gboolean provider_prepare(const options *given, GError **error);

/* A shared library or a Python file. Either stays loaded until the process ends. */
const bg_provider *provider_load(const char *path, GError **error);

/* What a provider is told of these frames, which `plan` describes. It borrows from both. */
bg_config provider_config(const bg_plan *plan, const fixture *frames);

/* The provider at `path`, with a state for these frames, which must outlive it. */
typedef struct provider_state provider_state;
provider_state *provider_state_new(const char *path, const fixture *frames, GError **error);
void provider_state_free(provider_state *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(provider_state, provider_state_free)

/* Like detections_of_frame(). */
bg_detections *provider_decode_frame(const provider_state *self, const fixture_frame *frame,
                                     GError **error);

/* Like detections_of_frames(), with the provider at `path`. What it prints goes to stderr. */
GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error);

#endif
