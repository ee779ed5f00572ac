/* samples.csv: one row for each measured frame. */
#ifndef BOXGATE_SAMPLES_SAMPLES_H
#define BOXGATE_SAMPLES_SAMPLES_H

#include "base/sheet.h"
#include "samples/pages.h"

#define SAMPLES_FILE "samples.csv"
#define PHASES_FILE "phases.csv" /* beside it, from the instrumented program */
#define SAMPLES_MAX 10000000

typedef struct {
    gint64 frame_id, release_ns, stage_begin_ns, backend_begin_ns, backend_end_ns, stage_end_ns;
    gint64 cpu_wait_ns;    /* how much of the stage span was spent waiting for a CPU */
    guint32 stream, input; /* `input` is an index into the names */
    guint32 candidates, boxes, preemptions, page_faults;
    gint32 cpu;
} sample;

typedef struct {
    sample *rows;
    gsize count;
    GPtrArray *inputs;  /* names */
    gboolean has_waits; /* else cpu_wait_ns was not recorded, and is 0 */
    pages memory;       /* of the rows */
} samples;

typedef enum {
    SPAN_BACKEND,
    SPAN_STAGE,
    SPAN_COMPONENTS,                 /* the two above are components; the two below are not */
    SPAN_RESPONSE = SPAN_COMPONENTS, /* from a frame's release to the end of its stage */
    SPAN_LATENESS,                   /* from its release to its admission */
} span_kind;

typedef struct {
    const char *id, *phase, *title;
} span_component;

extern const span_component span_components[SPAN_COMPONENTS];

/* What Neat's newer programs call the backend span. */
#define BACKEND_ENVELOPE "boxdecode_backend_wall_v2.execution_envelope_wall"

/* The id of the component that a trace's kernel_name stands for. */
const char *component_of_kernel(const char *kernel_name);

/* The same, and "backend" and "stage" stand for the two usual spans. */
const char *component_named(const char *name);

/* The span of the component with this id, or -1. */
int span_of_component(const char *id);

gint64 sample_begin(const sample *row, span_kind span);
gint64 sample_end(const sample *row, span_kind span);
double sample_ms(const sample *row, span_kind span);

/* How much of a wait that fell somewhere in `whole_ns` must have fallen in a part of that time. */
gint64 wait_within(gint64 wait_ns, gint64 whole_ns, gint64 part_ns);

/* The least that the frame waited for a CPU within the span. */
double sample_wait_ms(const sample *row, span_kind span);

/* Room for `capacity` rows, which costs memory only as it is filled. NULL if there is none. */
samples *samples_new(gsize capacity);
void samples_free(samples *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(samples, samples_free)

/* Makes more room if need be, which may move the rows. Fails past SAMPLES_MAX. */
gboolean samples_append(samples *self, const sample *row, GError **error);

gboolean samples_write(const samples *self, const char *path, GError **error);

/* Takes the columns with or without the last, cpu_wait_ns. Refuses another header, a malformed row,
 * no rows, a repeated frame of a stream, and times that are out of order within a frame. */
samples *samples_of_sheet(sheet rest, GError **error);
samples *samples_parse(GBytes *file, GError **error);
samples *samples_read(const char *path, GError **error);

/* Adds up to a value that tells whether two sets of spans are the same, in any order. */
guint64 span_fingerprint(gint64 frame_id, gint64 begin_ns, gint64 end_ns);

#endif
