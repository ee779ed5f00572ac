/* A provider in a child process, so that a crash or a hang is only an error, and nothing of one run
 * is left for the next. What it prints goes to stderr. The caller must have a single thread. */
#ifndef BOXGATE_CHECK_APART_H
#define BOXGATE_CHECK_APART_H

#include "check/detections.h"

typedef struct provider_process provider_process;

/* For the provider at `path`. The process starts with the first frame, and `frames` must last. */
provider_process *provider_process_new(const char *path, const fixture *frames);
void provider_process_free(provider_process *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(provider_process, provider_process_free)

/* Like detections_of_frame(). After a failure the process can only be freed. */
bg_detections *provider_process_decode(provider_process *self, const fixture_frame *frame,
                                       GError **error);

/* Has the provider destroy its state, which may fail too. */
gboolean provider_process_finish(provider_process *self, GError **error);

/* All of that, for every frame. It may take them `backwards`; the list is in their own order even
 * so. */
GPtrArray *provider_decode_apart(const char *path, const fixture *frames, gboolean backwards,
                                 GError **error);

#endif
