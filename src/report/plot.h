/* SVG plots of latency. The vertical axis is logarithmic, so a limit a hundred times the latency
 * leaves both legible. Positions along the other axis run from 0 to 1. */
#ifndef BOXGATE_REPORT_PLOT_H
#define BOXGATE_REPORT_PLOT_H

#include <glib.h>

enum { PLOT_COLUMNS = 400 }; /* about one for each pixel */

enum { PLOT_LABELS = 12 };

typedef struct {
    double left, right, baseline;
} plot_box;

typedef struct {
    GString *out;
    double low, high;             /* log10 of milliseconds */
    plot_box labels[PLOT_LABELS]; /* those of the marks so far */
    guint label_count;
} plot;

/* Draws the frame for values from `least` to `most`, and the limit unless that is 0. */
plot plot_begin(GString *out, const char *title, double least, double most, double limit);
void plot_tick(const plot *self, double position, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* `style` is a CSS class. */
void plot_line(const plot *self, const char *style, const double *positions, const double *ms,
               gsize count);
void plot_range(const plot *self, double position, double least, double most);
void plot_dot(const plot *self, const char *style, double position, double ms, const char *tooltip);
/* A vertical line where the level changes, with a label beside the new one if there is room. */
void plot_mark(plot *self, const char *style, double position, double before, double after,
               const char *label);
void plot_end(const plot *self);

#endif
