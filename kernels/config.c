#include <boxgate/decode.h>

const char *bg_version(void) {
    return BOXGATE_VERSION;
}

bg_config bg_config_default(void) {
    return (bg_config){
        .score_threshold = (float)BG_DEFAULT_SCORE_THRESHOLD,
        .iou_threshold = (float)BG_DEFAULT_IOU_THRESHOLD,
        .top_k = BG_DEFAULT_TOP_K,
    };
}
