#include "tests/kernels/rig.h"

#include "kernels/model/recipes.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

extern const bg_kernel emulated_avx512 __attribute__((weak));

guarded guarded_new(size_t size, bool at_end, int filler) {
    size_t page = (size_t)getpagesize(), inner = bg_round_up(BG_MAX(size, 1), page);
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

bg_tensor *rig_tensor(rig *self, uint32_t level, bg_head head) {
    return bg_config_place(&self->config, level, head);
}

void rig_use_model(rig *self, const bg_recipe *recipe, uint32_t side, uint32_t classes,
                   bg_dtype dtype, bg_storage storage) {
    *self = (rig){.config = bg_config_default(), .image_width = 640, .image_height = 480};
    self->config.recipe = recipe->name;
    self->config.level_count = recipe->is_export ? 1 : recipe->level_count;

    uint32_t anchors = 0;
    for (uint32_t l = 0; l < recipe->level_count; l++) {
        const uint32_t stride = 8u << l;
        const bool fixed = recipe->fixed_grids || bg_row_of(recipe)->has_queries;
        const uint32_t grid = fixed ? recipe->grids[l] : (side + stride - 1) / stride;
        const uint32_t per_cell = recipe->anchors_per_cell[l];
        anchors += grid * grid * per_cell;

        for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
            const uint32_t depth = bg_head_depth(
                recipe, head, (bg_depths){classes, recipe->bins, bg_usual_extras(recipe)});
            bg_tensor tensor = {.height = grid,
                                .width = grid,
                                .channels = per_cell * depth,
                                .dtype = dtype,
                                .storage = storage,
                                .scale = 0.125f,
                                .zero_point = dtype == BG_UINT8 ? 128 : 0};
            if (recipe->is_export) {
                tensor.height = 1;
                tensor.width = anchors;
                tensor.channels = depth;
            }
            if (depth > 0)
                *rig_tensor(self, recipe->is_export ? 0 : l, head) = tensor;
        }
    }

    if (recipe->extra == BG_MASKS) {
        bg_tensor *prototype = &self->config.prototype;
        *prototype = self->config.levels[0].conf;
        prototype->height = prototype->width = side / 4;
        prototype->channels = bg_usual_extras(recipe);
    }
}

void rig_use_recipe(rig *self, const char *name, uint32_t classes, bg_dtype dtype,
                    bg_storage storage) {
    const bg_recipe *recipe = bg_recipe_named(name);
    rig_use_model(self, recipe, recipe->input_side, classes, dtype, storage);
}

void rig_allocate(rig *self) {
    for (uint32_t l = 0; l < self->config.level_count; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++) {
            const bg_tensor *t = bg_config_tensor(&self->config, l, head);
            if (t)
                self->dense[l][head] =
                    calloc((size_t)t->height * t->width * t->channels, bg_dtype_size(t->dtype));
        }
    self->boxes = calloc(BG_MAX_TOP_K, sizeof *self->boxes);
    self->corners = calloc(BG_MAX_TOP_K, sizeof *self->corners);
    self->scores = calloc(BG_MAX_TOP_K, sizeof *self->scores);
    self->classes = calloc(BG_MAX_TOP_K, sizeof *self->classes);
    self->anchors = calloc(BG_MAX_TOP_K, sizeof *self->anchors);
}

void rig_free(rig *self) {
    for (uint32_t l = 0; l < self->config.level_count; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++)
            free(self->dense[l][head]);
    free(self->boxes);
    free(self->corners);
    free(self->scores);
    free(self->classes);
    free(self->anchors);
    free(self->extras);
}

