#include "tests/kernels/rig.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

extern const bg_kernel emulated_avx512 __attribute__((weak));

guarded guarded_new(size_t size, bool at_end, int filler) {
    size_t page = (size_t)getpagesize(), inner = bg_round_up(size, page);
    guarded memory = {.size = size, .mapped = inner + 2 * page};
    memory.mapping = mmap(NULL, memory.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(memory.mapping + page, inner, PROT_READ | PROT_WRITE), 0);
    memory.data = memory.mapping + page + (at_end ? inner - size : 0);
    memset(memory.data, filler, size);
    return memory;
}

void guarded_free(guarded memory) {
    munmap(memory.mapping, memory.mapped);
}

void rig_use_recipe(rig *self, const char *name, uint32_t classes, bg_dtype dtype,
                    bg_storage storage) {
    const bg_recipe *recipe = bg_recipe_at(0);
    for (size_t i = 1; strcmp(recipe->name, name) != 0; i++)
        recipe = bg_recipe_at(i);
    *self = (rig){.config = bg_config_default(), .image_width = 640, .image_height = 480};
    self->config.recipe = name;
    self->config.level_count = recipe->level_count;
    for (uint32_t l = 0; l < recipe->level_count; l++) {
        bg_level *level = &self->config.levels[l];
        level->loc = (bg_tensor){.height = recipe->grids[l],
                                 .width = recipe->grids[l],
                                 .channels = 4 * recipe->anchors_per_cell[l],
                                 .dtype = dtype,
                                 .storage = storage,
                                 .scale = 0.125f,
                                 .zero_point = dtype == BG_UINT8 ? 128 : 0};
        level->conf = level->loc;
        level->conf.channels = classes * recipe->anchors_per_cell[l];
    }
}

static uint8_t *dense_array(const bg_tensor *t) {
    return calloc((size_t)t->height * t->width * t->channels, bg_dtype_size(t->dtype));
}

void rig_allocate(rig *self) {
    for (uint32_t l = 0; l < self->config.level_count; l++) {
        self->loc[l] = dense_array(&self->config.levels[l].loc);
        self->conf[l] = dense_array(&self->config.levels[l].conf);
    }
    self->boxes = calloc(BG_MAX_TOP_K, sizeof *self->boxes);
    self->corners = calloc(BG_MAX_TOP_K, sizeof *self->corners);
    self->scores = calloc(BG_MAX_TOP_K, sizeof *self->scores);
    self->classes = calloc(BG_MAX_TOP_K, sizeof *self->classes);
}

void rig_free(rig *self) {
    for (uint32_t l = 0; l < self->config.level_count; l++) {
        free(self->loc[l]);
        free(self->conf[l]);
    }
    free(self->boxes);
    free(self->corners);
    free(self->scores);
    free(self->classes);
}

void rig_put(const bg_tensor *tensor, uint8_t *dense, size_t index, float value) {
    size_t size = bg_dtype_size(tensor->dtype);
    uint32_t bits = bg_bits(value) >> (size == 2 ? 16 : 0);
    if (size == 1) {
        float lowest = tensor->dtype == BG_INT8 ? -128 : 0;
        float steps = roundf(value / tensor->scale) + (float)tensor->zero_point;
        bits = (uint32_t)(int32_t)fminf(fmaxf(steps, lowest), lowest + 255);
    }
    memcpy(dense + index * size, &bits, size);
}

static guarded packed(const rig *self, const bg_tensor *tensor, const uint8_t *dense) {
    guarded memory = guarded_new(bg_tensor_size(tensor), self->at_end, self->padding);
    assert_int_equal(bg_tensor_pack(tensor, dense, memory.data, NULL), BG_OK);
    return memory;
}

static void decode_on(rig *self, const bg_kernel *kernel, const bg_frame *frame,
                      const char *context) {
    bg_plan *plan = NULL;
    bg_error error;
    if (bg_plan_create_on(kernel, &self->config, &plan, &error) != BG_OK)
        fail_msg("%s: %s", context, error.message);
    void *const wanted[] = {self->boxes, self->corners, self->scores, self->classes};
    const size_t sizes[] = {sizeof(bg_box), sizeof(bg_corners), sizeof(float), sizeof(int32_t)};
    guarded arrays[4],
        scratch = guarded_new(bg_plan_describe(plan)->workspace_size, self->at_end, self->padding);
    for (int i = 0; i < 4; i++)
        arrays[i] = guarded_new(self->config.top_k * sizes[i], self->at_end, 0x55);
    bg_detections out = {.capacity = self->config.top_k,
                         .boxes = (void *)arrays[0].data,
                         .corners = (void *)arrays[1].data,
                         .scores = (void *)arrays[2].data,
                         .classes = (void *)arrays[3].data};
    assert_int_equal(bg_decode(plan, frame, (bg_workspace){scratch.data, scratch.size}, &out, NULL),
                     BG_OK);
    if (kernel == &bg_kernel_reference) {
        self->count = out.count;
        self->candidates = out.candidates;
    }
    if (out.count != self->count || out.candidates != self->candidates)
        fail_msg("%s: %s has %u boxes of %u candidates, the reference %u of %u", context,
                 kernel->name, out.count, out.candidates, self->count, self->candidates);
    for (int i = 0; i < 4; i++) {
        if (kernel == &bg_kernel_reference)
            memcpy(wanted[i], arrays[i].data, out.count * sizes[i]);
        if (memcmp(wanted[i], arrays[i].data, out.count * sizes[i]) != 0)
            fail_msg("%s: %s differs from the reference in array %d", context, kernel->name, i);
        guarded_free(arrays[i]);
    }
    guarded_free(scratch);
    bg_plan_destroy(plan);
}

void rig_decode(rig *self, const char *context) {
    const uint32_t levels = self->config.level_count;
    guarded loc[BG_MAX_LEVELS], conf[BG_MAX_LEVELS];
    bg_heads heads[BG_MAX_LEVELS];
    for (uint32_t l = 0; l < levels; l++) {
        loc[l] = packed(self, &self->config.levels[l].loc, self->loc[l]);
        conf[l] = packed(self, &self->config.levels[l].conf, self->conf[l]);
        heads[l] = (bg_heads){loc[l].data, conf[l].data, loc[l].size, conf[l].size};
    }
    bg_frame frame = {heads, self->image_width, self->image_height};
    for (size_t i = 0; bg_kernel_at(i); i++) {
        const bg_kernel *kernel = NULL;
        assert_int_equal(bg_kernel_select(bg_kernel_at(i), &kernel, NULL), BG_OK);
        decode_on(self, kernel, &frame, context);
    }
    if (&emulated_avx512)
        decode_on(self, &emulated_avx512, &frame, context);
    for (uint32_t l = 0; l < levels; l++) {
        guarded_free(loc[l]);
        guarded_free(conf[l]);
    }
}
