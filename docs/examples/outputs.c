/* Decodes a model's outputs where they lie, from their shapes alone. */
#include <boxgate/boxgate.h>
#include <stdio.h>
#include <stdlib.h>

/* Your runtime runs the model and lists its outputs. For YOLOv8's ONNX export there is one:
 *   {.dtype = BG_FP32, .axes = 3, .shape = {1, 84, 8400}, .data = data, .size = size}
 * Heads in BG_INT8 also have `scales`, `zero_points` and a `scale_count` of 1. */
const bg_array *infer(uint32_t *count);

int main(void) {
    bg_config config = bg_config_default();
    config.arrays = infer(&config.array_count);
    bg_plan *plan;
    bg_error error;
    if (bg_plan_create(&config, &plan, &error) != BG_OK)
        return fprintf(stderr, "%s\n", error.message), EXIT_FAILURE;

    const size_t size = bg_plan_describe(plan)->workspace_size;
    const bg_workspace workspace = {malloc(size), size};
    const bg_frame frame = {.arrays = config.arrays, .image_width = 640, .image_height = 426};
    bg_box boxes[BG_DEFAULT_TOP_K];
    float scores[BG_DEFAULT_TOP_K];
    int32_t classes[BG_DEFAULT_TOP_K];
    bg_detections found = {
        .capacity = BG_DEFAULT_TOP_K, .boxes = boxes, .scores = scores, .classes = classes};

    const bool failed = bg_frame_check(plan, &frame, workspace, &error) != BG_OK ||
                        bg_decode(plan, &frame, workspace, &found, &error) != BG_OK;
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    for (const bg_box *box = boxes; box < boxes + found.count; box++)
        printf("%d %d %d %d %d\n", classes[box - boxes], box->x, box->y, box->w, box->h);
    free(workspace.data);
    bg_plan_destroy(plan);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