void rig_put(const bg_tensor *tensor, uint8_t *dense, size_t index, float value) {
    size_t size = bg_dtype_size(tensor->dtype);
    uint32_t bits = bg_bits(value) >> (size == 2 ? 16 : 0);
    /* A NaN keeps its upper bits, so that a signalling one stays so. */
    if (tensor->dtype == BG_FP16)
        bits = isnan(value) ? (bits & 0x8000) | 0x7c00 | (bits & 0x7f) << 3 : bg_half_of(value);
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

/* The reference's bytes are added to its answer, and another kernel's are held to those from `*at`.
 */
static bool has_extras(rig *self, const bg_plan *plan, const void *bytes, size_t size, size_t *at) {
    if (plan->kernel == &bg_kernel_reference) {
        self->extras_size = *at + size;
        self->extras = realloc(self->extras, self->extras_size + 1);
        memcpy(self->extras + *at, bytes, size);
    }
    *at += size;
    return *at <= self->extras_size && memcmp(self->extras + *at - size, bytes, size) == 0;
}

/* The pixels have just the size that the library asks for. */
static bool has_masks(rig *self, const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                      bg_detections out, bg_mask_grid grid, size_t *at) {
    const guarded windows = guarded_new(out.count * sizeof(bg_mask_window), self->at_end, 0x55);
    bg_masks masks = {.grid = grid, .windows = (void *)windows.data};
    out.masks = &masks;
    const bg_status status = bg_decode_masks(plan, frame, workspace, &out, NULL);
    assert_int_equal(status, masks.size > 0 ? BG_ERROR_BUFFER : BG_OK);

    const guarded pixels = guarded_new(masks.size, self->at_end, 0x55);
    masks.pixels = pixels.data;
    masks.capacity = pixels.size;
    assert_int_equal(bg_decode_masks(plan, frame, workspace, &out, NULL), BG_OK);
    const bool same = has_extras(self, plan, windows.data, windows.size, at) &&
                      has_extras(self, plan, pixels.data, pixels.size, at);
    guarded_free(pixels);
    guarded_free(windows);
    return same;
}

/* The bytes of one detection's keypoints or rotated box. */
static size_t extra_size(const bg_plan *plan) {
    const bg_extras *extras = &plan->info.extras;
    return extras->kind == BG_ROTATED ? sizeof(bg_rotated_box)
                                      : extras->keypoints * sizeof(bg_keypoint);
}

static bool has_all_extras(rig *self, const bg_plan *plan, const bg_frame *frame,
                           bg_workspace workspace, const bg_detections *out) {
    size_t at = 0;
    if (!plan->prototype)
        return has_extras(self, plan, out->keypoints, out->count * extra_size(plan), &at);
    return has_masks(self, plan, frame, workspace, *out, BG_AT_PROTOTYPE, &at) &&
           has_masks(self, plan, frame, workspace, *out, BG_AT_SOURCE, &at);
}

static void decode_on(rig *self, const bg_kernel *kernel, const bg_frame *frame, bool counting,
                      const char *context) {
    self->config.skip_candidates = !counting;
    bg_plan *plan = NULL;
    bg_error error;
    if (bg_plan_create_on(kernel, &self->config, &plan, &error) != BG_OK)
        fail_msg("%s: %s", context, error.message);

    void *const wanted[] = {self->boxes, self->corners, self->scores, self->classes, self->anchors};
    const size_t sizes[] = {sizeof(bg_box), sizeof(bg_corners), sizeof(float), sizeof(int32_t),
                            sizeof(uint32_t)};
    guarded arrays[5],
        scratch = guarded_new(bg_plan_describe(plan)->workspace_size, self->at_end, self->padding);
    for (int i = 0; i < 5; i++)
        arrays[i] = guarded_new(self->config.top_k * sizes[i], self->at_end, 0x55);
    const guarded extras = guarded_new(self->config.top_k * extra_size(plan), self->at_end, 0x55);
    bg_detections out = {.capacity = self->config.top_k,
                         .boxes = (void *)arrays[0].data,
                         .corners = (void *)arrays[1].data,
                         .scores = (void *)arrays[2].data,
                         .classes = (void *)arrays[3].data,
                         .anchors = (void *)arrays[4].data,
                         .keypoints = (void *)extras.data,
                         .rotated = (void *)extras.data};
    const bg_workspace workspace = {scratch.data, scratch.size};
    if (bg_decode(plan, frame, workspace, &out, &error) != BG_OK)
        fail_msg("%s: %s", context, error.message);

    if (kernel == &bg_kernel_reference) {
        self->count = out.count;
        self->candidates = out.candidates;
    }
    if (out.count != self->count || out.candidates != (counting ? self->candidates : 0))
        fail_msg("%s: %s has %u boxes of %u candidates, the reference %u of %u", context,
                 kernel->name, out.count, out.candidates, self->count, self->candidates);
    for (int i = 0; i < 5; i++) {
        if (kernel == &bg_kernel_reference)
            memcpy(wanted[i], arrays[i].data, out.count * sizes[i]);
        if (memcmp(wanted[i], arrays[i].data, out.count * sizes[i]) != 0)
            fail_msg("%s: %s differs from the reference in array %d", context, kernel->name, i);
        guarded_free(arrays[i]);
    }
    if (!has_all_extras(self, plan, frame, workspace, &out))
        fail_msg("%s: %s differs from the reference in its extras", context, kernel->name);
    guarded_free(extras);
    guarded_free(scratch);
    bg_plan_destroy(plan);
}

static void decode_both_ways(rig *self, const bg_kernel *kernel, const bg_frame *frame,
                             const char *context) {
    if (kernel != &bg_kernel_reference)
        decode_on(self, kernel, frame, false, context);
    decode_on(self, kernel, frame, true, context);
}

void rig_decode(rig *self, const char *context) {
    const uint32_t tensors = BG_ALL_HEADS * self->config.level_count;
    guarded stored[BG_ALL_HEADS * BG_MAX_LEVELS] = {0};
    bg_heads heads[BG_MAX_LEVELS] = {0};
    bg_frame frame = {.heads = heads,
                      .image_width = self->image_width,
                      .image_height = self->image_height,
                      .transform = self->transform};
    for (uint32_t i = 0; i < tensors; i++) {
        const uint32_t l = i / BG_ALL_HEADS, head = i % BG_ALL_HEADS;
        if (!self->dense[l][head])
            continue;
        stored[i] = packed(self, rig_tensor(self, l, head), self->dense[l][head]);
        bg_frame_set_tensor(&frame, heads, l, head, (bg_bytes){stored[i].data, stored[i].size});
    }

    for (size_t i = 0; bg_kernel_at(i); i++) {
        const bg_kernel *kernel = NULL;
        assert_int_equal(bg_kernel_select(bg_kernel_at(i), &kernel, NULL), BG_OK);
        decode_both_ways(self, kernel, &frame, context);
    }
    if (&emulated_avx512)
        decode_both_ways(self, &emulated_avx512, &frame, context);

    for (uint32_t i = 0; i < tensors; i++)
        if (stored[i].mapping)
            guarded_free(stored[i]);
}
