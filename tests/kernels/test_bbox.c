#include "tests/unit.h"

#include <boxgate/wire.h>

static bg_box boxes[2] = {{1, 2, 258, -4}};
static float scores[2] = {0.5f};
static int32_t classes[2] = {90};

static void the_bytes_are_little_endian_and_end_in_zeros(void **unused) {
    (void)unused;
    const uint8_t wanted[52] = {1, 0, 0, 0,   1,   0,   0,   0, 2, 0, 0,  0, 2,
                                1, 0, 0, 252, 255, 255, 255, 0, 0, 0, 63, 90};
    uint8_t wire[53];
    memset(wire, 0xee, sizeof wire);
    assert_int_equal(
        bg_bbox_publish(
            &(bg_detections){
                .capacity = 2, .boxes = boxes, .scores = scores, .classes = classes, .count = 1},
            2, wire, sizeof wire, NULL),
        BG_OK);
    assert_memory_equal(wire, wanted, sizeof wanted);
    assert_int_equal(wire[52], 0xee);

    bg_detections back = {.capacity = 1,
                          .boxes = &(bg_box){0},
                          .scores = &(float){0},
                          .classes = &(int32_t){0},
                          .count = 0};
    assert_int_equal(bg_bbox_parse(wire, 52, &back, NULL), BG_OK);
    assert_true(back.count == 1 && back.boxes->w == 258 && *back.scores == 0.5f &&
                *back.classes == 90);
}

static void a_refused_publication_writes_nothing(void **unused) {
    (void)unused;
    uint8_t wire[52], before[52];
    memset(wire, 0xee, sizeof wire);
    memcpy(before, wire, sizeof wire);
    bg_detections found = {
        .capacity = 2, .boxes = boxes, .scores = scores, .classes = classes, .count = 2};
    assert_int_equal(bg_bbox_publish(&found, 2, wire, 51, NULL), BG_ERROR_BUFFER);
    assert_int_equal(bg_bbox_publish(&found, 1, wire, 52, NULL), BG_ERROR_ARGUMENT);
    assert_int_equal(bg_bbox_publish(NULL, 2, wire, 52, NULL), BG_ERROR_ARGUMENT);
    found.classes = (int32_t *)(void *)(wire + 44);
    assert_int_equal(bg_bbox_publish(&found, 2, wire, 52, NULL), BG_ERROR_BUFFER);
    assert_memory_equal(wire, before, sizeof wire);
}

static void malformed_messages_are_refused(void **unused) {
    (void)unused;
    uint8_t wire[52] = {2};
    bg_detections found = {
        .capacity = 1, .boxes = boxes, .scores = scores, .classes = classes, .count = 7};
    assert_int_equal(bg_bbox_parse(wire, 51, &found, NULL), BG_ERROR_BUFFER);
    assert_int_equal(bg_bbox_parse(wire, 28, &found, NULL), BG_ERROR_BUFFER);
    assert_int_equal(bg_bbox_parse(wire, 52, &found, NULL), BG_ERROR_BUFFER);
    assert_int_equal(found.count, 7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_little_endian_and_end_in_zeros),
        cmocka_unit_test(a_refused_publication_writes_nothing),
        cmocka_unit_test(malformed_messages_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
