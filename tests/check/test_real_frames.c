/* Real frames of each detector against what its own framework computed, on every kernel.
 * tests/frames/SOURCES.md defines a match. BOXGATE_TEST_FRAMES names another such folder, and
 * BOXGATE_TEST_SUBFOLDER a folder within each model's. */
#include "base/files.h"
#include "check/detections.h"
#include "check/masks.h"
#include "fixture/array.h"
#include "tests/unit.h"

#include <math.h>

#define SCORE_TOLERANCE 2e-6

typedef struct {
    const char *folder, *options;
} model;

static const model models[] = {
    {"yolov8n", ""},
    {"yolov8n/exported", "--recipe yolov8"},
    {"yolo26n", "--recipe yolo26"},
    {"yolov5n", "--recipe yolov5"},
    {"yolov5n/exported", "--recipe yolov5"},
    {"yolox-nano", ""},
    {"nanodet-m", "--recipe nanodet"},
    {"ultraface", "--activation softmax --box-order xywh --channel-order anchor_major "
                  "--clip after_nms"},
    {"yolov8n-seg", ""},
    {"yolov5n-seg", "--recipe yolov5-seg"},
    {"yolov8n-pose", ""},
    {"yolo26n-pose", "--recipe yolo26-pose"},
    {"yolov8n-obb", ""},
    {"yolov8n-obb/exported", ""},
    {"yolo26n-obb", "--recipe yolo26-obb --angle sigmoid"},
    {"deimv2-atto", "--recipe rtdetr"},
    {"deimv2-atto/exported", "--recipe rtdetr"},
};

/* What one line expects of its frame. */
typedef struct {
    const json_t *line, *boxes;
    const bg_frame *frame;
    array_set *masks; /* or NULL */
    const bg_detections *found;
} expectation;

static gboolean are_near(const double *values, const double *tolerances, size_t count,
                         const json_t *wanted) {
    for (size_t k = 0; k < count; k++)
        if (!(fabs(values[k] - json_number_value(json_array_get(wanted, k))) <= tolerances[k]))
            return FALSE;
    return TRUE;
}

static gboolean has_box(const expectation *e, guint i, guint w) {
    const json_t *wanted = json_array_get(e->boxes, w);
    const double score = e->found->scores[i], class_id = e->found->classes[i];
    if (e->found->rotated) {
        const bg_rotated_box box = e->found->rotated[i];
        return are_near((double[]){box.cx, box.cy, box.w, box.h, box.angle, score, class_id},
                        (double[]){0.02, 0.02, 0.02, 0.02, 1e-5, SCORE_TOLERANCE, 0}, 7, wanted);
    }

    const bg_box box = e->found->boxes[i];
    const double pixels = json_number_at(e->line, "pixels");
    const double corners[] = {box.x, box.y, box.x + box.w, box.y + box.h};
    for (size_t k = 0; k < 4; k++) {
        const double side = k % 2 ? e->frame->image_height : e->frame->image_width;
        const double corner = json_number_value(json_array_get(wanted, k));
        if (fabs(corners[k] - CLAMP(corner, 0, side)) > pixels)
            return FALSE;
    }
    return are_near((double[]){0, 0, 0, 0, score, class_id},
                    (double[]){INFINITY, INFINITY, INFINITY, INFINITY, SCORE_TOLERANCE, 0}, 6,
                    wanted);
}

static gboolean has_keypoints(const expectation *e, guint i, guint w) {
    const json_t *wanted = json_array_get(json_object_get(e->line, "keypoints"), w);
    const double pixels = 0.02 + 0.75 / e->frame->transform.factor_x;
    for (size_t p = 0; p < json_array_size(wanted); p++) {
        const bg_keypoint own = detections_points(e->found, i)[p];
        if (!are_near((double[]){own.x, own.y, own.visibility}, (double[]){pixels, pixels, 5e-6}, 3,
                      json_array_get(wanted, p)))
            return FALSE;
    }
    return TRUE;
}

typedef struct {
    double differing, either;
} pixel_counts;

/* Of mask `i`, and number `w` in the array of this line's case that has that suffix. */
static pixel_counts count_pixels(const expectation *e, const bg_masks *own, guint i, guint w,
                                 const char *suffix) {
    g_autofree char *name = g_strconcat(json_text_at(e->line, "case"), suffix, NULL);
    saved_array *packed = array_set_find(e->masks, name);
    assert_true(packed && array_load(packed, NULL) && packed->shape[1] == own->height);
    const guint8 *row = (const guint8 *)g_bytes_get_data(packed->data, NULL) +
                        w * packed->shape[1] * packed->shape[2];

    pixel_counts counts = {0};
    for (guint y = 0; y < own->height; y++, row += packed->shape[2])
        for (guint x = 0; x < own->width; x++) {
            const gboolean wanted = row[x / 8] >> (7 - x % 8) & 1, has = mask_has(own, i, x, y);
            counts.differing += wanted != has;
            counts.either += wanted || has;
        }
    return counts;
}

static gboolean has_masks(const expectation *e, guint i, guint w) {
    if (count_pixels(e, e->found->masks, i, w, "_proto").differing > 4)
        return FALSE;
    if (!detections_source_masks(e->found))
        return TRUE;

    const pixel_counts counts = count_pixels(e, detections_source_masks(e->found), i, w, "_source");
    return counts.differing <= 0.1 * counts.either;
}

