/* Looking for the options under which a reading holds. Each change is tried on a frame, and is
 * advised only if it passes every check there. */
#include "kernels/fail.h"
#include "kernels/model/recipes.h"
#include "kernels/reading/reading.h"
#include "kernels/reading/rivals.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_REMEDIES = 2, /* one after the other */
    MOST_ANCHOR_SIDES = 64,
};

/* No wrong layout has a spread as low as this. */
#define SURE_SPREAD 0.5f

/* A configuration that differs from the given one, and the options that say how. */
typedef struct {
    bg_config config;
    bg_difference difference;
} change;

typedef struct {
    const bg_frame *frame;
    bool mending;        /* a change that fails has its own remedy tried */
    const bg_plan *like; /* only readings that have its boxes are wanted; or NULL */
    bg_rivals rivals;
} search;

static void try_remedy(search *s, const change *base, const bg_plan *plan, const bg_fault *fault);

/* A softmax turns any values into scores that pass, so it is no evidence. Of the models that are
 * not SSDs, only those with a background have one. */
static bool is_far_fetched(const search *s, const bg_plan *plan) {
    const bg_recipe *recipe = plan->info.recipe;
    if (recipe && !recipe->fixed_grids && plan->config.activation == BG_SOFTMAX &&
        plan->config.background == BG_NO_BACKGROUND)
        return true;
    return s->like &&
           (plan->config.extra != s->like->config.extra || !bg_read_boxes_alike(plan, s->like));
}

