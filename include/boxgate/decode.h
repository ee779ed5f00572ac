/* Box decoding: prepare a plan once, then decode frames with it from any number of threads.
 * There is no global state, and only bg_plan_create() allocates. docs/recipes.md has the rules.
 *
 * Make every structure with an initialiser, so that the fields you do not name are zero. Later
 * releases add fields at the end of bg_config and in the `reserved` words of the others, and zero
 * will always mean what the structure meant without them. */
#ifndef BOXGATE_DECODE_H
#define BOXGATE_DECODE_H

#include <boxgate/model.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BG_MAX_TOP_K 65536
#define BG_MAX_CLASSES 4096
#define BG_MAX_ANCHORS 1000000
#define BG_MAX_ANCHORS_PER_CELL 1024
#define BG_MAX_IMAGE_SIDE 65535
#define BG_MAX_FRAME_BYTES ((size_t)256 << 20)
#define BG_MAX_ARRAYS 48    /* under the recipe "none" */
#define BG_MAX_OUTPUTS 4096 /* arrays that a model is recognised from, companions included */

#define BG_DEFAULT_SCORE_THRESHOLD 0.3
#define BG_DEFAULT_IOU_THRESHOLD 0.6
#define BG_DEFAULT_TOP_K 24

/* How messages spell an option: as input_size=(512, 288), or as --input-size 512x288. */
typedef enum { BG_SPELL_KEYWORDS, BG_SPELL_FLAGS } bg_spelling;

/* Start from bg_config_default(), and list the model's outputs in `arrays`. The plan recognises the
 * model from them. If they have data, that sample frame also chooses among the readings that fit,
 * and tells units and the input's size.
 *
 * For tensors that are tiled or padded, describe `levels` in place of arrays.
 *
 * The rest of the description comes from one of these, and any field that you set overrides it:
 *   - a recipe, which `recipe` names or the shapes select;
 *   - `priors`, for an SSD with no recipe. Give the activation and the box order, and the channel
 *     order where a cell has several anchors;
 *   - you, if you set `coding`. Give each level's views and anchors, the priors, the activation and
 *     the box order. `recipe` is then only a label.
 * A plan copies what it needs, but for the `arrays` of the recipe "none". */
typedef struct {
    size_t struct_size; /* as the caller was compiled; bg_config_default() sets it */
    uint32_t level_count;
    bg_level levels[BG_MAX_LEVELS]; /* in anchor order, which is finest first */
    const char *recipe;             /* NULL: the one that the shapes select */
    const char *kernel;             /* NULL or "auto": the fastest on this CPU */

    /* The rules. */
    float score_threshold, iou_threshold; /* 0..1 */
    uint32_t top_k;
    uint32_t pre_nms_top_k; /* only so many of each class enter NMS; 0 for all */
    uint32_t classes;       /* consider only class ids below this; 0 for all */
    bg_selection selection;
    bg_nms nms;
    bg_clip clip;
    bool skip_candidates; /* leaves bg_detections.candidates 0, which is faster */

    /* The scores. */
    bg_activation activation;
    bg_background background;
    bg_channel_order channel_order;
    bg_numbering numbering;

    /* The boxes. */
    bg_coding coding;
    uint32_t bins; /* values for each distance: 1 (or 0), or the bins of its distribution */
    bg_box_order box_order;
    bg_units box_units;  /* of BG_CODING_DECODED; usually pixels */
    float variances[4];  /* of BG_CODING_OFFSETS, in box order; zeros mean 0.1, 0.1, 0.2, 0.2 */
    const float *priors; /* prior_count rows of four */
    uint32_t prior_count;
    bg_prior_format prior_format;
    bg_units prior_units; /* usually fractions */
    /* In place of a recipe's own anchor boxes: rows of (width, height) in pixels, level by level.
     */
    const float *anchor_sizes;
    uint32_t anchor_size_count;

    /* The geometry. With a size of 0x0 the recipe tells, and custom priors take it as square. */
    uint32_t input_width, input_height;
    bg_resize resize;

    /* In place of levels: the outputs, and any companions (reading.h). With the recipe "none" they
     * are not interpreted. Such a plan describes a provider's work, and bg_decode() refuses it. */
    const bg_array *arrays;
    uint32_t array_count;

    uint32_t padding;  /* never read: the structure once ended here */
    uint32_t revision; /* of this header, so that an older library refuses the program */

    /* Recognising arrays. */
    bg_spelling spelling;
    /* The heads' names, level by level and with commas between; NULL to let shapes and names tell.
     */
    const char *loc_names, *conf_names;
    bool as_given;              /* refuse nothing for being implausible */
    bool prior_format_is_known; /* a heading has said so, and it is not to be doubted */
    bool boxes_alone;           /* without a recipe, take none that has masks or keypoints */

    bg_cell_point cell_offset; /* of BG_CODING_DISTANCES */
    float scale_xy;            /* of BG_CODING_DARKNET; 0 means 1 */

    /* Masks, keypoints and rotated boxes. */
    bg_extra_kind extra;
    uint32_t extra_values; /* for each anchor; 0: as the shapes tell */
    bg_level_extra extras[BG_MAX_LEVELS];
    bg_tensor prototype;
    uint32_t point_values; /* of each keypoint: 3, or 2 without visibility; 0: as the shapes tell */
    bg_point_coding point_coding;
    bg_angle_coding angle_coding;
} bg_config;

