#include "check/python/provider.h"

#include "base/error.h"
#include "check/python/interpreter.h"
#include "kernels/fail.h"

#include <math.h>

static const char host_source[] = {
#include "host.py.inc"
};

static const python_api *py;
static py_object *host;

/* One box, as host.py stores it. */
typedef struct {
    double x1, y1, x2, y2, score, class_id;
} result_row;

/* Frames arrive at two addresses in turn, so their NumPy views are made only once. */
enum { KEPT_VIEWS = 2 };

typedef struct {
    const bg_config *config;
    py_object *call; /* a State of host.py */
    result_row *rows;
    guint8 *extra_values;
    gsize extra_size; /* of one box's */

    struct {
        const void *address;
        py_object *arrays;
    } views[KEPT_VIEWS];
    guint views_made;
} python_state;

/* Python would make a thread's state anew for each call, so the first one is never given back. */
static int lock(void) {
    static _Thread_local gboolean has_state;
    if (!has_state) {
        py->PyGILState_Ensure();
        py->PyEval_SaveThread();
        has_state = TRUE;
    }
    return py->PyGILState_Ensure();
}

/* host.py answers a failure with its text, and raises only for a fault of its own. */
static gboolean is_failure(py_object *answer, bg_error *error) {
    if (!answer) {
        py->PyErr_Print();
        bg_explain(error, "boxgate could not call it");
        return TRUE;
    }

    py_object *text = py->PyUnicode_AsUTF8String(answer);
    py->PyErr_Clear();
    if (text)
        bg_explain(error, "%s", py->PyBytes_AsString(text));
    py->Py_DecRef(text);
    return text != NULL;
}

static py_object *writable(void *data, gsize size) {
    return py->PyMemoryView_FromMemory(data, (ssize_t)size, PY_BUFFER_WRITE);
}

static void destroy(void *state) {
    python_state *self = state;
    const int held = lock();
    py->Py_DecRef(self->call);
    for (guint i = 0; i < KEPT_VIEWS; i++)
        py->Py_DecRef(self->views[i].arrays);
    py->PyGILState_Release(held);

    g_free(self->rows);
    g_free(self->extra_values);
    g_free(self);
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    /* The shape of a box's mask, or of its keypoints. */
    const gboolean has_masks = config->extra == BG_MASKS;
    const guint points =
        config->extra == BG_KEYPOINTS ? config->extra_values / config->point_values : 0;
    const guint height = has_masks ? config->prototype.height : points;
    const guint width = has_masks ? config->prototype.width : 3;

    python_state *self = g_new0(python_state, 1);
    self->config = config;
    self->extra_size = config->extra == BG_ROTATED ? sizeof(bg_rotated_box)
                       : has_masks                 ? (gsize)height * width
                                                   : points * sizeof(bg_keypoint);
    self->rows = g_new0(result_row, config->top_k);
    self->extra_values = g_malloc0(config->top_k * self->extra_size + 1);

    const int held = lock();
    self->call = py->PyObject_CallMethod(
        host, "State", "NiNII", writable(self->rows, config->top_k * sizeof *self->rows),
        config->extra, writable(self->extra_values, config->top_k * self->extra_size), height,
        width);
    const gboolean failed = is_failure(self->call, error);
    py->PyGILState_Release(held);

    if (failed)
        g_clear_pointer(&self, destroy);
    *state = self;
    return failed ? BG_ERROR_SYSTEM : BG_OK;
}

static py_object *views_of(const bg_array *arrays, guint count) {
    py_object *views = py->PyObject_CallMethod(host, "Arrays", NULL);
    for (const bg_array *at = arrays; views && at < arrays + count; at++) {
        py_object *none = py->PyObject_CallMethod(
            host, "add_array", "OyiNN", views, at->name, at->dtype,
            py->PyBytes_FromStringAndSize(at->shape, (ssize_t)(at->axes * sizeof *at->shape)),
            py->PyMemoryView_FromMemory(at->data, (ssize_t)at->size, PY_BUFFER_READ));
        if (!none)
            g_clear_pointer(&views, py->Py_DecRef);
        py->Py_DecRef(none);
    }
    return views;
}

