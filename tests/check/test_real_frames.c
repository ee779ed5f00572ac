/* Real frames of each detector against what its own framework computed, on every kernel.
 * tests/frames/SOURCES.md defines a match. BOXGATE_TEST_FRAMES names another such folder. */
#include "base/files.h"
#include "check/detections.h"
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
};

static gboolean is_near(const bg_detections *found, guint i, const json_t *wanted, double pixels) {
    const bg_box box = found->boxes[i];
    const double values[] = {
        box.x, box.y, box.x + box.w, box.y + box.h, found->scores[i], found->classes[i]};
    const double tolerances[] = {pixels, pixels, pixels, pixels, SCORE_TOLERANCE, 0};
    for (size_t k = 0; k < G_N_ELEMENTS(values); k++)
        if (fabs(values[k] - json_number_value(json_array_get(wanted, k))) > tolerances[k])
            return FALSE;
    return TRUE;
}

/* Gives wanted box `w` a found one, moving earlier ones to other partners if need be. */
static gboolean claim(const bg_detections *found, const json_t *line, guint w, guint *partners,
                      guint8 *tried) {
    const json_t *wanted = json_array_get(json_object_get(line, "detections"), w);
    const double pixels = json_number_at(line, "pixels");
    for (guint i = 0; i < found->count; i++) {
        if (tried[i] || !is_near(found, i, wanted, pixels))
            continue;
        tried[i] = TRUE;
        if (partners[i] == 0 || claim(found, line, partners[i] - 1, partners, tried)) {
            partners[i] = w + 1;
            return TRUE;
        }
    }
    return FALSE;
}

static void compare(const bg_detections *found, const json_t *line, guint top_k,
                    const char *context) {
    const json_t *wanted = json_object_get(line, "detections");
    if (found->count != json_array_size(wanted))
        fail_msg("%s: %u boxes, not %zu", context, found->count, json_array_size(wanted));

    const double cut = found->count == top_k ? found->scores[top_k - 1] + SCORE_TOLERANCE : -1;
    g_autofree guint *partners = g_new0(guint, found->count + 1);
    for (guint w = 0; w < found->count; w++) {
        g_autofree guint8 *tried = g_malloc0(found->count);
        const double score = json_number_value(json_array_get(json_array_get(wanted, w), 4));
        if (score > cut && !claim(found, line, w, partners, tried))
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

static void matches_its_framework_on_every_kernel(void **state) {
    const model *m = *state;
    const char *other = g_getenv("BOXGATE_TEST_FRAMES");
    g_autofree char *folder = g_build_filename(other ? other : TEST_FRAMES, m->folder, NULL);
    g_autofree char *path = g_build_filename(folder, "expected.jsonl", NULL);
    g_autofree char *text = file_read_text(path, JSON_MAX_BYTES, NULL);
    assert_non_null(text);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    guint boxes = 0;
    for (guint i = 0; lines[i]; i++) {
        g_autoptr(json_t) line = json_parse(lines[i], strlen(lines[i]), NULL);
        g_autoptr(fixture) frames = load(m, folder, line, i);
        for (size_t k = 0; bg_kernel_at(k); k++) {
            g_autoptr(bg_plan) plan = fixture_plan(frames, bg_kernel_at(k), 0, NULL);
            g_autoptr(GPtrArray) found = detections_of_frames(frames, plan);
            g_autofree char *context = g_strdup_printf("line %u on %s", i + 1, bg_kernel_at(k));
            compare(found->pdata[0], line, frames->config.top_k, context);
        }
        boxes += json_array_size(json_object_get(line, "detections"));
    }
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