#define BG_CONFIG_REVISION 1

/* Any of a model's tensors, or NULL if it has none of that kind. */
static inline const bg_tensor *bg_config_tensor(const bg_config *config, uint32_t level,
                                                bg_head head) {
    if (head < BG_HEADS)
        return bg_level_tensor(&config->levels[level], head);
    if (head == BG_EXTRA)
        return config->extras[level].tensor.channels ? &config->extras[level].tensor : NULL;
    return level == 0 && config->prototype.channels ? &config->prototype : NULL;
}

/* What a plan settled on. Only the library makes these, so it may add fields at the end. */
typedef struct {
    const bg_recipe *recipe; /* NULL without one */
    /* The whole description, with nothing left to a recipe or a default. Its priors are rows of
     * (centre y, centre x, height, width) in fractions. A copy of it makes an equal plan, whose
     * frames have `heads`. */
    const bg_config *config;
    const char *kernel;
    uint32_t level_count, anchors; /* both 0 with the recipe "none" */
    uint32_t classes;              /* columns in the tensors, any background included */
    uint32_t top_k;
    bg_activation activation;
    uint32_t conversions;  /* tensors that bg_convert() must rearrange before decoding */
    size_t workspace_size; /* the same for every frame, however crowded */
    uint32_t batch;        /* frames in the arrays that the plan was made from; otherwise 1 */
    bg_extras extras;
} bg_plan_info;

/* One level's data, owned by the caller and only read. Any alignment works. */
typedef struct {
    const void *loc, *conf;
    size_t loc_size, conf_size; /* at least bg_tensor_size() */
    const void *obj;
    size_t obj_size;
    const void *extra;
    size_t extra_size;
} bg_heads;

/* These three take any head but BG_PROTOTYPE. */
static inline const void *bg_heads_data(const bg_heads *heads, bg_head head) {
    const void *data[] = {heads->loc, heads->conf, heads->obj, heads->extra};
    return data[head];
}

static inline size_t bg_heads_size(const bg_heads *heads, bg_head head) {
    const size_t sizes[] = {heads->loc_size, heads->conf_size, heads->obj_size, heads->extra_size};
    return sizes[head];
}

static inline void bg_heads_set(bg_heads *heads, bg_head head, const void *data, size_t size) {
    const void **places[] = {&heads->loc, &heads->conf, &heads->obj, &heads->extra};
    size_t *sizes[] = {&heads->loc_size, &heads->conf_size, &heads->obj_size, &heads->extra_size};
    *places[head] = data;
    *sizes[head] = size;
}

