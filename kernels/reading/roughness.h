/* A feature map of any photograph is smooth: a value is much like its neighbours'. Bytes that are
 * read in the wrong layout are not, whether or not the picture has an object. */
#ifndef BOXGATE_KERNELS_READING_ROUGHNESS_H
#define BOXGATE_KERNELS_READING_ROUGHNESS_H

#include "kernels/model/storage.h"

/* How far a sample of a tensor is from its neighbours. Either measure alone can be misled: the
 * classes of one cell rise and fall together, and keypoints repeat their steps. */
typedef struct {
    double of_values;
    double of_steps; /* from one channel to the next */
} bg_roughness;

/* Of a settled tensor; zeros if it is too small or too empty to tell. */
bg_roughness bg_roughness_of(const bg_tensor *tensor, const void *data);

/* The larger of the two measures' ratios, or 1 if either does not tell. */
double bg_roughness_ratio(bg_roughness a, bg_roughness b);

/* One layout is clearly smoother than another under this ratio. */
#define BG_CLEARLY_SMOOTHER 0.9

/* Whether the same bytes are clearly smoother in another storage or tile, or with the other sign.
 * `better` is then the smoothest of those. */
bool bg_find_smoother_layout(const bg_tensor *tensor, const void *data, bg_tensor *better);

/* Writes how `better` differs from `tensor`, in the words of a dump's description. */
void bg_describe_layout(const bg_tensor *tensor, const bg_tensor *better, char *text, size_t size);

#endif
