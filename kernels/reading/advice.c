/* Looking for the options under which a reading holds. Each change is tried on a frame, and is
 * advised only if it passes every check there. */
#include "kernels/fail.h"
#include "kernels/model/recipes.h"
#include "kernels/reading/reading.h"
#include "kernels/reading/tried.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_REMEDIES = 2, /* one after the other */
    MOST_RIVALS = 4,
    MOST_ANCHOR_SIDES = 64,
};

/* No wrong layout has a spread as low as this. */
#define SURE_SPREAD 0.5f

/* A configuration that differs from the given one, and the options that say how. */
typedef struct {
    bg_config config;
    char options[400];
    uint32_t remedies;
    bool swaps_axes; /* it overrules a recipe's own box order */
} change;

typedef struct {
    char options[400];
    bool swaps_axes;
    bg_tried tried;
} rival;

typedef struct {
    const bg_frame *frame;
    bool mending; /* a change that fails has its own remedy tried */
    uint32_t count;
    rival rivals[MOST_RIVALS]; /* none of which beats another */
} search;

static void try_remedy(search *s, const change *base, const bg_plan *plan, const bg_fault *fault);

/* Takes over the plan. Of those that the frame cannot test, one is enough. */
static void consider(search *s, const change *tried_change, bg_tried tried) {
    bool is_wanted = tried.standing == BG_HOLDS || (tried.standing == BG_UNTESTED && s->count == 0);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < s->count; i++) {
        rival *other = &s->rivals[i];
        if (is_wanted &&
            (bg_beats(&tried, &other->tried) ||
             (tried.standing > other->tried.standing && other->tried.standing == BG_UNTESTED))) {
            bg_plan_destroy(other->tried.plan);
            continue;
        }
        is_wanted = is_wanted && !bg_beats(&other->tried, &tried) &&
                    other->tried.plan->config.recipe != tried.plan->config.recipe;
        s->rivals[kept++] = *other;
    }
    s->count = kept;

    if (!is_wanted || s->count == MOST_RIVALS) {
        bg_plan_destroy(tried.plan);
        return;
    }
    s->rivals[s->count] = (rival){.swaps_axes = tried_change->swaps_axes, .tried = tried};
    memcpy(s->rivals[s->count++].options, tried_change->options, sizeof tried_change->options);
}

/* Tries `changed`, whose configuration has had the option that `format` spells. */
__attribute__((format(printf, 3, 4))) static void try_change(search *s, change changed,
                                                             const char *format, ...) {
    const size_t used = strlen(changed.options);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(changed.options + used, sizeof changed.options - used, format, arguments);
    va_end(arguments);

    const bg_tried tried = bg_try_config(&changed.config, s->frame);
    if (tried.standing == BG_FAILS && s->mending && changed.remedies < MOST_REMEDIES &&
        tried.fault.remedy != BG_TRY_OTHER_BOXES)
        try_remedy(s, &changed, tried.plan, &tried.fault);
    consider(s, &changed, tried);
}

static void try_activation(search *s, change changed, const bg_plan *plan,
                           bg_activation activation) {
    static const char *const words[] = {
        [BG_SIGMOID] = "sigmoid", [BG_SOFTMAX] = "softmax", [BG_NO_ACTIVATION] = "none"};
    changed.config.activation = activation;
    if (activation != plan->config.activation && !strstr(changed.options, "activation"))
        try_change(s, changed, BG_OPTION("activation %s"), words[activation]);
}

static void try_classes(search *s, change changed, uint32_t classes) {
    changed.config.classes = classes;
    if (classes > 0 && !strstr(changed.options, "classes"))
        try_change(s, changed, BG_OPTION("classes %u"), classes);
}

