#include "kernels/reading/roughness.h"

#include "kernels/fail.h"

enum { SAMPLES = 1024, LEAST_SIDE = 8 };

/* The root keeps a few large differences from outweighing the rest. */
static double difference(float a, float b) {
    return isfinite(a - b) ? sqrtf(fabsf(a - b)) : 0;
}

/* A value, and the step from it to the next channel's. */
typedef struct {
    float value, step;
} sample;

static sample sample_at(const bg_tensor *tensor, const void *data, uint32_t y, uint32_t x,
                        uint32_t channel) {
    const float value = bg_tensor_real(tensor, data, y, x, channel);
    return (sample){value, bg_tensor_real(tensor, data, y, x, channel + 1) - value};
}

bg_roughness bg_roughness_of(const bg_tensor *tensor, const void *data) {
    bg_roughness total = {0};
    if (tensor->height < LEAST_SIDE || tensor->width < LEAST_SIDE || tensor->channels < 2)
        return total;

    uint32_t varying = 0;
    uint64_t state = 0; /* of a fixed sequence, which has no period that a layout could share */
    for (uint32_t i = 0; i < SAMPLES; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        const uint32_t y = (uint32_t)(state >> 48) % (tensor->height - 1);
        const uint32_t x = (uint32_t)(state >> 32 & 0xffff) % (tensor->width - 1);
        const uint32_t channel = (uint32_t)(state >> 16 & 0xffff) % (tensor->channels - 1);

        const sample here = sample_at(tensor, data, y, x, channel);
        const sample below = sample_at(tensor, data, y + 1, x, channel),
                     beside = sample_at(tensor, data, y, x + 1, channel);

        /* Padding is smooth in any layout. */
        if (here.step == 0 && below.step == 0 && beside.step == 0)
            continue;
        total.of_values +=
            difference(here.value, below.value) + difference(here.value, beside.value);
        total.of_steps += difference(here.step, below.step) + difference(here.step, beside.step);
        varying++;
    }
    return varying > SAMPLES / 2
               ? (bg_roughness){total.of_values / varying, total.of_steps / varying}
               : (bg_roughness){0};
}

double bg_roughness_ratio(bg_roughness a, bg_roughness b) {
    if (a.of_values == 0 || b.of_values == 0)
        return 1;
    return fmax(a.of_values / b.of_values, a.of_steps / b.of_steps);
}

typedef struct {
    const void *data;
    size_t size;
    bg_roughness own;
    double least; /* ratio to that */
    bg_tensor *best;
    bool found;
} search;

static void try_layout(search *s, bg_tensor other) {
    if (bg_tensor_settle(&other, "", NULL) != BG_OK || bg_tensor_size(&other) != s->size)
        return;

    const double ratio = bg_roughness_ratio(bg_roughness_of(&other, s->data), s->own);
    if (ratio < s->least) {
        s->least = ratio;
        *s->best = other;
        s->found = true;
    }
}

/* Tiles that are whole rows, or as wide as the tensor's own. */
static void try_tiles(search *s, bg_tensor other) {
    static const uint32_t heights[] = {0, 1, 2, 4, 8, 16};
    for (size_t i = 0; i < sizeof heights / sizeof *heights; i++) {
        other.tile_height = heights[i];
        try_layout(s, other);
    }
}

bool bg_find_smoother_layout(const bg_tensor *tensor, const void *data, bg_tensor *better) {
    search s = {
        data, bg_tensor_size(tensor), bg_roughness_of(tensor, data), BG_CLEARLY_SMOOTHER, better,
        false};
    if (s.own.of_values == 0)
        return false;

    /* With few channels, neighbouring cells and neighbouring channels are too much alike. */
    bg_tensor other = *tensor;
    other.tile_height = other.tile_width = other.tile_channels = other.stride = 0;
    for (other.storage = BG_HWC; tensor->channels >= BG_BLOCK && other.storage <= BG_HWC16;
         other.storage++)
        try_layout(&s, other);

    other = *tensor;
    if (tensor->storage >= BG_CBLOCK && tensor->channels >= BG_BLOCK) {
        try_tiles(&s, other);
        other.tile_order = !other.tile_order;
        try_layout(&s, other);
    }

    other = *tensor;
    other.dtype = tensor->dtype == BG_INT8 ? BG_UINT8 : BG_INT8;
    other.zero_point = 0;
    if (tensor->dtype <= BG_UINT8)
        try_layout(&s, other);
    return s.found;
}

void bg_describe_layout(const bg_tensor *tensor, const bg_tensor *better, char *text, size_t size) {
    static const char *const storages[] = {[BG_HWC] = "hwc (channels last)",
                                           [BG_CHW] = "chw (channels first)",
                                           [BG_CBLOCK] = "cblock",
                                           [BG_HWC16] = "hwc16"};
    *text = '\0';
    if (better->dtype != tensor->dtype)
        bg_append(text, size, "the dtype %s", better->dtype == BG_INT8 ? "int8" : "uint8");
    else if (better->storage != tensor->storage)
        bg_append(text, size, "the storage %s", storages[better->storage]);
    else if (better->tile_height != tensor->tile_height ||
             better->tile_channels != tensor->tile_channels ||
             better->tile_width != tensor->tile_width)
        bg_append(text, size, "the tile [%u, %u, %u]", better->tile_height, better->tile_width,
                  better->tile_channels);
    else
        bg_append(text, size, "the tile_order %s",
                  better->tile_order ? "channels_first" : "channels_last");
}
