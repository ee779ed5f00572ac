/* The JSON object that a scenario prints, in Neat's protocol. */
#ifndef BOXGATE_REPLAY_PROGRAM_METRICS_H
#define BOXGATE_REPLAY_PROGRAM_METRICS_H

#include "host/sensors.h"
#include "replay/replay.h"

typedef struct {
    const char *scenario_id, *backend;
    const char *trace_folder; /* or NULL */
    const sensors *sensors;   /* or NULL */
    double startup_ms, window_seconds, rss_kb;
    gboolean is_paced;
    gint64 clock_tick_ns;
} run_facts;

json_t *metrics_of(const replay *measured, const samples *rows, const run_facts *facts);

#endif
