#include "python/plan.h"

#include <stdlib.h>
#include <string.h>

/* A check takes milliseconds, and some models never give it any evidence. So after this many, each
 * waits for twice as many frames as the last. */
enum { CHECKS_IN_A_ROW = 8 };

static void scratch_free(scratch *memory) {
    free(memory->workspace.data);
    free(memory->found.corners);
    free(memory->found.scores);
    free(memory->found.classes);
    free(memory->found.anchors);
    free(memory->found.keypoints);
    free(memory->found.rotated);
    free(memory->windows);
    free(memory);
}

/* No memory for a count of 0. Sets `*failed` if there was not enough. */
static void *allocate(size_t count, size_t size, bool *failed) {
    void *memory = count ? calloc(count, size) : NULL;
    *failed |= count && !memory;
    return memory;
}

static scratch *scratch_new(const bg_plan_info *info) {
    scratch *memory = calloc(1, sizeof *memory);
    if (!memory)
        return NULL;

    const size_t top_k = info->top_k;
    const bg_extra_kind kind = info->extras.kind;
    bool failed = false;
    memory->workspace =
        (bg_workspace){allocate(info->workspace_size, 1, &failed), info->workspace_size};
    memory->found = (bg_detections){
        .capacity = info->top_k,
        .corners = allocate(top_k, sizeof(bg_corners), &failed),
        .scores = allocate(top_k, sizeof(float), &failed),
        .classes = allocate(top_k, sizeof(int32_t), &failed),
        .anchors = allocate(top_k, sizeof(uint32_t), &failed),
        .keypoints = allocate(top_k * info->extras.keypoints, sizeof(bg_keypoint), &failed),
        .rotated = allocate(kind == BG_ROTATED ? top_k : 0, sizeof(bg_rotated_box), &failed),
    };
    memory->windows = allocate(kind == BG_MASKS ? top_k : 0, sizeof(bg_mask_window), &failed);

    if (!failed)
        return memory;
    scratch_free(memory);
    return NULL;
}

scratch *plan_take_scratch(shared_plan *self) {
    scratch *memory = self->spare;
    if (!memory)
        return scratch_new(self->info);
    self->spare = memory->next;
    return memory;
}

void plan_return_scratch(shared_plan *self, scratch *memory) {
    memory->next = self->spare;
    self->spare = memory;
}

/* The first frame is checked, and then those that have objects in them. */
static bool is_check_due(shared_plan *self, const scratch *memory) {
    if (!self->check || self->is_checking || (self->checks > 0 && memory->found.count == 0))
        return false;
    if (self->frames_to_skip == 0)
        return true;
    self->frames_to_skip--;
    return false;
}

bg_status plan_check(shared_plan *self, const bg_frame *frame, const scratch *memory,
                     bg_error *error) {
    bg_evidence evidence = {0};
    if (!*self->reading)
        bg_reading_describe(self->plan, frame, &evidence, self->reading, sizeof self->reading);
    if (!is_check_due(self, memory))
        return BG_OK;

    self->is_checking = true;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = bg_check_add(self->check, frame, memory->workspace, error);
    if (status == BG_OK)
        status = bg_check_judge(self->check, &evidence, error);
    PyEval_RestoreThread(thread);
    self->is_checking = false;
    if (status != BG_OK)
        return status;

    bg_reading_describe(self->plan, frame, &evidence, self->reading, sizeof self->reading);
    if (++self->checks > CHECKS_IN_A_ROW)
        self->frames_to_skip = (uint64_t)1 << (self->checks - CHECKS_IN_A_ROW);
    if (evidence.shown) {
        bg_check_destroy(self->check);
        self->check = NULL;
    }
    return BG_OK;
}

static void plan_free(PyObject *capsule) {
    shared_plan *self = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    while (self->spare)
        scratch_free(plan_take_scratch(self));
    bg_check_destroy(self->check);
    bg_plan_destroy(self->plan);
    free(self);
}

static bool create(shared_plan *self, const settings *given, const outputs *sample) {
    bg_config config = given->config;
    config.arrays = sample->arrays;
    config.array_count = sample->count;

    bg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    bg_status status = bg_plan_create(&config, &self->plan, &error);
    if (status == BG_OK && !config.as_given)
        status = bg_check_create(self->plan, &self->check, &error);
    PyEval_RestoreThread(thread);
    if (status != BG_OK) {
        raise_refusal(status, &error);
        return false;
    }

    self->info = bg_plan_describe(self->plan);
    self->image_width = given->image_width;
    self->image_height = given->image_height;
    self->mask_grid = given->mask_grid;
    return true;
}

PyObject *native_plan(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *settings_capsule, *names, *values;
    if (!PyArg_ParseTuple(arguments, "OOO!", &settings_capsule, &names, &PyTuple_Type, &values))
        return NULL;
    const settings *given = PyCapsule_GetPointer(settings_capsule, SETTINGS_CAPSULE);
    outputs sample;
    if (!given || !outputs_borrow(&sample, names, values))
        return NULL;

    shared_plan *self = calloc(1, sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, PLAN_CAPSULE, plan_free) : NULL;
    if (!capsule) {
        free(self);
        PyErr_NoMemory();
    } else if (!create(self, given, &sample)) {
        Py_CLEAR(capsule);
    }

    outputs_release(&sample);
    return capsule;
}

PyObject *native_is_settled(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const shared_plan *self = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    return self ? PyBool_FromLong(!self->check) : NULL;
}

PyObject *native_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const shared_plan *self = PyCapsule_GetPointer(capsule, PLAN_CAPSULE);
    return self ? PyUnicode_FromFormat("%s", self->reading) : NULL;
}
