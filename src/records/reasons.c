#include "records/reasons.h"

const char *const gate_step_names[] = {
    "other", "connect", "lock",         "preflight", "modalix_preflight",
    "run",   "skip",    "parse_output", "compare",   NULL};

const char *reason_code(reason why) {
#define REASON_NAME(name) #name,
    static const char *const codes[] = {NULL, EACH_REASON(REASON_NAME)};
    return codes[why];
}

gboolean reason_is_regression(reason why) {
    return why != NO_REASON && g_str_has_prefix(reason_code(why), "REGRESSION_");
}

const char *reason_class(reason why) {
    if (why == NO_REASON)
        return NULL;
    if (reason_is_regression(why))
        return "REGRESSION";
    return g_str_has_prefix(reason_code(why), "ENV_") ? "ENV_BROKEN" : "HARNESS_ERROR";
}

reason reason_of_code(const char *code) {
    for (reason why = NO_REASON + 1; why < REASONS; why++)
        if (g_str_equal(code, reason_code(why)))
            return why;
    return NO_REASON;
}

const char *status_name(status value) {
    static const char *const names[] = {"PASS", "SKIP", "UNPROVEN", "FAIL"};
    return names[value];
}

status status_of_name(const char *name) {
    if (g_str_equal(name, "PASS"))
        return STATUS_PASS;
    return g_str_equal(name, "SKIP") ? STATUS_SKIP : STATUS_FAIL;
}
