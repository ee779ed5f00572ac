#include "check/drawing.h"

#include "base/error.h"
#include "base/files.h"
#include "check/match.h"
#include "check/shapes.h"

#define MAX_PICTURE_BYTES ((gsize)64 << 20)

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>boxgate decode</title>\n"
    "<style>\n"
    ":root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }\n"
    "body { margin: 1.5rem }\n"
    "h1 { font-size: 1.1rem }\n"
    "main { display: flex; flex-wrap: wrap; gap: 1.5rem; align-items: flex-start }\n"
    "figure { margin: 0; width: min(100%, 720px); overflow-wrap: anywhere }\n"
    "svg { display: block; width: 100%; max-height: 90vh; margin-top: 0.3rem }\n"
    ".blank { fill: #8884 }\n"
    "g :is(rect, polygon, line) { fill: none; stroke: currentColor; stroke-width: 2px;"
    " vector-effect: non-scaling-stroke }\n"
    "g circle { fill: #fff; stroke: #000; vector-effect: non-scaling-stroke }\n"
    ".mask { fill: currentColor; opacity: 0.45 }\n"
    ".own { color: #f0f; stroke-dasharray: 5 4 }\n"
    "g text { fill: currentColor; stroke: #000; stroke-width: 0.25em; stroke-linejoin: round;"
    " paint-order: stroke; font-family: monospace; font-weight: 600 }\n"
    "g:not(:hover) .crowded { display: none }\n"
    "svg:has(g:hover) g:not(:hover) { opacity: 0.15 }\n"
    "</style>\n";

