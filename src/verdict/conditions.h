/* Whether the machine was fit to measure on: its clock, and the competition for its CPUs. */
#ifndef BOXGATE_VERDICT_CONDITIONS_H
#define BOXGATE_VERDICT_CONDITIONS_H

#include "verdict/observation.h"

/* Fails if the result's clock was too coarse to hold the component to a limit on `stat`. A figure
 * that is over the limit by more than a tick needs no finer clock. */
gboolean conditions_check_clock(const attempt_result *result, const component_statistics *component,
                                statistic_id stat, double limit_ms, GError **error);

/* Applies that to each limit. Needs the result's components. */
void conditions_check_ticks(const observation *seen, attempt_result *result);

/* Marks a regression that would vanish without its frames' waits for a CPU as disturbed, and adds
 * that to its sentence. Comes after every other rule. */
void conditions_explain_waits(const observation *seen, attempt_result *result);

#endif
