/* The messages with masks, keypoints and rotated boxes, and COCO's run lengths. */
#include "tests/unit.h"

#include <boxgate/wire.h>
#include <math.h>

static bg_box boxes[2];
static float scores[2];
static int32_t classes[2];

static bg_detections one_detection(void) {
    boxes[0] = (bg_box){1, 2, 3, 4};
    scores[0] = 0.5f;
    classes[0] = 7;
    return (bg_detections){
        .capacity = 2, .boxes = boxes, .scores = scores, .classes = classes, .count = 1};
}

#define BBOX_OF_TWO 1, 1, 2, 3, 4, 0x3f000000, 7, 0, 0, 0, 0, 0, 0

static void assert_publishes(const bg_extras *extras, const bg_detections *found,
                             const uint32_t *words, size_t size) {
    uint8_t wire[256];
    memset(wire, 0xee, sizeof wire);
    assert_int_equal(bg_message_size(extras, 2), size);
    assert_int_equal(bg_message_publish(extras, found, 2, wire, size - 1, NULL), BG_ERROR_BUFFER);
    assert_int_equal(wire[0], 0xee);
    assert_int_equal(bg_message_publish(extras, found, 2, wire, sizeof wire, NULL), BG_OK);
    assert_memory_equal(wire, words, size);
    assert_int_equal(wire[size], 0xee);
}

static void a_mask_is_a_whole_plane_of_0_and_255(void **unused) {
    (void)unused;
    const bg_extras extras = {BG_MASKS, .mask_width = 4, .mask_height = 3};
    uint8_t pixels[] = {9, 1, 0, 0, 0, 200, 0};
    bg_mask_window windows[2] = {{1, 1, 3, 2, 1}};
    bg_masks masks = {BG_AT_PROTOTYPE, windows, pixels, sizeof pixels, .width = 4, .height = 3};
    bg_detections found = one_detection();
    found.masks = &masks;
    const uint32_t wanted[] = {BBOX_OF_TWO, 0, 0xff00, 0xff0000, 0, 0, 0};
    assert_publishes(&extras, &found, wanted, sizeof wanted);

    uint8_t wire[sizeof wanted];
    const bg_mask_window outside[] = {{2, 1, 3, 2, 0},
                                      {1, 2, 3, 2, 0},
                                      {1, 1, 3, 2, 2},
                                      {UINT32_MAX, 0, 2, 1, 0},
                                      {0, 0, 1, 1, SIZE_MAX}};
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
        windows[0] = outside[i];
        assert_int_equal(bg_message_publish(&extras, &found, 2, wire, sizeof wire, NULL),
                         BG_ERROR_BUFFER);
    }

    masks.capacity = 3;
    assert_int_equal(bg_message_parse(&extras, wanted, sizeof wanted, &found, NULL),
                     BG_ERROR_BUFFER);
    assert_true(masks.size == 4 && pixels[0] == 9);
    masks.capacity = 4;
    assert_int_equal(bg_message_parse(&extras, wanted, sizeof wanted, &found, NULL), BG_OK);
    assert_memory_equal(windows, &((bg_mask_window){1, 1, 2, 2, 0}), sizeof *windows);
    assert_memory_equal(pixels, "\1\0\0\1", 4);
}

static void keypoints_are_rounded_and_never_wrap_around(void **unused) {
    (void)unused;
    const bg_extras extras = {BG_KEYPOINTS, .keypoints = 5};
    bg_keypoint points[10] = {
        {1.4f, 1.5f, 0.5f}, {-3, 1e9f, 1}, {NAN, 0, 0}, {4, 5, 0}, {6.6f, 7, 1}};
    bg_detections found = one_detection();
    found.keypoints = points;
    const uint32_t wanted[13 + 30] = {BBOX_OF_TWO, 1, 2, 0x3f000000, 0, 65536, 0x3f800000, 65536, 0,
                                      0,           4, 5, 0,          7, 7,     0x3f800000};
    assert_publishes(&extras, &found, wanted, sizeof wanted);

    assert_int_equal(bg_message_parse(&extras, wanted, sizeof wanted - 12, &found, NULL),
                     BG_ERROR_BUFFER);
    assert_int_equal(bg_message_parse(&extras, wanted, sizeof wanted, &found, NULL), BG_OK);
    assert_true(points[0].x == 1 && points[0].y == 2 && points[0].visibility == 0.5f);
}