static char *find_picture(const fixture_frame *frame, const char *pictures) {
    static const char *const endings[] = {".jpg", ".jpeg", ".png", ".JPG", ".JPEG", ".PNG"};
    if (!pictures && !frame->path)
        return NULL;

    g_autofree char *folder = pictures ? g_strdup(pictures) : g_path_get_dirname(frame->path);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strconcat(frame->name, endings[i], NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static const char *media_type(const guint8 *bytes, gsize size) {
    if (size >= 8 && memcmp(bytes, "\x89PNG\r\n\x1a\n", 8) == 0)
        return "image/png";
    return size >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0 ? "image/jpeg" : NULL;
}

static gboolean append_picture(GString *page, const char *path, GError **error) {
    g_autoptr(GBytes) content = file_map(path, MAX_PICTURE_BYTES, error);
    if (!content)
        return FALSE;
    gsize size;
    const guint8 *bytes = g_bytes_get_data(content, &size);
    const char *type = media_type(bytes, size);
    if (!type)
        return FAIL(error, "%s: the picture is neither a JPEG nor a PNG", path);

    g_autofree char *encoded = g_base64_encode(bytes, size);
    g_string_append_printf(page,
                           "<image width=\"100%%\" height=\"100%%\" preserveAspectRatio=\"none\" "
                           "href=\"data:%s;base64,%s\"/>\n",
                           type, encoded);
    return TRUE;
}

typedef struct {
    const fixture *frames;
    const bg_detections *found;
    label_layout layout;

    /* With a provider and a recipe: boxgate's own detections, and how the two differ. */
    bg_detections *own;
    mismatch differing;
} figure;

static void figure_clear(figure *self) {
    g_array_unref(self->layout.taken);
    g_clear_pointer(&self->own, detections_free);
    mismatch_clear(&self->differing);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(figure, figure_clear)

static char *class_name(const fixture *frames, int32_t class_id) {
    const char *name = fixture_label(frames, class_id);
    return *name ? g_utf8_make_valid(name, -1) : g_strdup_printf("class %d", class_id);
}

static void append_title(GString *page, const figure *self, const char *whose,
                         const bg_detections *found, guint i) {
    const bg_box box = found->boxes[i];
    g_autofree char *name = class_name(self->frames, found->classes[i]);
    markup_append(page, "<title>%s%s, score %.3f, at %d,%d %dx%d</title>", whose, name,
                  (double)found->scores[i], box.x, box.y, box.w, box.h);
}

static gboolean is_extra(const figure *self, guint i) {
    for (guint n = 0; self->own && n < self->differing.extra->len; n++)
        if (g_array_index(self->differing.extra, guint, n) == i)
            return TRUE;
    return FALSE;
}

/* A label with no free place shows only while its detection is under the pointer. */
static char *draw_detection(figure *self, guint i) {
    const bg_detections *found = self->found;
    g_autofree char *name = class_name(self->frames, found->classes[i]);
    g_autofree char *label =
        g_strdup_printf("%s%s %.2f", is_extra(self, i) ? "≠ " : "", name, (double)found->scores[i]);
    bg_box place;
    const gboolean has_room = label_place(&self->layout, found->boxes[i], label, &place);

    /* The golden angle keeps the hues of neighbouring classes apart. */
    GString *group = g_string_new("");
    markup_append(group, "<g color=\"hsl(%u 95%% 68%%)\">",
                  (100 + (guint)found->classes[i] * 137) % 360);
    append_title(group, self, "", found, i);
    shapes_append(group, found, i, self->layout.text_size);
    markup_append(group,
                  "<text class=\"%s\" x=\"%d\" y=\"%d\" dx=\"0.2em\" dy=\"1em\" "
                  "textLength=\"%.1f\">%s</text></g>\n",
                  has_room ? "placed" : "crowded", place.x, place.y,
                  MAX(place.w - 0.4 * self->layout.text_size, 1), label);
    return g_string_free(group, FALSE);
}

/* The best get the first choice of places. They are drawn last, and so on top. */
static void append_detections(GString *page, figure *self) {
    g_autofree guint *ranked = detections_ranked(self->found);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    for (guint rank = 0; rank < self->found->count; rank++)
        g_ptr_array_add(groups, draw_detection(self, ranked[rank]));
    for (guint rank = groups->len; rank-- > 0;)
        g_string_append(page, groups->pdata[rank]);

    for (guint n = 0; self->own && n < self->differing.missing->len; n++) {
        const guint i = g_array_index(self->differing.missing, guint, n);
        g_string_append(page, "<g class=\"own\">");
        append_title(page, self, "boxgate's own: ", self->own, i);
        shapes_append(page, self->own, i, self->layout.text_size);
        g_string_append(page, "</g>\n");
    }
}

static void compare_with_own(figure *self, const fixture_frame *frame) {
    const bg_plan_info *info = bg_plan_describe(self->frames->plan);
    g_autofree void *scratch = g_malloc(info->workspace_size);
    const match_rules rules = match_rules_of(self->frames, FALSE);
    self->own = detections_of_frame(self->frames->plan, frame,
                                    (bg_workspace){scratch, info->workspace_size}, TRUE);
    self->differing = mismatch_of(self->found, self->own, &rules);
}

static void append_whose(GString *page, const figure *self, const char *provider) {
    g_autofree char *name = g_filename_display_basename(provider);
    markup_append(page, " by %s", name);
    if (self->own && mismatch_is_empty(&self->differing))
        g_string_append(page, ", the same as boxgate's own");
    else if (self->own)
        markup_append(page,
                      "; %u (≠) that boxgate does not have, and %u (dashed) that only boxgate has",
                      self->differing.extra->len, self->differing.missing->len);
}

gboolean drawing_add_frame(GString *figures, const fixture *frames, const fixture_frame *frame,
                           const bg_detections *found, const char *pictures, GError **error) {
    if (pictures && !g_file_test(pictures, G_FILE_TEST_IS_DIR))
        return FAIL(error, "%s: there is no such folder of pictures", pictures);

    const int width = (int)frame->frame.image_width, height = (int)frame->frame.image_height;
    const int text_size = MAX(MAX(width, height) / 50, 1);
    g_auto(figure)
        self = {frames, found,
                .layout = {width, height, text_size, g_array_new(FALSE, FALSE, sizeof(bg_box))}};
    const char *provider = options_text(&frames->settings, OPT_PROVIDER);
    if (provider && bg_plan_describe(frames->plan)->level_count > 0)
        compare_with_own(&self, frame);

    g_autofree char *name = g_utf8_make_valid(frame->name, -1);
    g_autofree char *picture = find_picture(frame, pictures);
    markup_append(figures, "<figure>\n<figcaption><b>%s</b> (%dx%d): %u detection%s", name, width,
                  height, found->count, found->count == 1 ? "" : "s");
    if (provider)
        append_whose(figures, &self, provider);
    markup_append(figures, "%s</figcaption>\n", picture ? "" : "; no photograph found");

    markup_append(figures,
                  "<svg viewBox=\"0 0 %d %d\" font-size=\"%d\" role=\"img\" aria-label=\"%s\">\n",
                  width, height, text_size, name);
    if (!picture)
        g_string_append(figures, "<rect class=\"blank\" width=\"100%\" height=\"100%\"/>\n");
    else if (!append_picture(figures, picture, error))
        return FALSE;

    append_detections(figures, &self);
    g_string_append(figures, "</svg>\n</figure>\n");
    return TRUE;
}

char *drawing_page(const char *heading, const GString *figures) {
    GString *page = g_string_new(page_start);
    markup_append(page, "<h1>%s</h1>\n<main>\n", heading);
    g_string_append_len(page, figures->str, (gssize)figures->len);
    g_string_append(page, "</main>\n</html>\n");
    return g_string_free(page, FALSE);
}
