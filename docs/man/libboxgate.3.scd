libboxgate(3)

# NAME

libboxgate - decode the outputs of SSD, YOLO and DETR detectors

# SYNOPSIS

```
#include <boxgate/boxgate.h>

bg_config bg_config_default(void);
bg_status bg_plan_create(const bg_config *config, bg_plan **plan, bg_error *error);
const bg_plan_info *bg_plan_describe(const bg_plan *plan);
bg_status bg_decode(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                    bg_detections *detections, bg_error *error);
void bg_plan_destroy(bg_plan *plan);
```

Link with *pkg-config --cflags --libs boxgate*.

# DESCRIPTION

List a model's outputs in a configuration, and create a plan once. A recipe,
which you name or the shapes select, fills in the rest of the description. Any number of
threads can then decode with the plan, each with a workspace of the size that it gives.

A frame has the tensors' data, the size of the source image and, optionally, the transform
from that image to the model's input. Make each structure with an initialiser, so that the
fields you do not name are zero.

A model's masks, keypoints or rotated boxes come with its boxes, where the detections have
room for them. If masks need more room, *bg_decode_masks*() gives them without decoding again.

Decoding allocates nothing, and neither depends on nor changes the floating-point mode.

# RETURN VALUE

*BG_OK*, or a status with a message in _error_, which may be NULL. *BG_ERROR_AMBIGUOUS*
asks for the configuration's _recipe_, and *BG_ERROR_INPUT_SIZE* for its _input_width_ and
_input_height_.

# ARITHMETIC

This section and the next three complete _share/doc/boxgate/docs/recipes.md_.

Arithmetic is float32 without contraction, with one exp of boxgate's own and one order of
summation. A softmax of classes sums in double, over all the columns, whatever _classes_ is.
Objectness and a class's score are each clamped to 0..1 before they are multiplied. The
exponent of an SSD's size is at most ln(1000/16).

A NaN logit is never a candidate, and hides no other class. Under softmax, a NaN or +inf
drops its anchor. So does a NaN among a box's values, and an angle that is NaN or beyond
+-4096. -0 ties with +0, and saturated scores tie. A box that is dropped takes no slot.

Anchors are numbered by level, row, column and shape; under yolov5 and darknet, by level,
shape, row and column. Four levels start at stride 8 unless the input size says 4. Under
nanodet they need _cell_offset_. Darknet may also have strides 16 and 32 alone.

When an image is resized, its scaled side is rounded to the nearest pixel, and a tie to the
even one. Custom priors without an input size take the input as square, and round nothing.
A corner that is the fraction v of a side becomes floor(v \* side + 0.5), and a box's width
and height are differences of those.

With integers on both sides, a mask's sum is exact. At the prototype's size, a cell is in
the box if x1 <= column < x2, and rows likewise, where the box is unclipped and in cells.
At the source's size the box is the clipped one, and the prototype's edges repeat.

# SSD PRIORS

Priors are in 0..1. A shape of scale s and ratio r is s \* sqrt(r) wide and s / sqrt(r) high.
Level l has the scale s[l], and m[l] is sqrt(s[l] \* s[l+1]).

ssd-mobile-300-v1, ssd-mobile-320-v1
	The scales go from 0.2 to 0.95 in equal steps, and then 1. The shapes are s[l] at the
	ratios 1, 2, 0.5, 3 and 0.3333, and m[l] at 1. Level 0 has the first three, and its first
	has the scale 0.1. Centres are (i + 0.5) / grid. They are computed in float32 through their
	corners, and equal TensorFlow's to the bit.

ssdlite-mobile-320-v1
	The same scales and centres. The shapes are s[l] at 1, m[l] at 1, and s[l] at 2, 1/2, 3
	and 1/3. Sizes are clamped to 1.

ssd300-v1, ssd300-torchvision-v1
	The scales are 21, 45, 99, 153, 207, 261 and 315 over 300. The shapes are the first four or
	six of SSDLite's. Centres are (i + 0.5) \* step / 300, with the steps 8, 16, 32, 64, 100
	and 300. Sizes are clamped to 1, and in ssd300-v1 centres too.

# ROTATED BOXES

A box has the distances l, t, r and b, the angle q and the stride s:

```
u = (r - l) / 2      v = (b - t) / 2      (w, h) = (l + r, t + b) * s
centre = (cell + 0.5 + (u cos q - v sin q, u sin q + v cos q)) * s
```

The angle is not normalised. For ProbIoU, each box has the three moments below. A, B and C are
their sums over two boxes, and (dx, dy) lies between the centres. A box is dropped if its ProbIoU
reaches the threshold.

```
a = (w^2 cos^2 q + h^2 sin^2 q) / 12
b = (w^2 sin^2 q + h^2 cos^2 q) / 12
c = (w^2 - h^2) cos q sin q / 12
D = A B - C^2
d = (A dy^2 + B dx^2 - 2 C dx dy) / (4 D)
    + ln(D / (4 sqrt((a1 b1 - c1^2) (a2 b2 - c2^2)))) / 2
ProbIoU = 1 - sqrt(1 - exp(-d))
```

# TILES

Tiles at an edge are shorter, and padding may hold anything. Tiles follow by row, column and
channel, or under *BG_TILES_CHANNELS_FIRST* by channel, row and column. The two differ only
where tiles split both space and channels, and the second is then converted as hwc16 is. Which
of them a board uses is not known.

In bf16, cblock keeps a block's 16 low bytes and then its 16 high bytes. hwc16 keeps all of a
cell's low bytes, padding included, and then all its high bytes, as Neat's host code does for
cells without padding.

# SEE ALSO

*boxgate*(1). The headers have each function's contract, and
_share/doc/boxgate/docs/library.md_ has examples.
