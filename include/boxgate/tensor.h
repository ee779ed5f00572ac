/* How one head tensor lies in memory. docs/recipes.md gives the address formulas. */
#ifndef BOXGATE_TENSOR_H
#define BOXGATE_TENSOR_H

#include <boxgate/status.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    BG_INT8,
    BG_UINT8,
    BG_BF16,
    BG_FP32,
    /* Of the rest, a bg_tensor can have only BG_FP16. The others are for a bg_array. */
    BG_INT16,
    BG_UINT16,
    BG_INT32,
    BG_UINT32,
    BG_INT64,
    BG_UINT64,
    BG_FP16,
    BG_FP64,
} bg_dtype;

typedef enum { BG_HWC, BG_CHW, BG_CBLOCK, BG_HWC16 } bg_storage;

/* Tiles follow by row, column and channel, or by channel, row and column. */
typedef enum { BG_TILES_CHANNELS_LAST, BG_TILES_CHANNELS_FIRST } bg_tile_order;

typedef struct {
    uint32_t height, width, channels;
    bg_dtype dtype;
    bg_storage storage;
    /* BG_HWC only: elements from one cell to the next. 0 means `channels`. */
    uint32_t stride;
    /* BG_CBLOCK and BG_HWC16 only. 0 means that a tile covers that whole axis. */
    uint32_t tile_height, tile_width, tile_channels;
    /* Integer types only: real = (q - zero_point) * scale, with a scale in 1e-30..1e30 and a
     * zero point that the type can hold. */
    float scale;
    int32_t zero_point;
    bg_tile_order tile_order;
    uint32_t reserved[4];
} bg_tensor;

#define BG_MAX_AXES 8

/* One of a model's outputs, as its runtime gives it: dense, C-ordered and little-endian, with any
 * alignment. Those that a provider gets under `--recipe none` are aligned to 64. */
typedef struct {
    const char *name; /* may be NULL */
    const void *data; /* in a bg_config: a sample frame, or NULL */
    size_t size;      /* in bytes */
    bg_dtype dtype;
    uint32_t axes;
    size_t shape[BG_MAX_AXES];
    /* real = (q - zero_point) * scale. Each list has `scale_count` values: none where the array was
     * saved without a scale, one for the whole array, or one for each channel. Without
     * `zero_points` they are 0. */
    const float *scales;
    const int32_t *zero_points;
    uint32_t scale_count;
    uint32_t priority; /* of a companion: where two give the same scale, the higher wins */
    uint32_t reserved[6];
} bg_array;

/* Bytes in one element; 0 for a value that is no bg_dtype. */
BG_API size_t bg_dtype_size(bg_dtype dtype);

/* Bytes that the tensor takes, padding included; 0 if it is invalid or past BG_MAX_FRAME_BYTES. */
BG_API size_t bg_tensor_size(const bg_tensor *tensor);

/* Lays out `hwc`, a dense [height][width][channels] array of the tensor's own element type, as the
 * tensor describes. `stored` has bg_tensor_size() bytes; its padding is left as it was. */
BG_API bg_status bg_tensor_pack(const bg_tensor *tensor, const void *hwc, void *stored,
                                bg_error *error);

#ifdef __cplusplus
}
#endif
#endif
