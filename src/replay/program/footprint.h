/* The peak resident memory of the subject: the process's, without what boxgate loads for it. */
#ifndef BOXGATE_REPLAY_PROGRAM_FOOTPRINT_H
#define BOXGATE_REPLAY_PROGRAM_FOOTPRINT_H

#include <glib.h>

typedef struct {
    double before_loading_kb, loaded_kb;
} footprint;

/* Around the loading of the frames, their right outputs and the input buffers. */
void footprint_before_loading(footprint *self);
void footprint_after_loading(footprint *self);

/* The peak since then, less what was loaded and the `recorded_bytes` of samples. */
double footprint_peak_kb(const footprint *self, gsize recorded_bytes);

#endif
