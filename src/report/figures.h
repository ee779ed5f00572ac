/* The figures of the HTML report. */
#ifndef BOXGATE_REPORT_FIGURES_H
#define BOXGATE_REPORT_FIGURES_H

#include "analysis/diagnosis.h"
#include "report/report.h"

/* Latency against percentile, and frame by frame. */
void figure_column(GString *out, const duration_table *spans, const duration_column *column,
                   double limit_ms);
void figure_span(GString *out, const samples *rows, span_kind span, double limit_ms);
/* A soak's windows, of which there must be some. */
void figure_soak(GString *out, const soak_facts *soak, double limit_ms);
/* A diagnosis: each frame as a bar of its phases. */
void figure_phases(GString *out, const diagnosis *found);
/* Each span's p50 and p99 over time, with a line for each machine and a mark at each step. */
void figure_trends(GString *out, const history *all);

#endif
