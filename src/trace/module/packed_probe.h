/* The probe that lttng-ust generates writes each field to the ring buffer by a call of its own.
 * Three events of a frame fall inside the stage span, so this one writes the same bytes at once. */
#ifndef BOXGATE_TRACE_MODULE_PACKED_PROBE_H
#define BOXGATE_TRACE_MODULE_PACKED_PROBE_H

#include <lttng/ust-events.h>

/* A static copy of plugin_span's `generated` provider, to register in its place. Filters, triggers
 * and very long names still go to the generated probe. Call once. */
const struct lttng_ust_probe_desc *packed_probe_for(const struct lttng_ust_probe_desc *generated);

#endif