/* Gives wanted box `w` a found one, moving earlier ones to other partners if need be. */
static gboolean claim(const expectation *e, guint w, guint *partners, guint8 *tried) {
    for (guint i = 0; i < e->found->count; i++) {
        if (tried[i] || !has_box(e, i, w) || !has_keypoints(e, i, w) ||
            (e->masks && !has_masks(e, i, w)))
            continue;
        tried[i] = TRUE;
        if (partners[i] == 0 || claim(e, partners[i] - 1, partners, tried)) {
            partners[i] = w + 1;
            return TRUE;
        }
    }
    return FALSE;
}

static void compare(const expectation *e, guint top_k, const char *context) {
    const bg_detections *found = e->found;
    if (found->count != json_array_size(e->boxes))
        fail_msg("%s: %u boxes, not %zu", context, found->count, json_array_size(e->boxes));

    const double cut = found->count == top_k ? found->scores[top_k - 1] + SCORE_TOLERANCE : -1;
    g_autofree guint *partners = g_new0(guint, found->count + 1);
    for (guint w = 0; w < found->count; w++) {
        g_autofree guint8 *tried = g_malloc0(found->count);
        const json_t *wanted = json_array_get(e->boxes, w);
        const double score = json_number_value(json_array_get(wanted, json_array_size(wanted) - 2));
        if (score > cut && !claim(e, w, partners, tried))
            fail_msg("%s: box %u is missing", context, w);
    }
}

static fixture *load(const model *m, const char *folder, const json_t *line, guint number) {
    static const char *const storages[] = {"hwc", "cblock", "chw", "hwc16"};
    g_autofree char *file = g_strconcat(json_text_at(line, "frame"), ".npz", NULL);
    g_autoptr(GError) error = NULL;
    g_auto(options) given = {0};
    assert_true(
        options_from_json(&given, OPTIONS_DECODE, json_at(line, "settings"), NULL, "", NULL));
    assert_true(!*m->options || options_from_line(&given, OPTIONS_DECODE, m->options, NULL));
    options_set(&given, OPT_FIXTURE, file, folder, NULL);
    options_set(&given, OPT_STORAGE, storages[number % G_N_ELEMENTS(storages)], NULL, NULL);
    if (given.given[OPT_BOX_ORDER]) /* a model with no recipe */
        options_set(&given, OPT_PRIORS, "priors.npy", folder, NULL);

    fixture *frames = fixture_load(&given, &error);
    if (!frames)
        fail_msg("%s", error->message);
    return frames;
}

/* Returns the line's boxes. */
static size_t check_line(const model *m, const char *folder, const char *text, guint number) {
    g_autoptr(json_t) line = json_parse(text, strlen(text), NULL);
    g_autoptr(fixture) frames = load(m, folder, line, number);
    const fixture_frame *frame = frames->frames->pdata[0];
    g_autofree char *path = g_strdup_printf("%s/masks/%s.npz", folder, json_text_at(line, "frame"));
    g_autoptr(array_set) masks = json_at(line, "masks") ? npz_open(path, NULL) : NULL;
    assert_true(masks || !json_at(line, "masks"));
    const gboolean at_source =
        masks && g_str_equal(json_text_at(line, "case"), "usual") && !strstr(m->folder, "yolov5");

    expectation e = {line, json_at(line, json_at(line, "rboxes") ? "rboxes" : "detections"),
                     &frame->frame, .masks = masks};
    for (size_t k = 0; bg_kernel_at(k); k++) {
        g_autoptr(bg_plan) plan = fixture_plan(frames, bg_kernel_at(k), 0, NULL);
        const size_t size = bg_plan_describe(plan)->workspace_size;
        g_autofree void *scratch = g_malloc(size);
        g_autoptr(bg_detections) found =
            detections_of_frame(plan, frame, (bg_workspace){scratch, size}, at_source);
        g_autofree char *context = g_strdup_printf("line %u on %s", number + 1, bg_kernel_at(k));
        e.found = found;
        compare(&e, frames->config.top_k, context);
    }
    return json_array_size(e.boxes);
}

static void matches_its_framework_on_every_kernel(void **state) {
    const model *m = *state;
    const char *other = g_getenv("BOXGATE_TEST_FRAMES"),
               *within = g_getenv("BOXGATE_TEST_SUBFOLDER");
    g_autofree char *folder =
        g_build_filename(other ? other : TEST_FRAMES, m->folder, within, NULL);
    g_autofree char *path = g_build_filename(folder, "expected.jsonl", NULL);
    g_autofree char *text = file_read_text(path, JSON_MAX_BYTES, NULL);
    if (within && !text)
        skip();
    assert_non_null(text);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    size_t boxes = 0;
    for (guint i = 0; lines[i]; i++)
        boxes += check_line(m, folder, lines[i], i);
    assert_true(boxes > 0);
}

int main(void) {
    struct CMUnitTest tests[G_N_ELEMENTS(models)];
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        tests[i] = (struct CMUnitTest){.name = models[i].folder,
                                       .test_func = matches_its_framework_on_every_kernel,
                                       .initial_state = (void *)&models[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
