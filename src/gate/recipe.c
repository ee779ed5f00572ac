#include "gate/recipe.h"

#include "fixture/fixture.h"

void recipe_name_if_needed(options *work) {
    if (!work->given[OPT_FIXTURE])
        return;

    options_set(work, OPT_TEST_READING, "true", NULL, NULL);
    g_autoptr(fixture) frames = fixture_open(work, NULL);
    const bg_plan_info *info = frames ? bg_plan_describe(frames->plan) : NULL;
    if (info && info->extras.kind != BG_BOXES_ALONE && !frames->settings.given[OPT_RECIPE])
        options_set(work, OPT_RECIPE, info->recipe->name, NULL, NULL);
}
