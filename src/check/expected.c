#include "check/expected.h"

#include "base/error.h"
#include "check/extras.h"

#include <math.h>

enum { TIE_ALLOWANCE = 256 };

bg_plan *reference_plan(const fixture *frames, gboolean with_ties, GError **error) {
    const uint32_t top_k = frames->config.top_k + (with_ties ? TIE_ALLOWANCE : 0);
    return fixture_plan(frames, "reference", MIN(top_k, BG_MAX_TOP_K), error);
}

GPtrArray *reference_of_frames(const fixture *frames, gboolean with_ties, GError **error) {
    g_autoptr(bg_plan) plan = reference_plan(frames, with_ties, error);
    return plan ? detections_of_frames(frames, plan) : NULL;
}

static gboolean read_number(const json_t *entry, const char *key, double most, double *number,
                            GError **error) {
    if (!json_to_double(json_object_get(entry, key), number))
        return FAIL(error, "\"%s\" must be a number", key);
    if (fabs(*number) > most)
        return FAIL(error, "\"%s\" is %g, which is out of range", key, *number);
    return TRUE;
}

/* Rounds the far edge, not the length, so that neither edge moves by more than half a pixel. */
static int32_t rounded_length(double start, double length) {
    const double rounded = round(start + length) - round(start);
    return (int32_t)CLAMP(rounded, G_MININT32, G_MAXINT32);
}

static gboolean read_box(const json_t *entry, bg_detections *boxes, GError **error) {
    const double most = -(double)G_MININT32;
    double x, y, w, h, score, class_id;
    if (!read_number(entry, "x", most, &x, error) || !read_number(entry, "y", most, &y, error) ||
        !read_number(entry, "w", most, &w, error) || !read_number(entry, "h", most, &h, error) ||
        !read_number(entry, "score", G_MAXDOUBLE, &score, error) ||
        !read_number(entry, "class_id", G_MAXINT32, &class_id, error))
        return FALSE;
    if (class_id != floor(class_id))
        return FAIL(error, "\"class_id\" is %g, which is not a whole number", class_id);

    if (!extras_from_json(boxes, boxes->count, entry, error))
        return FALSE;

    const uint32_t i = boxes->count++;
    boxes->boxes[i] = (bg_box){rounded_length(0, x), rounded_length(0, y), rounded_length(x, w),
                               rounded_length(y, h)};
    boxes->scores[i] = (float)CLAMP(score, -G_MAXFLOAT, G_MAXFLOAT);
    boxes->classes[i] = (int32_t)class_id;
    return TRUE;
}

static bg_detections *read_frame(const json_t *entry, const bg_extras *extras, GError **error) {
    const json_t *list = json_object_get(entry, "detections");
    if (!entry)
        return FAIL_NULL(error, "it is not listed; add it, or record the output again");
    if (!json_is_array(list))
        return FAIL_NULL(error, "no \"detections\" are listed");

    g_autoptr(bg_detections) boxes =
        detections_with_extras((uint32_t)json_array_size(list), extras);
    while (boxes->count < boxes->capacity)
        if (!read_box(json_array_get(list, boxes->count), boxes, error)) {
            g_prefix_error(error, "detection %u: ", boxes->count);
            return NULL;
        }
    return g_steal_pointer(&boxes);
}

GPtrArray *expected_read(const fixture *frames, GError **error) {
    g_autoptr(GPtrArray) all = detections_list_new();
    const char *path = options_text(&frames->settings, OPT_EXPECTED);
    if (!path)
        return g_steal_pointer(&all);
    g_autoptr(json_t) document = json_file_read(path, error);
    if (!document)
        return NULL;

    const json_t *entries = json_object_get(document, "frames");
    g_autoptr(json_t) by_name = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry)
        json_object_set(by_name, json_text_at(entry, "name"), entry);

    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < frames->frames->len; i++) {
        const fixture_frame *frame = frames->frames->pdata[i];
        g_autofree char *name = g_utf8_make_valid(frame->name, -1);
        /* Files in different folders may share a name, so the entry at the same place wins. */
        entry = json_array_get(entries, i);
        if (!g_str_equal(json_text_at(entry, "name"), name))
            entry = json_object_get(by_name, name);

        bg_detections *boxes = read_frame(entry, &bg_plan_describe(frames->plan)->extras, error);
        if (!boxes) {
            g_prefix_error(error, "%s: frame '%s': ", path, name);
            return NULL;
        }
        g_ptr_array_add(all, boxes);
        g_hash_table_add(used, entry);
    }

    /* A frame that has left the fixture may have been the one that mattered. */
    json_array_foreach (entries, index, entry)
        if (!g_hash_table_contains(used, entry))
            return FAIL_NULL(error,
                             "%s: it lists frame '%s', which the fixture lacks; restore the frame, "
                             "or take it out of this file",
                             path, json_text_at(entry, "name"));
    return g_steal_pointer(&all);
}

