/* The interface through which `--provider LIB` runs your own decoder as the decode member.
 * A provider needs only these headers, and does not link with libboxgate. */
#ifndef BOXGATE_PROVIDER_H
#define BOXGATE_PROVIDER_H

#include <boxgate/decode.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Tells boxgate the size of the bg_config that a provider knows. One of an earlier version, from
 * BG_OLDEST_PROVIDER_VERSION on, runs without a rebuild. */
#define BG_PROVIDER_VERSION 3
#define BG_OLDEST_PROVIDER_VERSION 2

typedef struct {
    uint32_t version; /* BG_PROVIDER_VERSION */
    const char *name;

    /* Called before measuring, once for each frame that can be in flight, so a state is never used
     * by two threads at once. `config` leaves nothing to a recipe: it is the model's whole
     * description, and it outlives the state. Under `--recipe none` it has no levels, and lists the
     * `arrays` of a frame in their place. */
    bg_status (*create)(const bg_config *config, void **state, bg_error *error);

    /* The timed call, on any thread. Fill `boxes`, `scores`, `classes` and `count` with at most
     * top_k detections. The frame's `transform` is always filled in, and its tensors are valid only
     * during the call.
     *
     * Also fill whichever of these is not NULL: `keypoints`; `rotated`, in place of `boxes`; or the
     * `windows` and `pixels` of `masks`, which are at the prototype's size. */
    bg_status (*decode)(void *state, const bg_frame *frame, bg_detections *detections,
                        bg_error *error);

    void (*destroy)(void *state); /* may be NULL */
} bg_provider;

/* The one symbol that a provider defines. */
BG_API extern const bg_provider boxgate_provider;

#ifdef __cplusplus
}
#endif
#endif
