#include "kernels/model/storage.h"

#include "kernels/fail.h"

#include <boxgate/decode.h>

size_t bg_dtype_size(bg_dtype dtype) {
    static const uint8_t sizes[] = {
        [BG_INT8] = 1,  [BG_UINT8] = 1,  [BG_BF16] = 2,  [BG_FP32] = 4,
        [BG_INT16] = 2, [BG_UINT16] = 2, [BG_INT32] = 4, [BG_UINT32] = 4,
        [BG_INT64] = 8, [BG_UINT64] = 8, [BG_FP16] = 2,  [BG_FP64] = 8,
    };
    return (unsigned)dtype < sizeof sizes ? sizes[dtype] : 0;
}

static bool is_tiled(const bg_tensor *t) {
    return t->storage == BG_CBLOCK || t->storage == BG_HWC16;
}

bg_element bg_tensor_element(const bg_tensor *tensor) {
    if (tensor->dtype == BG_FP16)
        return BG_F16;
    return tensor->dtype == BG_BF16 && is_tiled(tensor) ? BG_B16_SPLIT : (bg_element)tensor->dtype;
}

/* Elements that one cell takes, padding included. */
static size_t stored_depth(const bg_tensor *t) {
    if (!is_tiled(t))
        return t->stride;
    return t->channels / t->tile_channels * bg_round_up(t->tile_channels, BG_BLOCK) +
           bg_round_up(t->channels % t->tile_channels, BG_BLOCK);
}

static uint32_t settle_tile(uint32_t tile, uint32_t whole) {
    return tile == 0 || tile > whole ? whole : tile;
}

static bg_status settle_layout(bg_tensor *t, const char *name, bg_error *error) {
    if (((unsigned)t->dtype > BG_FP32 && t->dtype != BG_FP16) || (unsigned)t->storage > BG_HWC16 ||
        (unsigned)t->tile_order > BG_TILES_CHANNELS_FIRST)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "%s has an unknown dtype, storage or tile order",
                       name);
    if (t->height == 0 || t->width == 0 || t->channels == 0)
        return BG_FAIL(error, BG_ERROR_SHAPE, "%s is empty: %ux%ux%u", name, t->height, t->width,
                       t->channels);

    t->stride = t->stride ? t->stride : t->channels;
    if (t->stride < t->channels || (t->storage != BG_HWC && t->stride != t->channels))
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "%s has stride %u and %u channels; only hwc can be padded, and never shorter", name,
            t->stride, t->channels);

    t->tile_height = settle_tile(t->tile_height, t->height);
    t->tile_width = settle_tile(t->tile_width, t->width);
    t->tile_channels = settle_tile(t->tile_channels, t->channels);
    if (!is_tiled(t) && (t->tile_height != t->height || t->tile_width != t->width ||
                         t->tile_channels != t->channels))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "%s has a tile, which needs cblock or hwc16",
                       name);

    /* The two orders are the same unless tiles split both space and channels. */
    if (t->tile_channels == t->channels ||
        (t->tile_height == t->height && t->tile_width == t->width))
        t->tile_order = BG_TILES_CHANNELS_LAST;

    const uint64_t cells = (uint64_t)t->height * t->width;
    if (cells > BG_MAX_FRAME_BYTES / (stored_depth(t) * bg_dtype_size(t->dtype)))
        return BG_FAIL(error, BG_ERROR_LIMIT, "%s is past the limit of 256 MiB a frame", name);
    return BG_OK;
}

bg_status bg_tensor_settle(bg_tensor *tensor, const char *name, bg_error *error) {
    bg_status status = settle_layout(tensor, name, error);
    if (status != BG_OK || tensor->dtype > BG_UINT8)
        return status;

    /* Within these bounds every step of q gives another finite real. */
    if (!(tensor->scale >= 1e-30f && tensor->scale <= 1e30f))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "%s holds integers, so it needs a positive scale (1e-30 to 1e30), not %g",
                       name, (double)tensor->scale);
    int32_t lowest = tensor->dtype == BG_INT8 ? -128 : 0;
    if (tensor->zero_point < lowest || tensor->zero_point > lowest + 255)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "%s has zero point %d, outside its type's %d to %d", name,
                       tensor->zero_point, lowest, lowest + 255);
    return BG_OK;
}

size_t bg_tensor_size(const bg_tensor *tensor) {
    bg_tensor t = tensor ? *tensor : (bg_tensor){0};
    if (settle_layout(&t, "", NULL) != BG_OK)
        return 0;
    return (size_t)t.height * t.width * stored_depth(&t) * bg_dtype_size(t.dtype);
}

/* The channels, padding included, of the tiles that hold `channel`. */
static size_t tile_depth(const bg_tensor *t, uint32_t channel) {
    const uint32_t first = channel - channel % t->tile_channels;
    return bg_round_up(BG_MIN(t->tile_channels, t->channels - first), BG_BLOCK);
}

size_t bg_high_byte_distance(const bg_tensor *t, uint32_t channel) {
    if (t->storage == BG_HWC16)
        return tile_depth(t, channel);
    return t->storage == BG_CBLOCK ? BG_BLOCK : 1;
}

