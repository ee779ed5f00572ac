/* Reading spans from Chrome trace JSON, as ONNX Runtime's and PyTorch's profilers write it. */
#ifndef BOXGATE_TRACE_CHROME_H
#define BOXGATE_TRACE_CHROME_H

#include "samples/durations.h"

/* Takes complete events (X), and pairs of a thread's (B, E) or of an id's (b, e). The table has the
 * splits "pid" and "tid", and its processes are its groups. A span's frame is its place among those
 * of its name, from 1. */
duration_table *chrome_parse(const char *text, const span_choice *choice, GError **error);

#endif
