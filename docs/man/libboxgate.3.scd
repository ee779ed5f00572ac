libboxgate(3)

# NAME

libboxgate - box decoding for SSD and YOLO detectors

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

Describe a model's head tensors in a configuration, and create a plan once. A recipe,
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

# SEE ALSO

*boxgate*(1). The headers have each function's contract, and
_share/doc/boxgate/docs/library.md_ has examples.
