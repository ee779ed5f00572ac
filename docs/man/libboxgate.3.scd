libboxgate(3)

# NAME

libboxgate - SSD box decoding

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

Describe a model's head tensors in a configuration, and create a plan once. Any number of
threads can then decode with it, each with a workspace of the size that the plan gives.
Decoding allocates nothing. A call that fails returns a status and fills in a message.

The headers have each function's contract, and _share/doc/boxgate/docs/library.md_ has an
example.

# SEE ALSO

*boxgate*(1)
