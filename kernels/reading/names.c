/* What arrays' names say of them. */
#include "kernels/reading/outputs.h"
#include "kernels/reading/prior_tables.h"

#include <strings.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Whether the name contains `word`, in either case. A "^" before the word allows no letter before
 * it, and a "$" after it none after. */
static bool has_word(const char *name, const char *word) {
    const bool at_start = *word == '^';
    word += at_start;
    const size_t length = strcspn(word, "$");
    for (const char *at = name; *at; at++)
        if ((*at | 0x20) == *word && strncasecmp(at, word, length) == 0 &&
            !(at_start && at > name && is_letter(at[-1])) &&
            !(word[length] && is_letter(at[length])))
            return true;
    return false;
}

static bool has_any(const bg_array *array, const char *const *words) {
    for (; *words; words++)
        if (has_word(bg_array_name(array), *words))
            return true;
    return false;
}

static bool is_any(const bg_array *array, const char *const *names) {
    for (; *names; names++)
        if (strcmp(bg_array_name(array), *names) == 0)
            return true;
    return false;
}

static bool ends_in(const bg_array *array, const char *ending) {
    const size_t length = strlen(bg_array_name(array));
    return length >= strlen(ending) && strcmp(array->name + length - strlen(ending), ending) == 0;
}

bg_extra_kind bg_extra_hinted(const bg_array *array) {
    if (has_any(array, WORDS("coef")))
        return BG_MASKS;
    if (has_any(array, WORDS("kpt", "keypoint")))
        return BG_KEYPOINTS;
    return has_any(array, WORDS("^angle")) ? BG_ROTATED : BG_BOXES_ALONE;
}

/* TensorFlow's are "BoxPredictor_0/ClassPredictor", so a word for classes outranks one for boxes.
 */
int bg_head_hinted(const bg_array *array) {
    if (has_any(array, WORDS("anchor", "prior", "default", "decoded")))
        return -1;
    if (has_any(array, WORDS("^obj$", "^objectness$")))
        return BG_OBJ;
    if (has_any(array, WORDS("conf", "cls", "class", "score", "logit")))
        return BG_CONF;
    if (has_any(array, WORDS("box", "regress", "^reg", "offset", "delta", "^dis$")) ||
        (has_any(array, WORDS("loc")) &&
         (has_any(array, WORDS("^loc")) || !has_any(array, WORDS("block")))))
        return BG_LOC;
    if (has_any(array, WORDS("proto")))
        return BG_PROTOTYPE;
    return bg_extra_hinted(array) ? BG_EXTRA : -1;
}

bool bg_array_is_geometry(const bg_array *array) {
    return is_any(array, WORDS("image_size", "input_size", "resize_factor", "pad"));
}

bool bg_array_is_quantisation(const bg_array *array) {
    return ends_in(array, "_scale") || ends_in(array, "_zero_point");
}

bool bg_array_is_priors(const bg_array *array) {
    return array->axes >= 2 && bg_prior_rows(array) > 0 &&
           has_any(array, WORDS("anchor", "prior", "default_box", "defaultbox", "dbox")) &&
           !has_any(array, WORDS("offset", "delta", "encod", "reg", "loc", "conf", "cls", "class",
                                 "score", "logit", "head"));
}

bool bg_array_is_anchors(const bg_array *array) {
    return is_any(array, WORDS("anchors", "anchor_grid"));
}

bool bg_array_is_tensor(const bg_array *array) {
    return array->axes >= 1 && !bg_array_is_geometry(array) && !bg_array_is_quantisation(array);
}

bool bg_array_is_named_as_positions(const bg_array *array) {
    return bg_array_is_priors(array) || has_any(array, WORDS("decoded"));
}

bool bg_array_is_companion(const bg_array *array) {
    return array && bg_outputs_check((bg_outputs){array, 1}, NULL) == BG_OK &&
           (bg_array_is_geometry(array) || bg_array_is_quantisation(array) ||
            bg_array_is_priors(array) || bg_array_is_anchors(array));
}