static size_t tiled_offset(const bg_tensor *t, uint32_t y, uint32_t x, uint32_t channel) {
    const size_t top = y - y % t->tile_height, left = x - x % t->tile_width;
    const size_t h = BG_MIN(t->tile_height, t->height - top);
    const size_t w = BG_MIN(t->tile_width, t->width - left);
    const size_t d = tile_depth(t, channel);

    /* Elements before the tile. */
    const size_t cells_before = top * t->width + left * h;
    const size_t depth_before =
        channel / t->tile_channels * bg_round_up(t->tile_channels, BG_BLOCK);
    const size_t base = t->tile_order == BG_TILES_CHANNELS_FIRST
                            ? depth_before * t->height * t->width + cells_before * d
                            : cells_before * stored_depth(t) + depth_before * h * w;

    /* The run of neighbouring channels that holds the element, and its place there. */
    const size_t cell = (y - top) * w + (x - left), c = channel % t->tile_channels;
    const bool blocked = t->storage == BG_CBLOCK;
    const size_t run = blocked ? (c / BG_BLOCK * h * w + cell) * BG_BLOCK : cell * d;
    const size_t place = blocked ? c % BG_BLOCK : c;

    const size_t size = bg_dtype_size(t->dtype);
    return (base + run) * size + place * (t->dtype == BG_BF16 ? 1 : size);
}

size_t bg_tensor_offset(const bg_tensor *tensor, uint32_t y, uint32_t x, uint32_t channel) {
    size_t size = bg_dtype_size(tensor->dtype), cell = (size_t)y * tensor->width + x;
    if (tensor->storage == BG_HWC)
        return (cell * tensor->stride + channel) * size;
    if (tensor->storage == BG_CHW)
        return ((size_t)channel * tensor->height * tensor->width + cell) * size;
    return tiled_offset(tensor, y, x, channel);
}

float bg_tensor_real(const bg_tensor *tensor, const uint8_t *data, uint32_t y, uint32_t x,
                     uint32_t channel) {
    const uint8_t *at = data + bg_tensor_offset(tensor, y, x, channel);
    if (tensor->dtype != BG_BF16)
        return bg_element_real(bg_tensor_element(tensor), tensor, at);

    const uint32_t low = at[0], high = at[bg_high_byte_distance(tensor, channel)];
    return bg_float(high << 24 | low << 16);
}

/* `count` channels of one cell, which lie in pieces of `piece` elements, `gap` bytes apart. */
typedef struct {
    size_t stored, dense; /* byte offsets */
    size_t count, piece, gap;
    size_t high_byte; /* from a stored bf16's low byte */
} channel_run;

BG_INLINE void move_piece(uint8_t *restrict to, const uint8_t *restrict from, size_t count,
                          size_t high_byte, bg_element element, bool packing) {
    if (element != BG_B16_SPLIT) {
        memcpy(to, from, count * bg_element_width(element));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        to[packing ? i : 2 * i] = from[packing ? 2 * i : i];
        to[packing ? i + high_byte : 2 * i + 1] = from[packing ? 2 * i + 1 : i + high_byte];
    }
}

BG_INLINE void move_run(channel_run run, uint8_t *to, const uint8_t *from, bg_element element,
                        bool packing) {
    size_t dense_gap = run.piece * bg_element_width(element);
    to += packing ? run.stored : run.dense;
    from += packing ? run.dense : run.stored;

    for (size_t done = 0, i = 0; done < run.count; done += run.piece, i++) {
        uint8_t *piece_to = to + i * (packing ? run.gap : dense_gap);
        const uint8_t *piece_from = from + i * (packing ? dense_gap : run.gap);
        size_t count = BG_MIN(run.piece, run.count - done);
        /* A constant count makes the usual piece one or two vector moves. */
        if (count == BG_BLOCK)
            move_piece(piece_to, piece_from, BG_BLOCK, run.high_byte, element, packing);
        else
            move_piece(piece_to, piece_from, count, run.high_byte, element, packing);
    }
}

/* The first cell's run in the row of a tile that starts at (y, x, channel). */
static channel_run run_at(const bg_tensor *t, uint32_t y, uint32_t x, uint32_t channel) {
    channel_run run = {
        .stored = bg_tensor_offset(t, y, x, channel),
        .dense = (((size_t)y * t->width + x) * t->channels + channel) * bg_dtype_size(t->dtype),
        .count = BG_MIN(t->tile_channels, t->channels - channel),
        .high_byte = bg_high_byte_distance(t, channel),
    };

    bool in_blocks = t->storage == BG_CBLOCK || bg_tensor_element(t) == BG_B16_SPLIT;
    run.piece = in_blocks ? BG_BLOCK : run.count;
    if (t->storage == BG_CHW)
        run.piece = 1;
    if (run.piece < run.count)
        run.gap = bg_tensor_offset(t, y, x, channel + (uint32_t)run.piece) - run.stored;
    return run;
}

/* From dense hwc to the tensor's storage if `packing`, and otherwise back. */
BG_INLINE void rearrange(const bg_tensor *t, uint8_t *to, const uint8_t *from, bool packing) {
    bg_element element = bg_tensor_element(t);
    for (uint32_t y = 0; y < t->height; y++)
        for (uint32_t x = 0; x < t->width; x += t->tile_width)
            for (uint32_t channel = 0; channel < t->channels; channel += t->tile_channels) {
                channel_run run = run_at(t, y, x, channel);
                uint32_t cells = BG_MIN(t->tile_width, t->width - x);
                size_t step = cells > 1 ? bg_tensor_offset(t, y, x + 1, channel) - run.stored : 0;
                for (uint32_t i = 0; i < cells; i++) {
                    move_run(run, to, from, element, packing);
                    run.stored += step;
                    run.dense += t->channels * bg_dtype_size(t->dtype);
                }
            }
}

bg_status bg_tensor_pack(const bg_tensor *tensor, const void *hwc, void *stored, bg_error *error) {
    if (!tensor || !hwc || !stored)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "packing needs a tensor, a source and a target");
    bg_tensor settled = *tensor;
    bg_status status = settle_layout(&settled, "the tensor", error);
    if (status == BG_OK)
        rearrange(&settled, stored, hwc, true);
    return status;
}

void bg_tensor_unpack(const bg_tensor *tensor, const void *stored, void *hwc) {
    rearrange(tensor, hwc, stored, false);
}
