/* Decoding one frame with libboxgate. This is C, and also C++.
 *   cc decode.c $(pkg-config --cflags --libs boxgate) */
#include <boxgate/boxgate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ANCHORS = 1917, CLASSES = 91, TOP_K = 24 };

/* What a MobileNet SSD with joined outputs would have written. */
static float offsets[ANCHORS][4], logits[ANCHORS][CLASSES];

static void pretend_to_infer(void) {
    for (int anchor = 0; anchor < ANCHORS; anchor++)
        for (int c = 0; c < CLASSES; c++)
            logits[anchor][c] = anchor == 1400 && c == 18 ? 2.0f : -9.0f;
}

/* A runtime tells an output's name, type and shape. */
static bg_array output_of(const char *name, const void *data, size_t columns) {
    bg_array output;
    memset(&output, 0, sizeof output);
    output.name = name;
    output.dtype = BG_FP32;
    output.axes = 2;
    output.shape[0] = ANCHORS;
    output.shape[1] = columns;
    output.data = data;
    output.size = ANCHORS * columns * sizeof(float);
    return output;
}

int main(void) {
    pretend_to_infer();
    const bg_array outputs[] = {output_of("boxes", offsets, 4),
                                output_of("scores", logits, CLASSES)};

    /* Once: the plan recognises the model from its outputs. */
    bg_config config = bg_config_default();
    config.top_k = TOP_K;
    config.arrays = outputs;
    config.array_count = 2;
    bg_plan *plan;
    bg_error error;
    if (bg_plan_create(&config, &plan, &error) != BG_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }

    /* Once for each thread. */
    size_t size = bg_plan_describe(plan)->workspace_size;
    bg_workspace workspace = {malloc(size), size};
    bg_box boxes[TOP_K];
    float scores[TOP_K];
    int32_t classes[TOP_K];
    bg_detections found;
    memset(&found, 0, sizeof found);
    found.capacity = TOP_K;
    found.boxes = boxes;
    found.scores = scores;
    found.classes = classes;

    bg_frame frame;
    memset(&frame, 0, sizeof frame);
    frame.arrays = outputs;
    frame.image_width = 1920;
    frame.image_height = 1080;

    /* Check the reading on a frame or two, which takes milliseconds; then decode each frame. */
    bg_status status = bg_frame_check(plan, &frame, workspace, &error);
    if (status == BG_OK)
        status = bg_decode(plan, &frame, workspace, &found, &error);
    if (status != BG_OK)
        fprintf(stderr, "%s\n", error.message);
    for (uint32_t i = 0; i < found.count; i++)
        printf("class %d, score %.3f, at %d,%d %dx%d\n", classes[i], scores[i], boxes[i].x,
               boxes[i].y, boxes[i].w, boxes[i].h);

    free(workspace.data);
    bg_plan_destroy(plan);
    return status == BG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
