/* The figures of the HTML report. */
#ifndef BOXGATE_REPORT_FIGURES_H
#define BOXGATE_REPORT_FIGURES_H

#include "report/report.h"

/* Latency against percentile, and frame by frame. */
void figure_span(GString *out, const samples *rows, span_kind span, double limit_ms);
/* A soak's windows. */
void figure_soak(GString *out, const json_t *windows, double limit_ms);
/* A diagnosis: each frame as a bar of its phases. */
void figure_phases(GString *out, const json_t *diagnosis);
/* Each component's p99 over time, with a line for each machine; and the machines side by side. */
void figure_trends(GString *out, const GPtrArray *archives);
text_table *machines_table(const GPtrArray *archives);

#endif
