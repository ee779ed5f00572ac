#include "cli/delivery.h"

#include "base/error.h"
#include "check/coco.h"
#include "check/drawing.h"
#include "check/expected.h"
#include "cli/cli.h"
#include "cli/spool.h"

#include <boxgate/wire.h>

typedef enum { WIRE, COCO, PAGE, JSON, TEXT, FORMS } form;

struct delivery {
    const options *given;
    const fixture *frames;
    spool *spools[FORMS]; /* NULL where that form is not wanted */
    coco_writer *coco;
    GString *figures; /* of the page */
    gsize frame_count, detection_count;
};

static gboolean write_message(const delivery *self, const bg_detections *found, GError **error) {
    const uint32_t top_k = self->frames->config.top_k;
    const gsize size = bg_message_size(detections_extras(found), top_k);
    if (size == 0)
        return FAIL(error, "at top-K %u a message is past the limit of 256 MiB", top_k);

    g_autofree void *bytes = g_malloc(size);
    bg_message_publish(detections_extras(found), found, top_k, bytes, size, NULL);
    fwrite(bytes, 1, size, self->spools[WIRE]->file);
    return TRUE;
}

static void write_json(const delivery *self, const fixture_frame *frame,
                       const bg_detections *found) {
    g_autoptr(json_t) entry = detections_to_json(found, frame);
    g_autofree char *text = json_format(entry, JSON_STYLE);
    FILE *to = self->spools[JSON]->file;

    fputs(self->frame_count == 0 ? "{\n  \"frames\": [" : ",", to);
    for (char *rest = text; rest;)
        fprintf(to, "\n    %s", strsep(&rest, "\n"));
}

static void add_place(text_table *table, const bg_detections *found, uint32_t i) {
    if (found->rotated) {
        const bg_rotated_box box = found->rotated[i];
        const float lengths[] = {box.cx, box.cy, box.w, box.h};
        for (size_t n = 0; n < G_N_ELEMENTS(lengths); n++)
            table_add(table, "%.1f", (double)lengths[n]);
        table_add(table, "%.3f", (double)box.angle);
        return;
    }

    const bg_box box = found->boxes[i];
    const int32_t lengths[] = {box.x, box.y, box.w, box.h};
    for (size_t n = 0; n < G_N_ELEMENTS(lengths); n++)
        table_add(table, "%d", lengths[n]);
}

static void show_frame(const fixture *frames, const fixture_frame *frame,
                       const bg_detections *found) {
    static const char *const titles[] = {">score", ">class", ">x", ">y", ">w", ">h", "name", NULL};
    static const char *const rotated[] = {">score", ">class",   ">cx",  ">cy", ">w",
                                          ">h",     ">radians", "name", NULL};
    g_autofree char *name = cli_visible(frame->name);
    cli_print(CLI_BOLD, "%s", name);
    cli_print(CLI_PLAIN, " (%ux%u): %u detection%s", frame->frame.image_width,
              frame->frame.image_height, found->count, found->count == 1 ? "" : "s");
    /* A provider need not count them. */
    if (found->candidates >= found->count)
        cli_print(CLI_PLAIN, " from %u candidate%s", found->candidates,
                  found->candidates == 1 ? "" : "s");

    text_table *table = table_new(found->rotated ? rotated : titles);
    for (uint32_t i = 0; i < found->count; i++) {
        table_add(table, "%.3f", (double)found->scores[i]);
        table_add(table, "%d", found->classes[i]);
        add_place(table, found, i);
        table_add(table, "%s", fixture_label(frames, found->classes[i]));
    }
    cli_print_table(table);
    fputs(found->count ? "\n" : "\n\n", stdout);
}

/* The C library lets a program set `stdout`. */
static void write_text(const delivery *self, const fixture_frame *frame,
                       const bg_detections *found) {
    FILE *own = stdout;
    stdout = self->spools[TEXT]->file;
    show_frame(self->frames, frame, found);
    stdout = own;
}

