/* Whether this machine is fit to measure on. */
#ifndef BOXGATE_BENCH_DOCTOR_H
#define BOXGATE_BENCH_DOCTOR_H

#include "base/json.h"

typedef struct {
    const char *name;
    json_t *value; /* NULL if the machine does not give it */
    char *summary; /* the value in words */
    gboolean ok;
    const char *advice; /* what to do if it is not */
} doctor_check;

typedef struct {
    json_t *machine; /* from host_facts() */
    GArray *checks;  /* of doctor_check; the first is the CPU */
} doctor_report;

/* Takes about half a second, and measures, so the caller holds the measurement lock. */
doctor_report doctor_examine(void);

json_t *doctor_report_to_json(const doctor_report *self);

void doctor_report_clear(doctor_report *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(doctor_report, doctor_report_clear)

#endif
