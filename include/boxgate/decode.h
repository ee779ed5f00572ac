/* SSD box decoding: prepare a plan once, then decode frames with it from any number of threads.
 * There is no global state, and only bg_plan_create() allocates. docs/decoding.md has the rules. */
#ifndef BOXGATE_DECODE_H
#define BOXGATE_DECODE_H

#include <boxgate/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BG_MAX_LEVELS 16
#define BG_MAX_TOP_K 65536
#define BG_MAX_CLASSES 4096
#define BG_MAX_ANCHORS 1000000
#define BG_MAX_ANCHORS_PER_CELL 1024
#define BG_MAX_IMAGE_SIDE 65535
#define BG_MAX_FRAME_BYTES ((size_t)256 << 20)

#define BG_DEFAULT_SCORE_THRESHOLD 0.3
#define BG_DEFAULT_IOU_THRESHOLD 0.6
#define BG_DEFAULT_TOP_K 24

typedef enum { BG_BEST_CLASS, BG_ALL_CLASSES } bg_selection;
typedef enum { BG_NMS_PER_CLASS, BG_NMS_ANY_CLASS } bg_nms;
typedef enum { BG_CLIP_BEFORE_NMS, BG_CLIP_AFTER_NMS } bg_clip;

/* In the next three, the first value stands for the recipe's own choice. */
typedef enum { BG_RECIPE_ACTIVATION, BG_SIGMOID, BG_SOFTMAX, BG_NO_ACTIVATION } bg_activation;
/* With A anchors a cell and N values an anchor, value n of anchor a is in channel a*N + n
 * (anchor-major) or n*A + a (anchor-minor). */
typedef enum { BG_RECIPE_CHANNEL_ORDER, BG_ANCHOR_MAJOR, BG_ANCHOR_MINOR } bg_channel_order;
typedef enum { BG_RECIPE_BOX_ORDER, BG_YXHW, BG_XYWH } bg_box_order;

/* One feature map's heads: 4*A loc channels and C*A conf channels on the same grid. A model whose
 * levels are already joined has one level of height 1 with a cell for each anchor. */
typedef struct {
    bg_tensor loc, conf;
} bg_level;

/* Start from bg_config_default(). Nothing that it points to is needed after bg_plan_create(). */
typedef struct {
    uint32_t level_count;
    bg_level levels[BG_MAX_LEVELS]; /* in anchor order */
    const char *recipe;             /* NULL: the one that the shapes select */
    const char *kernel;             /* NULL or "auto": the fastest on this CPU */

    float score_threshold, iou_threshold; /* 0..1 */
    uint32_t top_k;
    uint32_t classes; /* consider only class ids below this; 0 for all */
    bg_selection selection;
    bg_nms nms;
    bg_clip clip;

    /* These override the recipe. With `priors` there is no recipe (its name is "custom"), and the
     * activation and box order must be given, as must the channel order where A is above 1. */
    bg_activation activation;
    bg_channel_order channel_order;
    bg_box_order box_order;
    float variances[4];  /* of the four offsets, in box order; zeros mean 0.1, 0.1, 0.2, 0.2 */
    const float *priors; /* prior_count rows of (centre y, centre x, height, width) */
    uint32_t prior_count;
} bg_config;

/* A built-in recipe, for programs that match tensors to it. */
typedef struct {
    const char *name;
    uint32_t input_side; /* of the model's square input, in pixels */
    uint32_t usual_classes;
    uint32_t level_count;
    uint32_t grids[BG_MAX_LEVELS], anchors_per_cell[BG_MAX_LEVELS];
    bg_activation activation;
    bg_channel_order channel_order;
    bg_box_order box_order;
} bg_recipe;

/* What a plan settled on. */
typedef struct {
    const bg_recipe *recipe; /* NULL with custom priors */
    /* The configuration with nothing left to a recipe: priors, activation, orders and variances. */
    const bg_config *config;
    const char *kernel;
    uint32_t level_count, anchors;
    uint32_t classes; /* in the tensors, background included */
    uint32_t top_k;
    bg_activation activation;
    uint32_t conversions;  /* tensors that bg_convert() must rearrange before decoding */
    size_t workspace_size; /* the same for every frame, however crowded */
} bg_plan_info;

/* One level's data, owned by the caller and only read. Any alignment works. */
typedef struct {
    const void *loc, *conf;
    size_t loc_size, conf_size; /* at least bg_tensor_size() */
} bg_heads;

typedef struct {
    const bg_heads *heads; /* one for each level */
    uint32_t image_width, image_height;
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
    float ymin, xmin, ymax, xmax; /* 0..1 */
} bg_corners;

/* The caller sets `capacity` (at least top_k) and the arrays; decoding sets the two counts. */
typedef struct {
    uint32_t capacity;
    bg_box *boxes;       /* NULL if pixel boxes are not wanted; the image size is then ignored */
    bg_corners *corners; /* NULL if normalised boxes are not wanted */
    float *scores;
    int32_t *classes;
    uint32_t count;
    uint32_t candidates; /* that reached the score threshold, before NMS */
} bg_detections;

typedef struct bg_plan bg_plan;

BG_API const char *bg_version(void);

/* The built-in recipes, and the kernels that this CPU can run ("reference" first, the fastest
 * last). Both return NULL past the end. */
BG_API const bg_recipe *bg_recipe_at(size_t index);
BG_API const char *bg_kernel_at(size_t index);
/* Anchors over all levels. */
BG_API uint32_t bg_recipe_anchors(const bg_recipe *recipe);

/* The gate's thresholds and modes, and no levels. */
BG_API bg_config bg_config_default(void);

/* Checks `config` and prepares an immutable plan. `*plan` is NULL on failure. */
BG_API bg_status bg_plan_create(const bg_config *config, bg_plan **plan, bg_error *error);
BG_API void bg_plan_destroy(bg_plan *plan);
/* Valid as long as the plan. */
BG_API const bg_plan_info *bg_plan_describe(const bg_plan *plan);

/* Decodes one frame, best detection first. On failure `detections` is left untouched. */
BG_API bg_status bg_decode(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                           bg_detections *detections, bg_error *error);

/* bg_decode() in steps, for a scheduler: bg_convert() for each index below `conversions`, in any
 * order and on any threads, then bg_decode_converted(), all with one frame and one workspace. */
BG_API bg_status bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                            bg_workspace workspace, bg_error *error);
BG_API bg_status bg_decode_converted(const bg_plan *plan, const bg_frame *frame,
                                     bg_workspace workspace, bg_detections *detections,
                                     bg_error *error);

#ifdef __cplusplus
}
#endif
#endif
