#include "check/coco.h"

#include "base/error.h"
#include "check/masks.h"
#include "fixture/labels.h"

#include <math.h>

enum { COCO_PERSON = 1, COCO_KEYPOINTS = 17 };

struct coco_writer {
    FILE *to;
    GArray *categories; /* gint, by class; empty if the classes are not COCO's */
    GHashTable *ids;    /* of the frames so far, each with its name */
    GString *line;
    gboolean is_empty;
};

coco_writer *coco_new(const fixture *frames, FILE *to) {
    const bg_plan_info *info = bg_plan_describe(frames->plan);
    /* Without a recipe, only --classes tells how many there are. */
    GArray *categories = info->level_count > 0
                             ? labels_coco_ids(info->classes, info->config->background)
                             : labels_coco_ids(frames->config.classes, BG_NO_BACKGROUND);
    if (info->classes == 1 && info->extras.keypoints == COCO_KEYPOINTS)
        g_array_append_vals(categories, &(gint){COCO_PERSON}, 1);

    coco_writer *self = g_new(coco_writer, 1);
    *self = (coco_writer){to, categories,
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_string_new(""), TRUE};
    fputc('[', to);
    return self;
}

void coco_free(coco_writer *self) {
    g_array_unref(self->categories);
    g_hash_table_unref(self->ids);
    g_string_free(self->line, TRUE);
    g_free(self);
}

/* As JSON: the number that ends the name, or else the name. */
static char *image_id_of(const char *name) {
    const char *digits = name + strlen(name);
    while (digits > name && g_ascii_isdigit(digits[-1]))
        digits--;
    while (digits[0] == '0' && digits[1])
        digits++;
    if (*digits)
        return g_strdup(digits);

    g_autoptr(json_t) text = json_text(name);
    return json_format(text, JSON_ENCODE_ANY);
}

/* Seven digits are all that a float has. JSON has no infinity, and no NaN. */
static void append_numbers(GString *line, const double *numbers, guint count) {
    for (guint i = 0; i < count; i++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        const double finite = fmin(fmax(numbers[i], -G_MAXFLOAT), G_MAXFLOAT);
        g_string_append(line, i ? "," : "");
        g_string_append(line, g_ascii_formatd(digits, sizeof digits, "%.7g", finite));
    }
}

static void append_keypoints(GString *line, const bg_keypoint *points, guint count) {
    g_string_append(line, ",\"keypoints\":[");
    for (guint p = 0; p < count; p++) {
        g_string_append(line, p ? "," : "");
        append_numbers(line, (double[]){points[p].x, points[p].y, points[p].visibility}, 3);
    }
    g_string_append_c(line, ']');
}

static void append_detection(coco_writer *self, const fixture_frame *frame,
                             const bg_detections *found, guint i) {
    GString *line = self->line;
    const guint class_id = (guint)found->classes[i];
    g_string_append_printf(line, ",\"category_id\":%d,\"bbox\":[",
                           class_id < self->categories->len
                               ? g_array_index(self->categories, gint, class_id)
                               : found->classes[i]);

    const bg_corners at = found->corners[i];
    const float width = (float)frame->frame.image_width, height = (float)frame->frame.image_height;
    const double x = at.xmin * width, y = at.ymin * height;
    append_numbers(line, (double[]){x, y, at.xmax * width - x, at.ymax * height - y}, 4);
    g_string_append(line, "],\"score\":");
    append_numbers(line, (double[]){found->scores[i]}, 1);

    if (found->keypoints)
        append_keypoints(line, detections_points(found, i), detections_extras(found)->keypoints);
    if (found->masks) {
        g_autoptr(json_t) mask = mask_to_json(detections_source_masks(found), i);
        g_autofree char *text = json_format(mask, JSON_COMPACT);
        g_string_append_printf(line, ",\"segmentation\":%s", text);
    }
}

gboolean coco_add(coco_writer *self, const fixture_frame *frame, const bg_detections *found,
                  GError **error) {
    g_autofree char *id = image_id_of(frame->name);
    const char *earlier = g_hash_table_lookup(self->ids, id);
    if (earlier)
        return FAIL(error,
                    "frames '%s' and '%s' would both have the image_id %s; end each frame's name "
                    "with its image's id",
                    earlier, frame->name, id);
    g_hash_table_insert(self->ids, g_strdup(id), g_strdup(frame->name));

    for (guint i = 0; i < found->count; i++) {
        g_string_printf(self->line, "%s\n{\"image_id\":%s", self->is_empty ? "" : ",", id);
        append_detection(self, frame, found, i);
        fprintf(self->to, "%s}", self->line->str);
        self->is_empty = FALSE;
    }
    return TRUE;
}

void coco_finish(coco_writer *self) {
    fputs("\n]\n", self->to);
}
