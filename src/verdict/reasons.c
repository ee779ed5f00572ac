#include "verdict/reasons.h"

#include <glib.h>

const char *reason_code(reason why) {
#define REASON_NAME(name) #name,
    static const char *const codes[] = {NULL, EACH_REASON(REASON_NAME)};
    return codes[why];
}

const char *reason_class(reason why) {
    if (why == NO_REASON)
        return NULL;
    const char *code = reason_code(why);
    return g_str_has_prefix(code, "HARNESS_") ? "HARNESS_ERROR"
           : g_str_has_prefix(code, "ENV_")   ? "ENV_BROKEN"
                                              : "REGRESSION";
}

reason reason_of_code(const char *code) {
    for (reason why = NO_REASON + 1; why < REASONS; why++)
        if (g_str_equal(code, reason_code(why)))
            return why;
    return NO_REASON;
}

const char *status_name(status value) {
    return (const char *[]){"PASS", "SKIP", "FAIL"}[value];
}

status status_of_name(const char *name) {
    return g_str_equal(name, "PASS")   ? STATUS_PASS
           : g_str_equal(name, "SKIP") ? STATUS_SKIP
                                       : STATUS_FAIL;
}
