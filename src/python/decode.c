/* One call: from a frame's outputs to the bytes of its result. */
#include "python/plan.h"

#include <string.h>

static bool read_image_size(const shared_plan *self, PyObject *size, bg_frame *frame) {
    frame->image_width = self->image_width;
    frame->image_height = self->image_height;
    if (size == Py_None)
        return true;

    int width, height;
    if (!PyArg_Parse(size, "(ii)", &width, &height) || width < 1 || height < 1 ||
        width > BG_MAX_IMAGE_SIDE || height > BG_MAX_IMAGE_SIDE) {
        PyErr_Clear();
        return RAISE(PyExc_ValueError,
                     "image_size is (width, height), in whole pixels from 1 to %d, and "
                     "not %R",
                     BG_MAX_IMAGE_SIDE, size);
    }

    frame->image_width = (uint32_t)width;
    frame->image_height = (uint32_t)height;
    return true;
}

static bool read_index(const shared_plan *self, PyObject *given, bg_frame *frame) {
    const uint32_t batch = self->info->batch;
    const Py_ssize_t index = given == Py_None ? 0 : PyNumber_AsSsize_t(given, NULL);
    if (index == -1 && PyErr_Occurred())
        return false;
    if (given == Py_None && batch > 1)
        return RAISE(PyExc_ValueError,
                     "the outputs are a batch of %u frames; choose one with index=", batch);
    if (index < 0 || index >= batch)
        return RAISE(PyExc_IndexError, "index is %zd, in a batch of %u", index, batch);

    frame->batch_index = (uint32_t)index;
    return true;
}

static PyObject *copy_of(const void *items, size_t count, size_t size) {
    return items ? PyByteArray_FromStringAndSize(items, (Py_ssize_t)(count * size))
                 : Py_NewRef(Py_None);
}

static PyObject *boxes_of(const bg_detections *found, const bg_frame *frame) {
    PyObject *bytes =
        PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(found->count * sizeof(float[4])));
    const float width = (float)frame->image_width, height = (float)frame->image_height;
    for (uint32_t i = 0; bytes && i < found->count; i++) {
        const bg_corners at = found->corners[i];
        const float box[] = {at.xmin * width, at.ymin * height, at.xmax * width, at.ymax * height};
        memcpy(PyByteArray_AsString(bytes) + i * sizeof box, box, sizeof box);
    }
    return bytes;
}

/* (windows, pixels, width, height). The first pass only tells how many bytes they need. */
static PyObject *masks_of(const shared_plan *self, const bg_frame *frame, const scratch *memory) {
    if (!memory->windows)
        return Py_NewRef(Py_None);

    bg_masks masks = {.grid = self->mask_grid, .windows = memory->windows};
    bg_detections found = memory->found;
    found.masks = &masks;
    bg_error error;
    bg_status status = bg_decode_masks(self->plan, frame, memory->workspace, &found, &error);
    PyObject *pixels = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)masks.size);
    if (!pixels)
        return NULL;

    if (status == BG_ERROR_BUFFER) {
        masks.pixels = (uint8_t *)PyByteArray_AsString(pixels);
        masks.capacity = masks.size;
        PyThreadState *thread = PyEval_SaveThread();
        status = bg_decode_masks(self->plan, frame, memory->workspace, &found, &error);
        PyEval_RestoreThread(thread);
    }
    if (status != BG_OK) {
        Py_DECREF(pixels);
        return raise_refusal(status, &error);
    }
    return Py_BuildValue("NNII", copy_of(masks.windows, found.count, sizeof *masks.windows), pixels,
                         masks.width, masks.height);
}

/* The arguments of Detections(). */
static PyObject *result_of(const shared_plan *self, const bg_frame *frame, const scratch *memory) {
    PyObject *masks = masks_of(self, frame, memory);
    if (!masks)
        return NULL;

    const bg_detections *found = &memory->found;
    const uint32_t count = found->count, points = self->info->extras.keypoints;
    return Py_BuildValue("INNNNINNN", count, boxes_of(found, frame),
                         copy_of(found->scores, count, sizeof *found->scores),
                         copy_of(found->classes, count, sizeof *found->classes),
                         copy_of(found->anchors, count, sizeof *found->anchors), points,
                         copy_of(found->keypoints, count, points * sizeof *found->keypoints),
                         copy_of(found->rotated, count, sizeof *found->rotated), masks);
}

static PyObject *decode_frame(shared_plan *self, bg_frame *frame, scratch *memory) {
    bg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = bg_frame_read_geometry(self->plan, frame, &error);
    if (status == BG_OK)
        status = bg_decode(self->plan, frame, memory->workspace, &memory->found, &error);
    PyEval_RestoreThread(thread);
    if (status != BG_OK)
        return raise_refusal(status, &error);

    PyObject *result = result_of(self, frame, memory);
    status = result ? plan_check(self, frame, memory, &error) : BG_OK;
    if (status == BG_OK)
        return result;
    Py_DECREF(result);
    return raise_refusal(status, &error);
}

static PyObject *decode_outputs(shared_plan *self, const outputs *given, PyObject *size,
                                PyObject *index) {
    if (!bg_plan_fits(self->plan, given->arrays, given->count))
        return Py_NewRef(Py_None);

    bg_frame frame = {.arrays = given->arrays};
    if (!read_image_size(self, size, &frame) || !read_index(self, index, &frame))
        return NULL;
    scratch *memory = plan_take_scratch(self);
    if (!memory)
        return PyErr_NoMemory();

    PyObject *result = decode_frame(self, &frame, memory);
    plan_return_scratch(self, memory);
    return result;
}

PyObject *native_decode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsule, *names, *values, *size, *index;
    if (!PyArg_ParseTuple(arguments, "OOO!OO", &capsule, &names, &PyTuple_Type, &values, &size,
                          &index))
        return NULL;
    shared_plan *self = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    outputs given;
    if (!self || !outputs_borrow(&given, names, values))
        return NULL;

    PyObject *result = decode_outputs(self, &given, size, index);
    outputs_release(&given);
    return result;
}