/* Every frame is one block with the same layout, so one address tells all. */
static py_object *arrays_of(python_state *self, const bg_frame *frame) {
    for (guint i = 0; i < KEPT_VIEWS; i++)
        if (self->views[i].address == frame->arrays[0].data)
            return self->views[i].arrays;

    const guint oldest = self->views_made++ % KEPT_VIEWS;
    py->Py_DecRef(self->views[oldest].arrays);
    self->views[oldest].address = frame->arrays[0].data;
    return self->views[oldest].arrays = views_of(frame->arrays, self->config->array_count);
}

/* The count of boxes, or -1. */
static long call_decode(python_state *self, const bg_frame *frame, bg_error *error) {
    const int held = lock();
    py_object *answer = py->PyObject_CallFunction(self->call, "OII", arrays_of(self, frame),
                                                  frame->image_width, frame->image_height);
    const long count = answer ? py->PyLong_AsLong(answer) : -1;
    if (count < 0 && answer)
        py->PyErr_Clear();
    if (count < 0)
        is_failure(answer, error);

    py->Py_DecRef(answer);
    py->PyGILState_Release(held);
    return count;
}

static gboolean is_valid(result_row row) {
    const double most = 1 << 29;
    return fabs(row.x1) < most && fabs(row.y1) < most && fabs(row.x2) < most &&
           fabs(row.y2) < most && isfinite(row.score) && fabs(row.class_id) < most &&
           row.class_id == floor(row.class_id);
}

static int32_t pixel_of(double place) {
    return (int32_t)floor(place + 0.5);
}

static void store_box(result_row row, const bg_frame *frame, uint32_t i, bg_detections *out) {
    const int32_t x = pixel_of(row.x1), y = pixel_of(row.y1);
    out->boxes[i] = (bg_box){x, y, pixel_of(row.x2) - x, pixel_of(row.y2) - y};
    out->scores[i] = (float)row.score;
    out->classes[i] = (int32_t)row.class_id;

    const double width = frame->image_width, height = frame->image_height;
    if (out->corners)
        out->corners[i] = (bg_corners){(float)(row.y1 / height), (float)(row.x1 / width),
                                       (float)(row.y2 / height), (float)(row.x2 / width)};
}

static void store_extras(const python_state *self, bg_detections *out) {
    void *to = out->masks     ? out->masks->pixels
               : out->rotated ? (void *)out->rotated
                              : out->keypoints;
    if (!to)
        return;

    memcpy(to, self->extra_values, out->count * self->extra_size);
    for (uint32_t i = 0; out->masks && i < out->count; i++)
        out->masks->windows[i] =
            (bg_mask_window){0, 0, out->masks->width, out->masks->height, i * self->extra_size};
    if (out->masks)
        out->masks->size = out->count * self->extra_size;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    python_state *self = state;
    const long count = call_decode(self, frame, error);
    if (count < 0)
        return BG_ERROR_ARGUMENT;

    for (uint32_t i = 0; i < count; i++) {
        const result_row row = self->rows[i];
        if (!is_valid(row))
            return BG_FAIL(error, BG_ERROR_ARGUMENT,
                           "decode() returned a wrong value: box %u is (%g, %g, %g, %g) with score "
                           "%g and class %g; all must be finite, and the class a whole number",
                           i, row.x1, row.y1, row.x2, row.y2, row.score, row.class_id);
        store_box(row, frame, i, out);
    }

    out->count = (uint32_t)count;
    store_extras(self, out);
    return BG_OK;
}

static gboolean import(const char *path, bg_error *error) {
    py_object *code = py->Py_CompileString(host_source, "<boxgate>", PY_FILE_INPUT);
    host = code ? py->PyImport_ExecCodeModule("_boxgate_host", code) : NULL;
    py_object *answer =
        host ? py->PyObject_CallMethod(host, "load", "yy", path, interpreter_search_path()) : NULL;

    const gboolean failed = is_failure(answer, error);
    py->Py_DecRef(answer);
    py->Py_DecRef(code);
    return !failed;
}

const bg_provider *python_provider_load(const char *path, GError **error) {
    static bg_provider provider = {BG_PROVIDER_VERSION, NULL, create, decode, destroy};
    if (provider.name)
        return &provider;

    py = interpreter_start(error);
    if (!py)
        return NULL;

    bg_error refusal;
    const int held = lock();
    const gboolean imported = import(path, &refusal);
    py->PyGILState_Release(held);
    if (!imported)
        return FAIL_NULL(error, "%s: %s", path, refusal.message);

    const char *version = py->Py_GetVersion();
    provider.name = g_strdup_printf("Python %.*s", (int)strcspn(version, " "), version);
    return &provider;
}
