#include "base/error.h"
#include "check/agreement.h"
#include "check/apart.h"
#include "check/difference.h"
#include "check/drawing.h"
#include "check/expected.h"
#include "check/provider.h"
#include "cli/cli.h"

#include <boxgate/wire.h>

static gboolean write_wire(const char *path, const GPtrArray *found, uint32_t top_k,
                           GError **error) {
    const bg_extras *extras = detections_extras(found->pdata[0]);
    const gsize size = bg_message_size(extras, top_k);
    if (size == 0)
        return FAIL(error, "at top-K %u a message is past the limit of 256 MiB", top_k);
    g_autofree guint8 *bytes = g_try_malloc_n(found->len, size);
    if (!bytes)
        return FAIL(error, "out of memory for %u messages", found->len);

    for (guint i = 0; i < found->len; i++)
        bg_message_publish(extras, found->pdata[i], top_k, bytes + i * size, size, NULL);
    return cli_write(path, bytes, found->len * size, error);
}

static gboolean write_drawing(const options *given, const fixture *frames, const GPtrArray *found,
                              GError **error) {
    g_autoptr(GString) figures = g_string_new("");
    for (guint i = 0; i < found->len; i++)
        if (!drawing_add_frame(figures, frames, frames->frames->pdata[i], found->pdata[i],
                               given->given[OPT_PICTURES], error))
            return FALSE;

    g_autofree char *page = drawing_page(frames->reading, figures);
    return cli_write(given->given[OPT_DRAW], page, strlen(page), error);
}

static void show_frame(const fixture *frames, const fixture_frame *frame,
                       const bg_detections *found) {
    static const char *const titles[] = {">score", ">class", ">x", ">y", ">w", ">h", "name", NULL};
    g_autofree char *name = cli_visible(frame->name);
    cli_print(CLI_BOLD, "%s", name);
    cli_print(CLI_PLAIN, " (%ux%u): %u detection%s", frame->frame.image_width,
              frame->frame.image_height, found->count, found->count == 1 ? "" : "s");
    /* A provider need not count them. */
    if (found->candidates >= found->count)
        cli_print(CLI_PLAIN, " from %u candidate%s", found->candidates,
                  found->candidates == 1 ? "" : "s");

    text_table *table = table_new(titles);
    for (uint32_t i = 0; i < found->count; i++) {
        const int32_t numbers[] = {found->classes[i], found->boxes[i].x, found->boxes[i].y,
                                   found->boxes[i].w, found->boxes[i].h};
        table_add(table, "%.3f", (double)found->scores[i]);
        for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++)
            table_add(table, "%d", numbers[n]);
        table_add(table, "%s", fixture_label(frames, found->classes[i]));
    }
    cli_print_table(table);
    fputs(found->count ? "\n" : "\n\n", stdout);
}

static void show_text(const fixture *frames, const GPtrArray *found) {
    g_autofree char *reading = cli_visible(frames->reading);
    cli_print(CLI_DIM, "%s\n\n", reading);
    for (guint i = 0; i < found->len; i++)
        show_frame(frames, frames->frames->pdata[i], found->pdata[i]);
}

static void show_json(const fixture *frames, const GPtrArray *found) {
    g_autoptr(json_t) list = json_array(), document = json_pack("{s:O}", "frames", list);
    for (guint i = 0; i < found->len; i++)
        json_array_append_new(list, detections_to_json(found->pdata[i], frames->frames->pdata[i]));
    json_print(document);
}

static gboolean deliver(const options *given, const fixture *frames, const GPtrArray *found,
                        GError **error) {
    const char *wire = given->given[OPT_WIRE], *drawing = given->given[OPT_DRAW];
    if (wire && !write_wire(wire, found, frames->config.top_k, error))
        return FALSE;
    if (drawing && !write_drawing(given, frames, found, error))
        return FALSE;

    const gboolean stdout_is_taken = !g_strcmp0(wire, "-") || !g_strcmp0(drawing, "-");
    if (options_flag(given, OPT_JSON) && !stdout_is_taken)
        show_json(frames, found);
    else if (!wire && !stdout_is_taken)
        show_text(frames, found);
    return TRUE;
}

