#include "kernels/wire/formats.h"

#include <string.h>

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint32_t size, count, top_k, record_size, records_at, zero;
} header;

typedef struct {
    bg_rotated_box box;
    float score;
    int32_t class_id;
    uint32_t zero;
} record;

_Static_assert(sizeof(header) == BG_ROTATED_HEADER && sizeof(record) == BG_ROTATED_RECORD,
               "neither has padding");

static header header_of(uint32_t count, uint32_t top_k) {
    return (header){.magic = 0x3156424f, /* "OBV1" */
                    .version = 1,
                    .header_size = sizeof(header),
                    .size = (uint32_t)(sizeof(header) + sizeof(record) * top_k),
                    .count = count,
                    .top_k = top_k,
                    .record_size = sizeof(record),
                    .records_at = sizeof(header)};
}

void bg_rotated_publish(const bg_detections *from, uint32_t top_k, uint8_t *wire) {
    const header start = header_of(from->count, top_k);
    memcpy(wire, &start, sizeof start);
    wire += sizeof start;

    for (uint32_t i = 0; i < start.count; i++, wire += sizeof(record)) {
        const record box = {from->rotated[i], from->scores[i], from->classes[i], 0};
        memcpy(wire, &box, sizeof box);
    }
    memset(wire, 0, sizeof(record) * (top_k - start.count));
}

bg_status bg_rotated_parse(const uint8_t *wire, uint32_t top_k, bg_detections *to,
                           bg_error *error) {
    header start;
    memcpy(&start, wire, sizeof start);
    const header right = header_of(start.count, top_k);
    if (memcmp(&start, &right, sizeof start) != 0 || start.count > top_k)
        return BG_FAIL(error, BG_ERROR_BUFFER,
                       "the header is not that of a rotated message of %u bytes", right.size);
    bg_status status = bg_check_room(to, start.count, error);
    if (status != BG_OK)
        return status;

    for (uint32_t i = 0; i < start.count; i++) {
        record box;
        memcpy(&box, wire + sizeof start + i * sizeof box, sizeof box);
        to->rotated[i] = box.box;
        to->scores[i] = box.score;
        to->classes[i] = box.class_id;
    }
    to->count = start.count;
    return BG_OK;
}