static void a_rotated_message_has_a_header_that_is_checked_whole(void **unused) {
    (void)unused;
    const bg_extras extras = {.kind = BG_ROTATED};
    bg_rotated_box rotated[2] = {{1, 2, 4, 8, -1}};
    bg_detections found = one_detection();
    found.rotated = rotated;
    uint32_t wanted[24] = {0x3156424f, 0x200001,   96,         1,          2,
                           32,         32,         0,          0x3f800000, 0x40000000,
                           0x40800000, 0x41000000, 0xbf800000, 0x3f000000, 7};
    assert_publishes(&extras, &found, wanted, sizeof wanted);

    rotated[0].angle = 0;
    for (size_t i = 0; i < 8; i++) {
        wanted[i] += 2;
        assert_int_equal(bg_message_parse(&extras, wanted, 96, &found, NULL), BG_ERROR_BUFFER);
        wanted[i] -= 2;
    }
    assert_int_equal(bg_message_parse(&extras, wanted, 96, &found, NULL), BG_OK);
    assert_true(found.count == 1 && rotated[0].angle == -1);
}

static void a_message_past_a_limit_has_no_size(void **unused) {
    (void)unused;
    assert_int_equal(bg_message_size(&(bg_extras){BG_MASKS, 0, 160, 160}, 24),
                     4 + 24 * (24 + 25600));
    assert_int_equal(bg_message_size(&(bg_extras){BG_MASKS, 0, 160, 160}, 20000), 0);
    assert_int_equal(bg_message_size(&(bg_extras){BG_MASKS, 0, 1025, 160}, 1), 0);
    assert_int_equal(bg_message_size(&(bg_extras){BG_KEYPOINTS, 257, 0, 0}, 1), 0);
}

/* Each text is what pycocotools 2.0 makes of that mask. */
static void run_lengths_are_those_of_coco(void **unused) {
    (void)unused;
    uint8_t pixels[600];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = i % 7 != 3;

    const struct {
        uint32_t width, height;
        bg_mask_window window;
        const char *counts;
    } cases[] = {
        {640, 480, {0, 0, 0, 0, 0}, "PP\\9"},
        {3, 1, {0, 0, 3, 1, 0}, "03"},
        {4, 3, {0, 0, 4, 3, 0}, "082J"},
        {9, 3, {2, 0, 4, 3, 0}, "682J7"},
        {1920, 1080, {700, 500, 5, 4, 0}, "dhRg021OcQ130O20N1dnPX1"},
        {6, 5, {2, 2, 4, 3, 0}, "<3200O20"},
        {3, 200, {0, 20, 2, 9, 0}, "d051Nn5NRJ5c;"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bg_mask_window window = cases[i].window;
        const bg_masks masks = {BG_AT_SOURCE,
                                &window,
                                pixels,
                                sizeof pixels,
                                .width = cases[i].width,
                                .height = cases[i].height};
        char text[64];
        assert_int_equal(bg_mask_to_coco(&masks, 0, NULL, 0), strlen(cases[i].counts));
        bg_mask_to_coco(&masks, 0, text, sizeof text);
        assert_string_equal(text, cases[i].counts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_is_a_whole_plane_of_0_and_255),
        cmocka_unit_test(keypoints_are_rounded_and_never_wrap_around),
        cmocka_unit_test(a_rotated_message_has_a_header_that_is_checked_whole),
        cmocka_unit_test(a_message_past_a_limit_has_no_size),
        cmocka_unit_test(run_lengths_are_those_of_coco),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
