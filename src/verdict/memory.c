#include "verdict/memory.h"

#include <math.h>

/* A decoder that is only warming up is slow on fewer inputs, or by less. */
enum { FEWEST_INPUTS = 3, TIMES_SLOWER = 4 };

void memory_check(const observation *seen, attempt_result *result) {
    /* The stage holds the backend span, so its limit binds that span too. */
    double limit_ms = NAN;
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_statistics *component = result_component(result, span_components[span].id);
        limit_ms = fmin(limit_ms, component ? component_limit_ms(component) : NAN);
    }

    const measured_facts *measured = &result->printed.measured;
    guint remembered = 0;
    first_decode sum = {0};
    for (guint i = 0; observed_builtin(seen) && i < measured->first_decodes.count; i++) {
        const first_decode input = measured->first_decodes.items[i];
        if (input.first_ms > limit_ms && input.first_ms > TIMES_SLOWER * input.repeat_ms) {
            remembered++;
            sum = (first_decode){sum.first_ms + input.first_ms, sum.repeat_ms + input.repeat_ms};
        }
    }

    if (remembered >= FEWEST_INPUTS && 2 * remembered > measured->first_decodes.count)
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                     "The provider seems to remember its answers. For %u inputs, the first decode "
                     "took %.3g ms on average, which is over the limit of %g ms, and the repeats "
                     "took %.3g ms. Every frame of a camera is new, so turn its cache off.",
                     remembered, sum.first_ms / remembered, limit_ms, sum.repeat_ms / remembered);
}