static int check_expected(const fixture *frames, const GPtrArray *found,
                          const GPtrArray *expected) {
    const match_rules rules = match_rules_of(frames, FALSE);
    g_autofree char *difference = difference_of(frames, found, expected, &rules,
                                                options_text(&frames->settings, OPT_EXPECTED));
    return difference ? cli_fail(EXIT_FAILED, "%s", difference) : EXIT_PASSED;
}

/* A provider's own habits are shown, but are no failure. Output that `baseline` would refuse is. */
static int compare_provider(const fixture *frames, const GPtrArray *found) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) own = reference_of_frames(frames, TRUE, &error);
    if (!own)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    const match_rules rules = match_rules_of(frames, TRUE);
    g_autofree char *difference = difference_of(frames, found, own, &rules, REFERENCE_NAME);
    if (!difference)
        return EXIT_PASSED;

    g_auto(agreement) rough = agreement_of(frames, found, own);
    g_autofree char *share = agreement_describe(&rough);
    if (agreement_is_plausible(&rough) || options_flag(&frames->settings, OPT_AS_GIVEN))
        return cli_fail(EXIT_PASSED, "%s\n  Roughly, %s.\n  " RECORDING_ADVICE, difference, share);
    return cli_fail(EXIT_FAILED, "%s\n  Even roughly, only %s.", difference, share);
}

/* Each frame's detections, with any masks at the source's size too. */
static GPtrArray *detect(const fixture *frames, const char *provider, GError **error) {
    const gsize size = bg_plan_describe(frames->plan)->workspace_size;
    g_autofree void *scratch = g_malloc(size);
    GPtrArray *found =
        provider ? provider_decode_apart(provider, frames, FALSE, error) : detections_list_new();
    for (guint i = 0; found && i < frames->frames->len; i++) {
        const fixture_frame *frame = frames->frames->pdata[i];
        if (provider)
            detections_enlarge_masks(found->pdata[i], frames->plan, frame);
        else
            g_ptr_array_add(found, detections_of_frame(frames->plan, frame,
                                                       (bg_workspace){scratch, size}, TRUE));
    }
    return found;
}

static int decode_frames(const fixture *frames, const options *given) {
    const char *provider = options_text(&frames->settings, OPT_PROVIDER);
    const gboolean has_recipe = bg_plan_describe(frames->plan)->level_count > 0;
    if (!provider && !has_recipe)
        return cli_fail(EXIT_USAGE, NEEDS_PROVIDER);

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) expected = expected_read(frames, &error);
    if (!expected)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(GPtrArray) found = detect(frames, provider, &error);
    if (!found || !deliver(given, frames, found, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    fflush(stdout);
    if (expected->len > 0)
        return check_expected(frames, found, expected);
    return provider && has_recipe ? compare_provider(frames, found) : EXIT_PASSED;
}

static gboolean check_usage(const command_request *request, GError **error) {
    const options *given = &request->given;
    return !given->given[OPT_PICTURES] || given->given[OPT_DRAW] ||
           FAIL(error, "--pictures is for --draw FILE");
}

static int decode(const command_request *request) {
    g_auto(options) given = {0};
    options_inherit(&given, &request->given);
    g_autoptr(GError) error = NULL;
    if (!options_set(&given, OPT_FIXTURE, request->operands[0], NULL, &error) ||
        !provider_prepare(&given, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    g_autoptr(fixture) frames = fixture_load(&given, &error);
    if (!frames)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return decode_frames(frames, &given);
}

const cli_command cmd_decode = {
    .name = "decode",
    .summary = "Print the detections in saved head tensors",
    .example = "boxgate decode frame.npz --score-threshold 0.5",
    .groups = OPTIONS_DECODE | OF_DECODE | OPTIONS_JSON,
    .operands = {"FIXTURE", 1, 1, .are_paths = TRUE, .use = PATH_FIXTURE},
    .on_board = NEEDS_BOXGATE,
    .check = check_usage,
    .main = decode,
};
