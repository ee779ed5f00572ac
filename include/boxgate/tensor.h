/* How one head tensor lies in memory. docs/decoding.md gives the address formulas. */
#ifndef BOXGATE_TENSOR_H
#define BOXGATE_TENSOR_H

#include <boxgate/status.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { BG_INT8, BG_UINT8, BG_BF16, BG_FP32 } bg_dtype;
typedef enum { BG_HWC, BG_CHW, BG_CBLOCK, BG_HWC16 } bg_storage;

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
} bg_tensor;

/* Bytes in one element: 1, 1, 2 or 4. */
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
