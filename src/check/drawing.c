/* The page of `decode --draw`. A photograph is embedded as it is, and the browser decodes it. */
#include "check/reading.h"

#include "base/error.h"
#include "base/files.h"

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
    "g rect { fill: none; stroke: currentColor; stroke-width: 2.5px;"
    " vector-effect: non-scaling-stroke }\n"
    "g text { fill: currentColor; stroke: #000; stroke-width: 0.25em; stroke-linejoin: round;"
    " paint-order: stroke; font-weight: 600 }\n"
    "svg:has(g:hover) g:not(:hover) { opacity: 0.15 }\n"
    "</style>\n";

/* The format is markup, and every argument is escaped. */
G_GNUC_PRINTF(2, 3) static void append(GString *page, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, values);
    va_end(values);
    g_string_append(page, text);
}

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

static void append_box(GString *page, const fixture *frames, const bg_detections *found, guint i,
                       int text_size) {
    const bg_box box = found->boxes[i];
    const int32_t class_id = found->classes[i];
    const char *name = fixture_label(frames, class_id);
    g_autofree char *label =
        *name ? g_utf8_make_valid(name, -1) : g_strdup_printf("class %d", class_id);

    /* The golden angle keeps the hues of neighbouring classes apart. */
    append(page, "<g color=\"hsl(%u 95%% 68%%)\">", (100 + (guint)class_id * 137) % 360);
    append(page, "<title>%s, score %.3f, at %d,%d %dx%d</title>", label, (double)found->scores[i],
           box.x, box.y, box.w, box.h);
    append(page, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", box.x, box.y,
           MAX(box.w, 1), MAX(box.h, 1));

    /* Above the box where there is room, else inside it. */
    const gboolean above = box.y > text_size * 5 / 4;
    append(page, "<text x=\"%d\" y=\"%d\" dx=\"0.2em\" dy=\"%s\">%s %.2f</text></g>\n",
           MAX(box.x, 0), MAX(box.y, 0), above ? "-0.35em" : "1.1em", label,
           (double)found->scores[i]);
}

static gboolean append_frame(GString *page, const fixture *frames, const fixture_frame *frame,
                             const bg_detections *found, const char *pictures, GError **error) {
    const guint width = frame->frame.image_width, height = frame->frame.image_height;
    const int text_size = (int)MAX(MAX(width, height) / 44, 1);
    g_autofree char *name = g_utf8_make_valid(frame->name, -1);
    g_autofree char *picture = find_picture(frame, pictures);

    append(page, "<figure>\n<figcaption><b>%s</b> (%ux%u): %u detection%s%s</figcaption>\n", name,
           width, height, found->count, found->count == 1 ? "" : "s",
           picture ? "" : "; no photograph found");
    append(page, "<svg viewBox=\"0 0 %u %u\" font-size=\"%d\" role=\"img\" aria-label=\"%s\">\n",
           width, height, text_size, name);
    if (!picture)
        g_string_append(page, "<rect class=\"blank\" width=\"100%\" height=\"100%\"/>\n");
    else if (!append_picture(page, picture, error))
        return FALSE;

    /* The best are drawn last, and so on top. */
    g_autofree guint *ranked = detections_ranked(found);
    for (guint rank = found->count; rank-- > 0;)
        append_box(page, frames, found, ranked[rank], text_size);
    g_string_append(page, "</svg>\n</figure>\n");
    return TRUE;
}

char *reading_draw(const fixture *frames, const GPtrArray *found, const char *pictures,
                   GError **error) {
    if (pictures && !g_file_test(pictures, G_FILE_TEST_IS_DIR))
        return FAIL_NULL(error, "%s: there is no such folder of pictures", pictures);

    g_autoptr(GString) page = g_string_new(page_start);
    g_autofree char *reading = reading_describe(frames);
    append(page, "<h1>%s</h1>\n<main>\n", reading);
    for (guint i = 0; i < found->len; i++)
        if (!append_frame(page, frames, frames->frames->pdata[i], found->pdata[i], pictures, error))
            return NULL;

    g_string_append(page, "</main>\n</html>\n");
    return g_string_free(g_steal_pointer(&page), FALSE);
}
