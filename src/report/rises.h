/* The steps up that have not been undone, which a headline names beside its verdict. */
#ifndef BOXGATE_REPORT_RISES_H
#define BOXGATE_REPORT_RISES_H

#include "analysis/history.h"

/* Of two steps, either of which may be NULL: a confirmed one, and then the larger. */
const history_step *step_that_matters(const history_step *one, const history_step *other);

/* The lasting rise that matters most, or NULL. */
const history_step *series_lasting_rise(const history_series *series);

/* A sentence on that of the whole history, or NULL. */
char *wording_lasting_rise(const history *all);

/* Why a step is not confirmed, as in "one run so far"; or NULL. */
char *wording_doubt(const step *change);

#endif
