/* Setting options, and combining sets of them. */
#include "options/options.h"

#include "base/error.h"

gboolean options_set(options *self, option_id id, const char *text, const char *base,
                     GError **error) {
    g_autofree char *absolute = NULL;
    if (option_specs[id].kind == OPTION_PATH && *text) {
        g_autofree char *absolute_base = g_canonicalize_filename(base ? base : ".", NULL);
        absolute = g_canonicalize_filename(text, absolute_base);
    }

    bg_error refusal;
    return options_store(self, id, absolute ? absolute : text, &refusal) == BG_OK ||
           FAIL(error, "%s", refusal.message);
}

void options_inherit(options *self, const options *weaker) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (!self->given[id])
            self->given[id] = g_strdup(weaker->given[id]);
}

void options_fill_defaults(options *self, option_groups groups) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (!self->given[id] && (option_specs[id].group & groups))
            self->given[id] = g_strdup(option_specs[id].fallback);
}
