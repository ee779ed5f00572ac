#include "records/identity.h"

const char *const subject_kind_names[] = {"unknown",  "builtin",  "provider",
                                          "external", "recorded", NULL};

const char *format_1_default(option_id id) {
    static const char *const defaults[OPT_COUNT] = {
        [OPT_SCORE_THRESHOLD] = "0.3",
        [OPT_IOU_THRESHOLD] = "0.6",
        [OPT_TOP_K] = "24",
        [OPT_SELECTION] = "best_class",
        [OPT_NMS] = "per_class",
        [OPT_CLIP] = "before_nms",
        [OPT_STORAGE] = "cblock",
        [OPT_KERNEL] = "auto",
        [OPT_VARIANCES] = "0.1,0.2",
        [OPT_WARMUP] = "25",
        [OPT_INPUT_CACHE] = "cold",
        [OPT_DISPATCH] = "continuation",
        [OPT_WORKERS] = "2",
        [OPT_STREAMS] = "1",
    };
    return defaults[id];
}

void work_clear(work_identity *self) {
    options_clear(&self->options);
    for (int id = 0; id < OPT_COUNT; id++)
        g_free(self->digests[id]);
}

static const char *value_in_format_1(const work_identity *work, option_id id) {
    return work->options.given[id] ? work->options.given[id] : format_1_default(id);
}

static gboolean file_differs(const work_identity *a, const work_identity *b, option_id id) {
    /* Format 1 has a digest only of a fixture that was measured. Of any other file it tells no more
     * than whether there was one. */
    if ((a->is_format_1 && !a->digests[id]) || (b->is_format_1 && !b->digests[id]))
        return !a->options.given[id] != !b->options.given[id];
    return g_strcmp0(a->digests[id], b->digests[id]) != 0;
}

gboolean work_option_differs(const work_identity *a, const work_identity *b, option_id id) {
    if (option_specs[id].role == ROLE_WORK_FILE)
        return file_differs(a, b, id);
    if (option_specs[id].role != ROLE_WORK)
        return FALSE;

    /* Format 1 wrote out defaults that later releases leave to the model. */
    if (a->is_format_1 || b->is_format_1)
        return g_strcmp0(value_in_format_1(a, id), value_in_format_1(b, id)) != 0;
    return g_strcmp0(a->options.given[id], b->options.given[id]) != 0;
}

static gboolean same_words(char *const *a, char *const *b) {
    return a && b ? g_strv_equal((const char *const *)a, (const char *const *)b) : a == b;
}

char *data_part_like(const char *data, const char *part) {
    g_auto(GStrv) parts = g_strsplit(data, " ", -1);
    for (char **next = parts; *next; next++)
        if (strncmp(*next, part, strcspn(part, ":") + 1) == 0)
            return g_strdup(*next);
    return NULL;
}

/* Which of a program's files are its output shows only in an attempt that got as far as writing
 * them, so an output matches anything. */
static gboolean part_differs(const char *part, const char *later_data) {
    g_autofree char *later = data_part_like(later_data, part);
    return !g_str_has_suffix(part, ":") &&
           (!later || (!g_str_has_suffix(later, ":") && !g_str_equal(part, later)));
}

static gboolean data_differs(char *const *before, char *const *after) {
    for (; before && after && *before && *after; before++, after++) {
        g_auto(GStrv) parts = g_strsplit(*before, " ", -1);
        for (char **part = parts; *part; part++)
            if (part_differs(*part, *after))
                return TRUE;
    }
    return FALSE;
}

const char *work_difference(const work_identity *a, const work_identity *b) {
    if (a->kind != SUBJECT_UNKNOWN && b->kind != SUBJECT_UNKNOWN && a->kind != b->kind)
        return "the kind of subject";
    if (!same_words(a->arguments, b->arguments))
        return "the arguments";
    if (data_differs(a->data, b->data))
        return "the data files";

    for (int id = 0; id < OPT_COUNT; id++)
        if (work_option_differs(a, b, id))
            return options_key(id);
    return NULL;
}

gboolean same_source(const work_identity *a, const work_identity *b) {
    return (a->kind == SUBJECT_RECORDED) == (b->kind == SUBJECT_RECORDED);
}

gboolean known_to_differ(const char *a, const char *b) {
    return a && b && !g_str_equal(a, b);
}

const char *limits_difference(const limits_identity *a, const limits_identity *b) {
    if (known_to_differ(a->profile_id, b->profile_id))
        return "the profile id";
    if (known_to_differ(a->board_class, b->board_class))
        return "the board class";
    return known_to_differ(a->baseline, b->baseline) ? "the limits" : NULL;
}

gboolean subject_is_known(const subject_identity *self) {
    return self->executable || self->provider || self->input;
}

gboolean subject_equal(const subject_identity *a, const subject_identity *b) {
    if (a->spans && b->spans)
        return g_str_equal(a->spans, b->spans);
    return subject_is_known(a) && g_strcmp0(a->executable, b->executable) == 0 &&
           g_strcmp0(a->provider, b->provider) == 0 && g_strcmp0(a->input, b->input) == 0 &&
           !known_to_differ(a->arguments, b->arguments) &&
           !known_to_differ(a->libraries, b->libraries);
}
