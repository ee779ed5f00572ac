/* Options as Neat's environment variables. */
#include "options/options.h"

#include "base/error.h"

const char *options_variable(option_id id) {
    return option_specs[id].variable;
}

gboolean options_from_variable(options *self, option_id id, const char *variable, GError **error) {
    const char *text = g_getenv(variable);
    if (self->given[id] || !text || !*text)
        return TRUE;
    if (option_specs[id].kind == OPTION_FLAG)
        text = g_str_equal(text, "1") || g_ascii_strcasecmp(text, "true") == 0 ? "true" : "false";
    return options_set(self, id, text, self->given[OPT_REPO_ROOT], error) ||
           FAIL_IN(error, variable);
}

gboolean options_from_environment(options *self, option_groups groups, GError **error) {
    for (int id = 0; id < OPT_COUNT; id++)
        if ((option_specs[id].group & groups) && options_variable(id) &&
            !options_from_variable(self, id, options_variable(id), error))
            return FALSE;
    return TRUE;
}
