/* The header of a table of spans: where it is, and what its headings say. */
#ifndef BOXGATE_SAMPLES_HEADINGS_H
#define BOXGATE_SAMPLES_HEADINGS_H

#include "samples/durations.h"

/* A heading such as stage_ms, "Stage (ms)" or stage[us]. */
typedef struct {
    char *name;            /* without the unit */
    double unit_ns;        /* 0 if it gives none */
    const char *component; /* the chosen id or usual span that the name stands for, or NULL */
} span_heading;

span_heading heading_of(const char *text, const span_choice *choice);
void heading_clear(span_heading *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(span_heading, heading_clear)

/* 0 if the word is no unit of time. */
double unit_in_ns(const char *word, gsize length);

/* But for case, and for whether spaces, hyphens or underscores join the words. */
gboolean same_heading(const char *a, const char *b);

typedef struct {
    sheet start;              /* at the header's row, with the table's separator */
    gboolean is_samples;      /* whether it is that of samples.csv */
    gboolean has_only_others; /* whether its spans are all others than those chosen */
} table_header;

gboolean header_find(const char *text, const span_choice *choice, table_header *found,
                     GError **error);

#endif
