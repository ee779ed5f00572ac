/* Loading a user's decoder. */
#ifndef BOXGATE_CHECK_PROVIDER_H
#define BOXGATE_CHECK_PROVIDER_H

#include "check/detections.h"

#include <boxgate/provider.h>

#define NEEDS_PROVIDER "with --recipe none only your own decoder can decode; give --provider"
#define RECORDING_ADVICE                                                                           \
    "To hold a provider to its own output, record that with `boxgate baseline`."

/* Readies this process for the provider that the options or their fixture.json name, if any. For a
 * Python file the program may start again from the beginning, so call this before all other work.
 */
gboolean provider_prepare(const options *given, GError **error);

/* A shared library or a Python file. Either stays loaded until the process ends. */
const bg_provider *provider_load(const char *path, GError **error);

/* Like detections_of_frame(), with a state that the provider has created. */
bg_detections *provider_decode_frame(const bg_provider *provider, void *state, const bg_plan *plan,
                                     const fixture_frame *frame, GError **error);

/* Like detections_of_frames(), with the provider at `path`. What it prints goes to stderr. */
GPtrArray *provider_decode(const char *path, const fixture *frames, GError **error);

/* The same in a child process, so that a crash or a hang is only an error, and nothing of this run
 * is left for the next. It may take the frames `backwards`; the list is in their own order even so.
 * The caller must have a single thread. */
GPtrArray *provider_decode_apart(const char *path, const fixture *frames, gboolean backwards,
                                 GError **error);

#endif
