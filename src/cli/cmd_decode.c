#include "base/error.h"
#include "check/agreement.h"
#include "check/apart.h"
#include "check/difference.h"
#include "check/expected.h"
#include "check/provider.h"
#include "cli/cli.h"
#include "cli/delivery.h"

/* A provider is compared with the reference on a sample, since memory must not grow. */
enum { MOST_COMPARED_FRAMES = 500, MOST_COMPARED_BOXES = 20000 };

/* Fewer files are done before a bar could be read. */
enum { FILES_WORTH_A_BAR = 32 };

typedef struct {
    fixture *frames;
    delivery *delivery;
    provider_process *provider; /* NULL for boxgate's own decoder */
    bg_plan *reference;         /* NULL unless a provider is compared with it */
    bg_workspace workspace;     /* for whichever plan decodes here */
    gsize frame_count;

    /* The frames that are compared at the end, without their tensors, and their detections. */
    GPtrArray *kept, *found, *right;
    gsize kept_boxes;
} decoding;

static void decoding_clear(decoding *self) {
    g_clear_pointer(&self->provider, provider_process_free);
    g_clear_pointer(&self->delivery, delivery_free);
    g_clear_pointer(&self->frames, fixture_free);
    bg_plan_destroy(self->reference);
    g_free(self->workspace.data);
    g_ptr_array_unref(self->kept);
    g_ptr_array_unref(self->found);
    g_clear_pointer(&self->right, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(decoding, decoding_clear)

static const char *expected_path(const decoding *self) {
    return options_text(&self->frames->settings, OPT_EXPECTED);
}

static gboolean start(decoding *self, const options *given, GError **error) {
    if (!provider_prepare(given, error) || !(self->frames = fixture_open(given, error)) ||
        !(self->delivery = delivery_new(given, self->frames, error)))
        return FALSE;

    const bg_plan *plan = self->frames->plan;
    const char *provider = options_text(given, OPT_PROVIDER);
    if (provider)
        self->provider = provider_process_new(provider, self->frames);
    if (provider && bg_plan_describe(plan)->level_count > 0 && !expected_path(self) &&
        !(plan = self->reference = reference_plan(self->frames, TRUE, error)))
        return FALSE;

    self->workspace.size = bg_plan_describe(plan)->workspace_size;
    self->workspace.data = g_malloc(self->workspace.size);
    return TRUE;
}

static bg_detections *detect(const decoding *self, const fixture_frame *frame, GError **error) {
    const gboolean source_masks = delivery_needs_source_masks(self->delivery);
    if (!self->provider)
        return detections_of_frame(self->frames->plan, frame, self->workspace, source_masks);

    bg_detections *found = provider_process_decode(self->provider, frame, error);
    if (found && source_masks)
        detections_enlarge_masks(found, self->frames->plan, frame);
    return found;
}

/* Takes the frame, if it is to be compared. */
static void keep(decoding *self, fixture_frame **frame, const bg_detections *found) {
    const gboolean is_sampled = self->reference && self->kept->len < MOST_COMPARED_FRAMES &&
                                self->kept_boxes < MOST_COMPARED_BOXES;
    if (!is_sampled && !expected_path(self))
        return;

    if (is_sampled) {
        bg_detections *right = detections_of_frame(self->reference, *frame, self->workspace, FALSE);
        self->kept_boxes += right->count;
        g_ptr_array_add(self->right, right);
    }
    g_ptr_array_add(self->found, detections_copy(found));
    g_clear_pointer(&(*frame)->data, free);
    g_ptr_array_add(self->kept, g_steal_pointer(frame));
}

static void show_progress(const decoding *self, const fixture_frame *frame) {
    const guint files = fixture_file_count(self->frames);
    if (files >= FILES_WORTH_A_BAR)
        cli_progress(frame->name, (double)frame->file / files);
}

static gboolean decode_all(decoding *self, GError **error) {
    for (;; self->frame_count++) {
        g_autoptr(fixture_frame) frame = NULL;
        if (!fixture_next(self->frames, &frame, error))
            return FALSE;
        if (!frame)
            break;

        show_progress(self, frame);
        g_autoptr(bg_detections) found = detect(self, frame, error);
        if (!found || !delivery_add(self->delivery, frame, found, error))
            return FALSE;
        keep(self, &frame, found);
    }

    cli_progress(NULL, -1);
    return !self->provider || provider_process_finish(self->provider, error);
}

/* What follows finds the kept frames in the fixture, as if it had been loaded. */
static gboolean gather(decoding *self, GError **error) {
    while (self->kept->len > 0)
        g_ptr_array_add(self->frames->frames, g_ptr_array_steal_index(self->kept, 0));
    if (!expected_path(self))
        return TRUE;

    g_ptr_array_unref(self->right);
    self->right = expected_read(self->frames, error);
    return self->right != NULL;
}

static const char *extras_of(const bg_detections *found) {
    if (found->masks)
        return ", with their masks";
    if (found->keypoints)
        return ", with their keypoints";
    return found->rotated ? ", with their angles" : "";
}

/* Silence would not show what was compared. */
static int confirm_expected(const decoding *self) {
    gsize boxes = 0;
    const char *extras = "";
    for (guint i = 0; i < self->found->len; i++) {
        const bg_detections *found = self->found->pdata[i];
        boxes += found->count;
        extras = found->count > 0 ? extras_of(found) : extras;
    }
    return cli_fail(EXIT_PASSED, "every frame agrees with %s: %zu box%s%s", expected_path(self),
                    boxes, boxes == 1 ? "" : "es", extras);
}

static int check_expected(const decoding *self) {
    const match_rules rules = match_rules_of(self->frames, FALSE);
    g_autofree char *difference =
        difference_of(self->frames, self->found, self->right, &rules, expected_path(self));
    return difference ? cli_fail(EXIT_FAILED, "%s", difference) : confirm_expected(self);
}

/* A provider's own habits are shown, but are no failure. Output that `baseline` would refuse is. */
static int compare_provider(const decoding *self) {
    const fixture *frames = self->frames;
    if (self->found->len < self->frame_count)
        cli_fail(EXIT_PASSED, "only the first %u frames are compared with " REFERENCE_NAME,
                 self->found->len);

    const match_rules rules = match_rules_of(frames, TRUE);
    g_autofree char *difference =
        difference_of(frames, self->found, self->right, &rules, REFERENCE_NAME);
    if (!difference)
        return EXIT_PASSED;

    g_auto(agreement) rough = agreement_of(frames, self->found, self->right);
    g_autofree char *share = agreement_describe(&rough);
    if (agreement_is_plausible(&rough) || options_flag(&frames->settings, OPT_AS_GIVEN))
        return cli_fail(EXIT_PASSED, "%s\n  Roughly, %s.\n  " RECORDING_ADVICE, difference, share);
    return cli_fail(EXIT_FAILED, "%s\n  Even roughly, only %s.", difference, share);
}

static gboolean check_usage(const command_request *request, GError **error) {
    const options *given = &request->given;
    return !given->given[OPT_PICTURES] || given->given[OPT_DRAW] ||
           FAIL(error, "--pictures is for --draw FILE");
}

static int decode(const command_request *request) {
    g_auto(options) given = {0};
    options_inherit(&given, &request->given);
    g_auto(decoding)
        self = {.kept = g_ptr_array_new_with_free_func((GDestroyNotify)fixture_frame_free),
                .found = detections_list_new(),
                .right = detections_list_new()};

    g_autoptr(GError) error = NULL;
    if (!options_set(&given, OPT_FIXTURE, request->operands[0], NULL, &error) ||
        !start(&self, &given, &error) || !decode_all(&self, &error) || !gather(&self, &error) ||
        !delivery_finish(self.delivery, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    if (expected_path(&self))
        return check_expected(&self);
    return self.reference ? compare_provider(&self) : EXIT_PASSED;
}

const cli_command cmd_decode = {
    .name = "decode",
    .job = JOB_DECODE,
    .summary = "Turn an SSD's or a YOLO's saved outputs into detections",
    .details = "FIXTURE is a file of one frame's tensors, such as a .npz, or a folder of frames. "
               "The model is recognised by the tensors' shapes. Prints how they were read, and "
               "then the detections.",
    .example = "boxgate decode frame.npz --score-threshold 0.5",
    .groups = OPTIONS_DECODE | OF_DECODE | OPTIONS_JSON,
    .operands = {"FIXTURE", 1, 1, .are_paths = TRUE, .use = PATH_FIXTURE},
    .on_board = NEEDS_BOXGATE,
    .check = check_usage,
    .main = decode,
};
