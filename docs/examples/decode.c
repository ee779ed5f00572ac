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

int main(void) {
    /* Once: describe the tensors. Their shapes select the recipe. */
    bg_config config = bg_config_default();
    config.top_k = TOP_K;
    config.level_count = 1;
    bg_tensor *loc = &config.levels[0].loc, *conf = &config.levels[0].conf;
    loc->dtype = conf->dtype = BG_FP32;
    loc->height = conf->height = 1;
    loc->width = conf->width = ANCHORS;
    loc->channels = 4;
    conf->channels = CLASSES;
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

    /* For each frame. */
    pretend_to_infer();
    bg_heads heads;
    memset(&heads, 0, sizeof heads);
    bg_heads_set(&heads, BG_LOC, offsets, sizeof offsets);
    bg_heads_set(&heads, BG_CONF, logits, sizeof logits);
    bg_frame frame;
    memset(&frame, 0, sizeof frame);
    frame.heads = &heads;
    frame.image_width = 1920;
    frame.image_height = 1080;
    bg_status status = bg_decode(plan, &frame, workspace, &found, &error);
    if (status != BG_OK)
        fprintf(stderr, "%s\n", error.message);
    for (uint32_t i = 0; i < found.count; i++)
        printf("class %d, score %.3f, at %d,%d %dx%d\n", classes[i], scores[i], boxes[i].x,
               boxes[i].y, boxes[i].w, boxes[i].h);

    free(workspace.data);
    bg_plan_destroy(plan);
    return status == BG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
