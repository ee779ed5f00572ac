#include "base/error.h"
#include "cli/cli.h"
#include "scenario/provider.h"

#include <boxgate/wire.h>

extern const cli_command cmd_decode;

static gboolean write_wire(const char *path, const GPtrArray *found, uint32_t top_k,
                           GError **error) {
    const gsize size = bg_bbox_size(top_k);
    g_autofree guint8 *bytes = g_try_malloc_n(found->len, size);
    if (!bytes)
        return FAIL(error, "out of memory for %u BBOX messages", found->len);
    for (guint i = 0; i < found->len; i++)
        bg_bbox_publish(found->pdata[i], top_k, bytes + i * size, size, NULL);
    return cli_write(path, bytes, found->len * size, error);
}

static void show_frame(const fixture *frames, const fixture_frame *frame,
                       const bg_detections *found) {
    static const char *const titles[] = {">score", ">class", ">x", ">y", ">w", ">h", "name", NULL};
    cli_print(CLI_BOLD, "%s", frame->name);
    cli_print(CLI_PLAIN, " (%ux%u): %u detections from %u candidates", frame->frame.image_width,
              frame->frame.image_height, found->count, found->candidates);
    text_table *table = table_new(titles);
    for (uint32_t i = 0; i < found->count; i++) {
        const int32_t numbers[] = {found->classes[i], found->boxes[i].x, found->boxes[i].y,
                                   found->boxes[i].w, found->boxes[i].h};
        table_add(table, "%.3f", (double)found->scores[i]);
        for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++)
            table_add(table, "%d", numbers[n]);
        table_add(table, "%s",
                  frames->labels && (guint32)numbers[0] < bg_plan_describe(frames->plan)->classes
                      ? frames->labels[numbers[0]]
                      : "");
    }
    cli_print_table(table);
    fputs(found->count ? "\n" : "\n\n", stdout);
}

static void show(const fixture *frames, const GPtrArray *found, gboolean json) {
    g_autoptr(json_t) list = json_array(), document = json_pack("{s:O}", "frames", list);
    for (guint i = 0; i < found->len; i++)
        if (json)
            json_array_append_new(list,
                                  detections_to_json(found->pdata[i], frames->frames->pdata[i]));
        else
            show_frame(frames, frames->frames->pdata[i], found->pdata[i]);
    if (json)
        json_print(document);
}

static int decode(char **argv) {
    g_auto(options) given = {0};
    gboolean json = FALSE;
    g_autofree char *wire = NULL;
    const GOptionEntry flags[] = {{"wire", 0, 0, G_OPTION_ARG_FILENAME, &wire,
                                   "Write each frame's BBOX bytes, back to back; - for stdout",
                                   "FILE"},
                                  CLI_JSON_FLAG(&json),
                                  G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = cli_parse(&cmd_decode, argv, flags, OPTIONS_DECODE, &given, 1, 1);
    if (!operands)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(fixture) frames = options_set(&given, OPT_FIXTURE, operands[0], NULL, &error)
                                    ? fixture_load(&given, &error)
                                    : NULL;
    g_autoptr(GPtrArray) expected = frames ? detections_expected(frames, &error) : NULL;
    if (!expected)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    const char *library = options_text(&frames->settings, OPT_PROVIDER);
    g_autoptr(GPtrArray) found = library ? provider_decode(library, frames, &error)
                                         : detections_of_frames(frames, frames->plan);
    if (!found || (wire && !write_wire(wire, found, frames->config.top_k, &error)))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (!wire || (json && !g_str_equal(wire, "-")))
        show(frames, found, json);
    return detections_check_expected(frames, found, expected, &error)
               ? EXIT_PASSED
               : cli_fail(EXIT_FAILED, "%s", error->message);
}

const cli_command cmd_decode = {"decode", "FIXTURE", "Print the detections in saved head tensors",
                                "boxgate decode frame.npz --score-threshold 0.5", decode};
