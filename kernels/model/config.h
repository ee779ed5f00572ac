/* From a caller's configuration to the model's whole description, in three steps. */
#ifndef BOXGATE_KERNELS_MODEL_CONFIG_H
#define BOXGATE_KERNELS_MODEL_CONFIG_H

#include "kernels/model/plan.h"
#include "kernels/model/recipes.h"

/* Copies a configuration of any release's size, and checks each field by itself. */
bg_status bg_config_accept(const bg_config *given, bg_config *config, bg_error *error);

/* The description as a provider of that version knows it. It may copy it, or pass it on to a
 * library of its own. */
bg_config bg_config_for_provider(const bg_config *config, uint32_t version);

/* Whether the recipe is "none". */
bool bg_config_is_opaque(const bg_config *config);

/* Whether the model is to be recognised from the configuration's arrays. */
bool bg_config_has_outputs(const bg_config *config);

/* Checks the tensors of its levels. */
bg_status bg_config_check_levels(const bg_config *config, bg_error *error);

/* Fills in all that the configuration leaves to a recipe or a default, but for the priors.
 * `fit->recipe` is NULL unless they are to come from a recipe. */
bg_status bg_config_describe(bg_config *config, bg_fit *fit, bg_error *error);
/* The same where `fit` already has the recipe, or is zeros. */
bg_status bg_config_describe_as(bg_config *config, bg_fit *fit, bg_error *error);

/* Checks the plan's described configuration as a whole, and sets its levels, classes and counts. */
bg_status bg_plan_add_levels(bg_plan *plan, bg_error *error);

/* Makes the plan of a described configuration. The priors are the fit's recipe's unless it has its
 * own. The plan takes over `reading`, which may be NULL, even on failure. */
bg_status bg_plan_build(const bg_kernel *kernel, const bg_config *config, const bg_fit *fit,
                        bg_reading *reading, bg_plan **plan, bg_error *error);

#endif