/* With as few digits as give the same float back, so that a tolerance of 0 holds. */
static void append_score(GString *text, float score) {
    static const char *const formats[] = {"%.6g", "%.7g", "%.8g", "%.9g"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if ((float)g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, formats[i], score),
                                  NULL) == score)
            break;
    g_string_append(text, digits);
}

/* Nine digits give any float back. */
static void append_extras(GString *text, const bg_detections *boxes, guint i) {
    g_autoptr(json_t) extras = json_object();
    extras_to_json(boxes, i, extras);
    g_autofree char *members = json_format(extras, JSON_EMBED | JSON_REAL_PRECISION(9));
    if (json_object_size(extras) > 0)
        g_string_append_printf(text, ", %s", members);
}

static void append_frame(GString *text, const fixture_frame *frame, const bg_detections *boxes) {
    g_autoptr(json_t) name = json_text(frame->name);
    g_autofree char *quoted = json_format(name, JSON_ENCODE_ANY);
    g_string_append_printf(text,
                           "  {\"name\": %s, \"width\": %u, \"height\": %u, \"detections\": [",
                           quoted, frame->frame.image_width, frame->frame.image_height);

    g_autofree guint *ranked = detections_ranked(boxes);
    for (guint rank = 0; rank < boxes->count; rank++) {
        const guint i = ranked[rank];
        const bg_box box = boxes->boxes[i];
        g_string_append_printf(text, "%s\n    {\"class_id\": %d, \"score\": ", rank ? "," : "",
                               boxes->classes[i]);
        append_score(text, boxes->scores[i]);
        g_string_append_printf(text, ", \"x\": %d, \"y\": %d, \"w\": %d, \"h\": %d", box.x, box.y,
                               box.w, box.h);
        append_extras(text, boxes, i);
        g_string_append_c(text, '}');
    }
    g_string_append(text, boxes->count ? "\n  ]}" : "]}");
}

char *expected_format(const fixture *frames, const GPtrArray *found, GError **error) {
    g_autoptr(GString) text = g_string_new("{\"frames\": [\n");
    for (guint i = 0; i < found->len; i++) {
        append_frame(text, frames->frames->pdata[i], found->pdata[i]);
        g_string_append(text, i + 1 < found->len ? ",\n" : "\n]}\n");
        if (text->len > JSON_MAX_BYTES)
            return FAIL_NULL(error, "the boxes are past the limit of 16 MiB a JSON file; use fewer "
                                    "frames or a lower --top-k");
    }
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static json_t *detection_to_json(const bg_detections *self, guint i, const bg_frame *frame) {
    const bg_box box = self->boxes[i];
    const bg_corners corners = self->corners[i];
    const float width = (float)frame->image_width, height = (float)frame->image_height;
    /* JSON has no infinity, which a tensor of ready scores may hold. */
    json_t *detection = json_pack(
        "{s:i, s:i, s:i, s:i, s:f, s:i, s:[f,f,f,f]}", "x", box.x, "y", box.y, "w", box.w, "h",
        box.h, "score", (double)fminf(self->scores[i], G_MAXFLOAT), "class_id", self->classes[i],
        "box", (double)(corners.xmin * width), (double)(corners.ymin * height),
        (double)(corners.xmax * width), (double)(corners.ymax * height));
    extras_to_json(self, i, detection);
    return detection;
}

json_t *detections_to_json(const bg_detections *self, const fixture_frame *frame) {
    json_t *list = json_array();
    for (guint i = 0; i < self->count; i++)
        json_array_append_new(list, detection_to_json(self, i, &frame->frame));
    return json_pack("{s:o, s:i, s:i, s:o}", "name", json_text(frame->name), "width",
                     frame->frame.image_width, "height", frame->frame.image_height, "detections",
                     list);
}
