/* The steps up that have not been undone, which a headline names beside its verdict. */
#ifndef BOXGATE_REPORT_RISES_H
#define BOXGATE_REPORT_RISES_H

#include "analysis/history.h"

/* The one of them that matters most, or NULL: a confirmed one before others, a p50 before a p99,
 * and then the largest. */
const history_step *series_lasting_rise(const history_series *series);

/* A sentence on that of the whole history, or NULL. */
char *wording_lasting_rise(const history *all);

/* Why a step is not confirmed, as in "one run so far"; or NULL. */
char *wording_doubt(const step *change);

#endif