static gboolean is_stdout_taken(const options *given) {
    return !g_strcmp0(given->given[OPT_WIRE], "-") || !g_strcmp0(given->given[OPT_COCO], "-") ||
           !g_strcmp0(given->given[OPT_DRAW], "-");
}

delivery *delivery_new(const options *given, const fixture *frames, GError **error) {
    const char *paths[FORMS] = {[WIRE] = given->given[OPT_WIRE],
                                [COCO] = given->given[OPT_COCO],
                                [PAGE] = given->given[OPT_DRAW]};
    if (options_flag(given, OPT_JSON))
        paths[JSON] = is_stdout_taken(given) ? NULL : "-";
    else if (!paths[WIRE] && !paths[COCO])
        paths[TEXT] = is_stdout_taken(given) ? NULL : "-";

    g_autoptr(delivery) self = g_new(delivery, 1);
    *self = (delivery){.given = given, .frames = frames, .figures = g_string_new("")};
    for (form f = 0; f < FORMS; f++)
        if (paths[f] && !(self->spools[f] = spool_new(paths[f], error)))
            return NULL;

    if (paths[COCO])
        self->coco = coco_new(frames, self->spools[COCO]->file);
    return g_steal_pointer(&self);
}

void delivery_free(delivery *self) {
    g_clear_pointer(&self->coco, coco_free);
    for (form f = 0; f < FORMS; f++)
        g_clear_pointer(&self->spools[f], spool_free);
    g_string_free(self->figures, TRUE);
    g_free(self);
}

gboolean delivery_needs_source_masks(const delivery *self) {
    return self->spools[COCO] || self->spools[PAGE] || self->spools[JSON];
}

gboolean delivery_add(delivery *self, const fixture_frame *frame, const bg_detections *found,
                      GError **error) {
    if (self->spools[WIRE] && !write_message(self, found, error))
        return FALSE;
    if (self->spools[COCO] && !coco_add(self->coco, frame, found, error))
        return FALSE;
    if (self->spools[PAGE] && !drawing_add_frame(self->figures, self->frames, frame, found,
                                                 self->given->given[OPT_PICTURES], error))
        return FALSE;
    if (self->spools[JSON])
        write_json(self, frame, found);
    if (self->spools[TEXT])
        write_text(self, frame, found);

    self->frame_count++;
    self->detection_count += found->count;
    for (form f = 0; f < FORMS; f++)
        if (self->spools[f] && !spool_check(self->spools[f], error))
            return FALSE;
    return TRUE;
}

static void show_coco_summary(const delivery *self, const char *reading) {
    cli_print(CLI_DIM, "%s\n", reading);
    cli_print(CLI_PLAIN, "Wrote %zu detection%s in %zu frame%s to %s\n", self->detection_count,
              self->detection_count == 1 ? "" : "s", self->frame_count,
              self->frame_count == 1 ? "" : "s", self->spools[COCO]->path);
}

gboolean delivery_finish(delivery *self, GError **error) {
    g_autofree char *reading = cli_visible(self->frames->reading);
    if (self->spools[COCO])
        coco_finish(self->coco);
    if (self->spools[PAGE]) {
        g_autofree char *page = drawing_page(self->frames->reading, self->figures);
        fputs(page, self->spools[PAGE]->file);
    }
    if (self->spools[JSON])
        fputs("\n  ]\n}\n", self->spools[JSON]->file);

    for (form f = 0; f < FORMS; f++) {
        if (f == TEXT && self->spools[TEXT])
            cli_print(CLI_DIM, "%s\n\n", reading);
        if (self->spools[f] && !spool_deliver(self->spools[f], error))
            return FALSE;
    }

    if (self->spools[COCO] && !self->spools[JSON] && !is_stdout_taken(self->given))
        show_coco_summary(self, reading);
    return TRUE;
}
