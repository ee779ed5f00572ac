/* bg_decode() timed from C, on the very arrays that the Python package is given. */
#include <boxgate/boxgate.h>
#include <boxgate/reading.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_ARRAYS = 32, TOP_K = 300, MASK_BYTES = 256 << 20 };

typedef struct {
    bg_array arrays[MOST_ARRAYS];
    uint32_t count;
    bg_plan *plan;
    bg_workspace workspace;
} call;

BG_API call *call_new(void);
BG_API void call_add(call *self, const char *name, const void *data, size_t size, bg_dtype dtype,
                     uint32_t axes, const size_t *shape);
BG_API bool call_plan(call *self, float threshold, float iou, uint32_t top_k);
/* Nanoseconds, or -1. */
BG_API int call_time(const call *self, uint32_t width, uint32_t height);

call *call_new(void) {
    return calloc(1, sizeof(call));
}

void call_add(call *self, const char *name, const void *data, size_t size, bg_dtype dtype,
              uint32_t axes, const size_t *shape) {
    bg_array *array = &self->arrays[self->count++];
    *array = (bg_array){.data = data, .size = size, .dtype = dtype, .axes = axes};
    array->name = name ? strdup(name) : NULL;
    memcpy(array->shape, shape, axes * sizeof *shape);
}

bool call_plan(call *self, float threshold, float iou, uint32_t top_k) {
    bg_config config = bg_config_default();
    config.arrays = self->arrays;
    config.array_count = self->count;
    config.score_threshold = threshold;
    config.iou_threshold = iou;
    config.top_k = top_k;
    config.skip_candidates = true;
    if (bg_plan_create(&config, &self->plan, NULL) != BG_OK)
        return false;

    self->workspace.size = bg_plan_describe(self->plan)->workspace_size;
    self->workspace.data = malloc(self->workspace.size);
    return true;
}

int call_time(const call *self, uint32_t width, uint32_t height) {
    static bg_corners corners[TOP_K];
    static float scores[TOP_K];
    static int32_t classes[TOP_K];
    static bg_mask_window windows[TOP_K];
    static uint8_t pixels[MASK_BYTES];
    bg_masks masks = {.windows = windows, .pixels = pixels, .capacity = sizeof pixels};
    bg_detections found = {.capacity = TOP_K,
                           .corners = corners,
                           .scores = scores,
                           .classes = classes,
                           .masks = &masks};
    const bg_frame frame = {.arrays = self->arrays, .image_width = width, .image_height = height};

    struct timespec begin, end;
    clock_gettime(CLOCK_MONOTONIC, &begin);
    const bg_status status = bg_decode(self->plan, &frame, self->workspace, &found, NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    const long ns = (end.tv_sec - begin.tv_sec) * 1000000000 + end.tv_nsec - begin.tv_nsec;
    return status == BG_OK ? (int)ns : -1;
}