static void try_background(search *s, change changed, bg_background background) {
    static const char *const words[] = {[BG_BACKGROUND_FIRST] = "first",
                                        [BG_BACKGROUND_LAST] = "last",
                                        [BG_NO_BACKGROUND] = "none"};
    changed.config.background = background;
    if (!strstr(changed.options, "background"))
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
    changed.swaps_axes = plan->info.recipe && plan->info.recipe->box_order == model->box_order;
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
    changed.remedies++;

    switch (fault->remedy) {
    case BG_TRY_ACTIVATIONS:
        if (plan->info.recipe)
            try_activation(s, changed, plan, plan->info.recipe->activation);
        try_activation(s, changed, plan, BG_SIGMOID);
        try_activation(s, changed, plan, BG_SOFTMAX);
        /* fall through */
    case BG_TRY_CLASSES:
        try_classes(s, changed, fault->number);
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
    if (!own || own->is_export || other->is_export || own->extra != other->extra)
        return false;

    /* Almost any fused head can be read as concatenated ones. */
    if (plan->reading && plan->reading->match.concatenated)
        return !other->parts[BG_LOC][0] && !bg_row_of(other)->yields;
    return own->fixed_grids == other->fixed_grids && own->bins == other->bins &&
           memcmp(own->parts, other->parts, sizeof own->parts) == 0 &&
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

static bool any_holds(const search *s) {
    return s->count > 0 && s->rivals[0].tried.standing == BG_HOLDS;
}

static void end_search(search *s) {
    while (s->count > 0)
        bg_plan_destroy(s->rivals[--s->count].tried.plan);
}

static const char *model_name(const bg_plan *plan) {
    return plan->config.recipe ? plan->config.recipe : "an SSD";
}

static bg_status refuse(search *s, const bg_plan *plan, const bg_fault *fault, bg_error *error) {
    char text[sizeof error->message] = "";
    bg_append(text, sizeof text, "read as %s, %s.", model_name(plan), fault->cause);

    const bool swaps_axes = s->count > 0 && s->rivals[0].swaps_axes;
    if (swaps_axes)
        bg_append(text, sizeof text, " " BG_TRANSPOSE_OR_SWAP);
    else if (s->count == 0 && fault->help)
        bg_append(text, sizeof text, " %s", fault->help);
    bg_append(text, sizeof text, " To decode it all the same, give " BG_AS_GIVEN ".");

    for (uint32_t i = 0; !swaps_axes && i < s->count; i++)
        bg_append(text, sizeof text, "%s" BG_ADVICE "%s",
                  i > 0          ? ""
                  : any_holds(s) ? " The reading holds with:"
                                 : " Try:",
                  s->rivals[i].options);
    end_search(s);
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
    if (!any_holds(s))
        end_search(s);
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

bg_status bg_refuse_reading(bg_subject subject, const bg_fault *fault, const bg_frame *frame,
                            bg_error *error) {
    if (fault->remedy == BG_TRY_NOTHING)
        return bg_refuse_fault(subject.plan, fault, error);

    const change base = unchanged(subject, frame);
    search mended = {.frame = frame, .mending = true}, others = mended;
    try_remedy(&mended, &base, subject.plan, fault);
    if (!any_holds(&mended)) {
        /* Layouts come before recipes: a lenient recipe can hold on data that is merely jumbled. */
        const char *layout = bg_better_layout(subject.plan, NULL, frame);
        if (layout) {
            end_search(&mended);
            return refuse_layout(subject.plan, layout, error);
        }

        try_recipes(&others, base, NULL);
        keep_holding(&others);
        try_codings(&others, base, subject.plan);
        try_orders(&others, &base, subject.plan);
        if (!any_holds(&others))
            try_bins(&others, base, subject.plan);
        keep_holding(&others);
    }

    end_search(any_holds(&others) ? &mended : &others);
    return refuse(any_holds(&others) ? &others : &mended, subject.plan, fault, error);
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
    if (s.count == 0 || !bg_beats(&s.rivals[0].tried, own)) {
        end_search(&s);
        return BG_OK;
    }

    bg_fault fault;
    if (own->standing == BG_HOLDS)
        bg_fault_set(&fault, BG_NO_REMEDY, NULL,
                     "neighbouring cells disagree on their boxes, with a spread of %.2f where "
                     "another reading has %.2f",
                     (double)own->spread, (double)s.rivals[0].tried.spread);
    else
        bg_fault_set(&fault, BG_NO_REMEDY, NULL,
                     "too few neighbouring cells see one object, unlike under another reading");
    return refuse(&s, subject.plan, &fault, error);
}

void bg_advise_recipes(const bg_config *config, bg_error *error) {
    search s = {.frame = &(bg_frame){.arrays = config->arrays}, .mending = true};
    change base = {.config = *config};
    base.config.as_given = false;
    if (error)
        try_recipes(&s, base, NULL);

    if (any_holds(&s))
        bg_explain(error, "the shapes fit no recipe%s%.40s. The reading holds with:",
                   !config->recipe                   ? " unless it is named"
                   : bg_recipe_named(config->recipe) ? " named "
                                                     : ", and there is none named ",
                   config->recipe ? config->recipe : "");
    for (uint32_t i = 0; any_holds(&s) && i < s.count; i++)
        bg_append(error->message, sizeof error->message, BG_ADVICE "%s", s.rivals[i].options);
    end_search(&s);
}