/* A frame has `arrays` if its plan was made from arrays, and otherwise `heads`. */
typedef struct {
    const bg_heads *heads; /* one for each level */
    uint32_t image_width, image_height;
    bg_transform transform; /* zeros: as the configuration's `resize` says */
    const bg_array *arrays; /* as the configuration lists them, with data */
    const void *prototype;  /* beside `heads` */
    size_t prototype_size;
    uint32_t batch_index; /* which frame of the arrays, from 0 */
    uint32_t reserved[3];
} bg_frame;

/* One thread's scratch memory: workspace_size bytes of any alignment and content. */
typedef struct {
    void *data;
    size_t size;
} bg_workspace;

typedef struct {
    int32_t x, y, w, h; /* source pixels */
} bg_box;

typedef struct {
    float ymin, xmin, ymax, xmax; /* 0..1 of the source image */
} bg_corners;

/* The caller sets `capacity` (at least top_k) and the arrays; decoding sets the two counts. */
typedef struct {
    uint32_t capacity;
    /* NULL if pixel boxes are not wanted. A stretched frame then needs no image size. */
    bg_box *boxes;
    bg_corners *corners; /* NULL if normalised boxes are not wanted */
    float *scores;
    int32_t *classes;
    uint32_t count;
    uint32_t candidates; /* that reached the score threshold, before NMS */
    /* NULL if they are not wanted. Anchors are numbered level by level, as the rows of an export.
     */
    uint32_t *anchors;
    /* Each is NULL if it is not wanted, and is left alone by a model without such extras. */
    bg_keypoint *keypoints;  /* bg_extras.keypoints for each detection, one after another */
    bg_rotated_box *rotated; /* `boxes` and `corners` then enclose these */
    bg_masks *masks;
} bg_detections;

typedef struct bg_plan bg_plan;

BG_API const char *bg_version(void);

/* The kernels that this CPU can run: "reference" first, the fastest last, then NULL. */
BG_API const char *bg_kernel_at(size_t index);

/* Sets a bg_config of `struct_size` bytes to the gate's thresholds, and no levels. */
BG_API void bg_config_init(bg_config *config, size_t struct_size);

static inline bg_config bg_config_default(void) {
    bg_config config;
    bg_config_init(&config, sizeof config);
    config.revision = BG_CONFIG_REVISION;
    return config;
}

/* Whether the heights, widths and channels of the configuration's tensors are those of `recipe`,
 * which may be an export. Its input size and anchor sizes count too, where it gives them. */
BG_API bool bg_recipe_fits(const bg_recipe *recipe, const bg_config *config);

/* Checks `config` and prepares an immutable plan. `*plan` is NULL on failure. */
BG_API bg_status bg_plan_create(const bg_config *config, bg_plan **plan, bg_error *error);
BG_API void bg_plan_destroy(bg_plan *plan);
/* Valid as long as the plan. */
BG_API const bg_plan_info *bg_plan_describe(const bg_plan *plan);

/* Sets the frame's transform to the one that the plan's `resize` gives for its image size. */
BG_API bg_status bg_frame_fit(const bg_plan *plan, bg_frame *frame, bg_error *error);

/* Decodes one frame, best detection first. On failure `detections` is left untouched. The caller's
 * floating-point mode changes no result, and is the same afterwards.
 *
 * Masks come last. If they alone fail, as bg_decode_masks() may, all else has been set. */
BG_API bg_status bg_decode(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                           bg_detections *detections, bg_error *error);

/* bg_decode() in steps, for a scheduler: bg_convert() for each index below `conversions`, in any
 * order and on any threads, then bg_decode_converted(), and then any bg_decode_masks(), all with
 * one frame and one workspace. */
BG_API bg_status bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                            bg_workspace workspace, bg_error *error);
BG_API bg_status bg_decode_converted(const bg_plan *plan, const bg_frame *frame,
                                     bg_workspace workspace, bg_detections *detections,
                                     bg_error *error);

/* Sets detections->masks. Call it after decoding, with the same frame and workspace, and as often
 * as you like. If the masks need more than their `capacity` it returns BG_ERROR_BUFFER and writes
 * no pixel, but sets `size` and the windows. So a capacity of 0 asks for the size. */
BG_API bg_status bg_decode_masks(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                                 const bg_detections *detections, bg_error *error);

#ifdef __cplusplus
}
#endif
#endif
