/* Arrays for masks, keypoints or angles that are missing, or that do not go with the others. */
#ifndef BOXGATE_KERNELS_READING_EXTRAS_H
#define BOXGATE_KERNELS_READING_EXTRAS_H

#include "kernels/reading/matches.h"

/* Refuses a plain detector that would leave such arrays unused, as their names show. Masks and
 * keypoints may be left if the configuration asks for that. */
bg_status bg_check_unused_extras(const bg_config *config, const bg_recipe *chosen, bg_error *error);

/* For shapes that do not fit the recipe that is named. If they fit its plain detector, it explains
 * what the rest must be, and returns true. */
bool bg_explain_missing_extras(const bg_config *config, bg_error *error);

#endif