/* Tries `changed`, whose configuration has had the option that `format` spells. */
__attribute__((format(printf, 3, 4))) static void try_change(search *s, change changed,
                                                             const char *format, ...) {
    const size_t used = strlen(changed.difference.options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(changed.difference.options + used, sizeof changed.difference.options - used, format,
              arguments);
    va_end(arguments);

    const bg_tried tried = bg_try_config(&changed.config, s->frame);
    if (!tried.plan || is_far_fetched(s, tried.plan)) {
        bg_plan_destroy(tried.plan);
        return;
    }
    if (tried.standing == BG_FAILS && s->mending && changed.difference.remedies < MOST_REMEDIES &&
        tried.fault.remedy != BG_TRY_OTHER_BOXES)
        try_remedy(s, &changed, tried.plan, &tried.fault);
    bg_rivals_consider(&s->rivals, &changed.difference, tried);
}

static void try_activation(search *s, change changed, const bg_plan *plan,
                           bg_activation activation) {
    static const char *const words[] = {
        [BG_SIGMOID] = "sigmoid", [BG_SOFTMAX] = "softmax", [BG_NO_ACTIVATION] = "none"};
    changed.config.activation = activation;
    if (activation != plan->config.activation && !strstr(changed.difference.options, "activation"))
        try_change(s, changed, BG_OPTION("activation %s"), words[activation]);
}

/* An export's keypoints are all the columns after its classes. */
static void try_keypoints(search *s, change changed, const bg_plan *plan, uint32_t classes) {
    const uint32_t values = plan->info.classes + plan->config.extra_values - classes;
    const uint32_t own = plan->config.point_values, other = own == 3 ? 2 : 3;
    const uint32_t each = values % own == 0 ? own : other;
    changed.config.extra_values = values;
    changed.config.point_values = each;
    if (values % each == 0 && !strstr(changed.difference.options, "keypoints"))
        try_change(s, changed, BG_OPTION("keypoints %ux%u"), values / each, each);
}

static void try_classes(search *s, change changed, const bg_plan *plan, uint32_t classes) {
    if (classes == 0)
        return;
    if (plan->config.extra == BG_KEYPOINTS) {
        try_keypoints(s, changed, plan, classes);
        return;
    }

    changed.config.classes = classes;
    if (!strstr(changed.difference.options, "classes"))
        try_change(s, changed, BG_OPTION("classes %u"), classes);
}

static void try_background(search *s, change changed, bg_background background) {
    static const char *const words[] = {[BG_BACKGROUND_FIRST] = "first",
                                        [BG_BACKGROUND_LAST] = "last",
                                        [BG_NO_BACKGROUND] = "none"};
    changed.config.background = background;
    if (!strstr(changed.difference.options, "background"))
        try_change(s, changed, BG_OPTION("background %s"), words[background]);
}

static void try_variances(search *s, change changed, const bg_plan *plan, const float v[4]) {
    memcpy(changed.config.variances, v, sizeof changed.config.variances);
    if (v[0] != plan->config.variances[0] || v[2] != plan->config.variances[2])
        try_change(s, changed, BG_OPTION("variances %g,%g,%g,%g"), (double)v[0], (double)v[1],
                   (double)v[2], (double)v[3]);
}

static void try_anchors_in_strides(search *s, change changed, const bg_config *model) {
    const size_t count = 2 * (size_t)model->anchor_size_count;
    float sides[MOST_ANCHOR_SIDES];
    char list[300] = "";
    for (size_t i = 0; i < BG_MIN(count, MOST_ANCHOR_SIDES); i++) {
        sides[i] = model->anchor_sizes[i] * bg_stride_of_anchor_side(model, i);
        bg_append(list, sizeof list, "%s%.4g", i ? "," : "", (double)sides[i]);
    }
    changed.config.anchor_sizes = sides;
    if (count <= MOST_ANCHOR_SIDES && strlen(list) + 1 < sizeof list)
        try_change(s, changed, BG_OPTION("anchors %s"), list);
}

static void try_orders(search *s, const change *base, const bg_plan *plan) {
    const bg_config *model = &plan->config;
    change changed = *base;
    changed.config.box_order = model->box_order == BG_XYWH ? BG_YXHW : BG_XYWH;
    changed.difference.swaps_axes =
        plan->info.recipe && plan->info.recipe->box_order == model->box_order;
    try_change(s, changed, BG_OPTION("box-order %s"),
               model->box_order == BG_XYWH ? "yxhw" : "xywh");

    const bool major = model->channel_order == BG_ANCHOR_MAJOR;
    changed = *base;
    changed.config.channel_order = major ? BG_ANCHOR_MINOR : BG_ANCHOR_MAJOR;
    if (plan->levels[0].anchors_per_cell > 1 && !base->config.coding)
        try_change(s, changed, BG_OPTION("channel-order %s"),
                   major ? "anchor_minor" : "anchor_major");
}

/* The numbers that a coding has, at their other usual values. */
static void try_codings(search *s, change changed, const bg_plan *plan) {
    const bg_config *model = &plan->config;
    changed.difference.remedies++;
    if (model->coding == BG_CODING_OFFSETS)
        try_variances(s, changed, plan, (const float[]){0.1f, 0.1f, 0.2f, 0.2f});

    if (model->coding == BG_CODING_DARKNET) {
        changed.config.scale_xy = model->scale_xy < 1.5f ? 2 : 1;
        try_change(s, changed, BG_OPTION("scale-xy %g"), (double)changed.config.scale_xy);
    } else if (model->extra == BG_ROTATED && plan->priors) {
        const bool is_logit = model->angle_coding == BG_ANGLE_SIGMOID;
        changed.config.angle_coding = is_logit ? BG_ANGLE_RADIANS : BG_ANGLE_SIGMOID;
        try_change(s, changed, BG_OPTION("angle %s"), is_logit ? "radians" : "sigmoid");
    }
}

static void try_bins(search *s, change changed, const bg_plan *plan) {
    const bg_recipe *recipe = plan->info.recipe;
    for (uint32_t bins = 1; recipe && !changed.config.coding && bins <= BG_MAX_BINS; bins++) {
        changed.config.bins = bins;
        if (bins != plan->config.bins && recipe->coding == BG_CODING_DISTANCES &&
            bg_recipe_allows_bins(recipe, bins))
            try_change(s, changed, BG_OPTION("bins %u"), bins);
    }
}

static void try_remedy(search *s, const change *base, const bg_plan *plan, const bg_fault *fault) {
    const float *v = plan->config.variances;
    change changed = *base;
    changed.difference.remedies++;

    switch (fault->remedy) {
    case BG_TRY_ACTIVATIONS:
        if (plan->info.recipe)
            try_activation(s, changed, plan, plan->info.recipe->activation);
        try_activation(s, changed, plan, BG_SIGMOID);
        try_activation(s, changed, plan, BG_SOFTMAX);
        /* fall through */
    case BG_TRY_CLASSES:
        try_classes(s, changed, plan, fault->number);
        break;
    case BG_TRY_NO_ACTIVATION:
        try_activation(s, changed, plan, BG_NO_ACTIVATION);
        break;
    case BG_TRY_BACKGROUND:
        try_background(s, changed, fault->number);
        break;
    case BG_TRY_INPUT_SIZE:
        changed.config.input_width = fault->size.width;
        changed.config.input_height = fault->size.height;
        try_change(s, changed, BG_OPTION("input-size %ux%u"), fault->size.width,
                   fault->size.height);
        break;
    case BG_TRY_RECIPROCAL_VARIANCES:
        try_variances(s, changed, plan, (const float[]){1 / v[0], 1 / v[1], 1 / v[2], 1 / v[3]});
        break;
    case BG_TRY_ANCHORS_IN_STRIDES:
        try_anchors_in_strides(s, changed, &plan->config);
        break;
    default:
        break;
    }
}

/* Whether two recipes have the same heads, and differ in what the spread can show. */
static bool is_near(const bg_plan *plan, const bg_recipe *other) {
    const bg_recipe *own = plan->info.recipe;
    if (!own || own->is_export || other->is_export)
        return false;

    /* Almost any fused head can be read as concatenated ones. */
    if (plan->reading && plan->reading->match.concatenated)
        return !other->parts[BG_LOC][0] && (!other->extra || other->extra == own->extra) &&
               !bg_row_of(other)->yields;
    return own->extra == other->extra && own->fixed_grids == other->fixed_grids &&
           own->bins == other->bins && memcmp(own->parts, other->parts, sizeof own->parts) == 0 &&
           (own->coding != other->coding || own->channel_order != other->channel_order);
}

/* Every other recipe, or with `near` only those that are near that plan's. */
static void try_recipes(search *s, change changed, const bg_plan *near) {
    uint32_t tensors = 0;
    for (uint32_t i = 0; i < changed.config.array_count; i++)
        tensors += bg_array_is_tensor(&changed.config.arrays[i]);
    if (tensors > BG_MAX_TENSORS) /* more than any model has, and slow to try */
        return;

    const char *named = changed.config.recipe;
    const bg_recipe *recipe;
    for (size_t i = 0;
         !changed.config.priors && !changed.config.coding && (recipe = bg_recipe_at(i)); i++) {
        changed.config.recipe = recipe->name;
        if (near ? is_near(near, recipe) : !named || strcmp(named, recipe->name) != 0)
            try_change(s, changed, BG_OPTION("recipe %s"), recipe->name);
    }
}

static change unchanged(bg_subject subject, const bg_frame *frame) {
    change base = {.config = *subject.given};
    base.config.as_given = false;
    if (subject.plan->reading)
        base.config.arrays = frame->arrays;
    return base;
}

static const char *model_name(const bg_plan *plan) {
    return plan->config.recipe ? plan->config.recipe : "an SSD";
}

static bg_status refuse(search *s, const bg_plan *plan, const bg_fault *fault, bg_error *error) {
    char text[sizeof error->message] = "";
    bg_append(text, sizeof text, "read as %s, %s.", model_name(plan), fault->cause);

    const bool swaps_axes = s->rivals.count > 0 && s->rivals.items[0].difference.swaps_axes;
    if (swaps_axes)
        bg_append(text, sizeof text, " " BG_TRANSPOSE_OR_SWAP);
    else if (s->rivals.count == 0 && fault->help)
        bg_append(text, sizeof text, " %s", fault->help);
    bg_append(text, sizeof text, " To decode it all the same, give " BG_AS_GIVEN ".");

    if (!swaps_axes)
        bg_rivals_offer(&s->rivals, text, sizeof text);
    bg_rivals_clear(&s->rivals);
    return BG_FAIL(error, BG_ERROR_READING, "%s", text);
}

static void try_near(search *s, change base, const bg_plan *plan) {
    const bg_recipe *recipe = plan->info.recipe;
    try_recipes(s, base, plan);
    if (recipe && base.config.bins && base.config.bins != recipe->bins && !base.config.coding) {
        change changed = base;
        changed.config.bins = recipe->bins;
        try_change(s, changed, BG_OPTION("bins %u"), recipe->bins);
    }

    /* The rest change one thing in the plan's own reading, so none need be chosen again. */
    if (recipe && !recipe->fixed_grids && !base.config.coding) {
        base.config.recipe = recipe->name;
        base.config.bins = plan->config.bins;
    }
    try_codings(s, base, plan);
    try_orders(s, &base, plan);
}

/* Another recipe passes the checks of values too easily to be advised without evidence. */
static void keep_holding(search *s) {
    if (!bg_rivals_hold(&s->rivals))
        bg_rivals_clear(&s->rivals);
}

bg_status bg_refuse_fault(const bg_plan *plan, const bg_fault *fault, bg_error *error) {
    return refuse(&(search){0}, plan, fault, error);
}

static bg_status refuse_layout(const bg_plan *plan, const char *layout, bg_error *error) {
    bg_fault fault;
    bg_fault_set(&fault, BG_NO_REMEDY, NULL,
                 "the data does not lie as it is described: the reading holds if it lies %s",
                 layout);
    return bg_refuse_fault(plan, &fault, error);
}

/* Where only the scores are at fault, the model may be another recipe's that has the same boxes. */
static void try_siblings(search *s, change base, const bg_plan *plan, bg_remedy remedy) {
    if (remedy != BG_TRY_ACTIVATIONS && remedy != BG_TRY_NO_ACTIVATION &&
        remedy != BG_TRY_BACKGROUND)
        return;
    s->mending = false;
    s->like = plan;
    try_recipes(s, base, NULL);
}

bg_status bg_refuse_reading(bg_subject subject, const bg_fault *fault, const bg_frame *frame,
                            bg_error *error) {
    if (fault->remedy == BG_TRY_NOTHING)
        return bg_refuse_fault(subject.plan, fault, error);

    const change base = unchanged(subject, frame);
    search mended = {.frame = frame, .mending = true}, others = mended;
    try_remedy(&mended, &base, subject.plan, fault);
    try_siblings(&mended, base, subject.plan, fault->remedy);
    if (!bg_rivals_hold(&mended.rivals)) {
        /* Layouts come before recipes: a lenient recipe can hold on data that is merely jumbled. */
        const char *layout = bg_better_layout(subject.plan, NULL, frame);
        if (layout) {
            bg_rivals_clear(&mended.rivals);
            return refuse_layout(subject.plan, layout, error);
        }

        try_recipes(&others, base, NULL);
        keep_holding(&others);
        try_codings(&others, base, subject.plan);
        try_orders(&others, &base, subject.plan);
        if (!bg_rivals_hold(&others.rivals))
            try_bins(&others, base, subject.plan);
        keep_holding(&others);
    }

    bg_rivals_clear(bg_rivals_hold(&others.rivals) ? &mended.rivals : &others.rivals);
    return refuse(bg_rivals_hold(&others.rivals) ? &others : &mended, subject.plan, fault, error);
}

bg_status bg_refuse_if_beaten(bg_subject subject, const bg_tried *own, const bg_frame *frame,
                              bg_error *error) {
    const char *layout = own->standing == BG_HOLDS && own->spread < SURE_SPREAD
                             ? NULL
                             : bg_better_layout(subject.plan, own, frame);
    if (layout)
        return refuse_layout(subject.plan, layout, error);

    const change base = unchanged(subject, frame);
    search s = {.frame = frame};
    try_near(&s, base, subject.plan);
    if (s.rivals.count == 0 || !bg_beats(&s.rivals.items[0].tried, own)) {
        bg_rivals_clear(&s.rivals);
        return BG_OK;
    }

    bg_fault fault;
    if (own->standing == BG_HOLDS)
        bg_fault_set(&fault, BG_NO_REMEDY, NULL,
                     "neighbouring cells disagree on their boxes, with a spread of %.2f where "
                     "another reading has %.2f",
                     (double)own->spread, (double)s.rivals.items[0].tried.spread);
    else
        bg_fault_set(&fault, BG_NO_REMEDY, NULL,
                     "too few neighbouring cells see one object, unlike under another reading");
    return refuse(&s, subject.plan, &fault, error);
}

static void explain_unknown_recipe(const char *name, bool lists_recipes, bg_error *error) {
    bg_explain(error, "there is no recipe named %.40s.", name);
    const bg_recipe *recipe;
    for (size_t i = 0; lists_recipes && (recipe = bg_recipe_at(i)); i++)
        bg_append(error->message, sizeof error->message, "%s %s%s", i ? "," : " The recipes are",
                  recipe->name, bg_recipe_at(i + 1) ? "" : ".");
}

void bg_advise_recipes(const bg_config *config, bg_error *error) {
    if (!error)
        return;

    search s = {.frame = &(bg_frame){.arrays = config->arrays}, .mending = true};
    change base = {.config = *config};
    base.config.as_given = false;
    try_recipes(&s, base, NULL);
    keep_holding(&s);

    if (config->recipe && !bg_recipe_named(config->recipe) && !config->priors)
        explain_unknown_recipe(config->recipe, s.rivals.count == 0, error);
    else if (s.rivals.count > 0)
        bg_explain(error, "the shapes fit no recipe %s%s.",
                   config->recipe ? "named " : "unless it is named",
                   config->recipe ? config->recipe : "");
    bg_rivals_offer(&s.rivals, error->message, sizeof error->message);
    bg_rivals_clear(&s.rivals);
}
