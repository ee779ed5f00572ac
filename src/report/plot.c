#include "report/plot.h"

#include "report/markup.h"

#include <math.h>

enum { WIDTH = 500, HEIGHT = 230, LEFT = 58, RIGHT = 22, TOP = 8, BOTTOM = 24 };

static double log_of(double ms) {
    return log10(CLAMP(ms, 1e-6, 1e12));
}

static double x_of(double position) {
    return LEFT + position * (WIDTH - LEFT - RIGHT);
}

static double y_of(const plot *self, double ms) {
    return TOP + (self->high - log_of(ms)) / (self->high - self->low) * (HEIGHT - TOP - BOTTOM);
}

static void rule(const plot *self, const char *style, double ms) {
    markup(self->out, "<path class=\"%s\" d=\"M%d %.1fH%d\"/>", style, LEFT, y_of(self, ms),
           WIDTH - RIGHT);
}

static void draw_grid(const plot *self) {
    double decades = self->high - self->low;
    const char *digits = decades < 1 ? "123457" : decades < 3 ? "125" : "1";
    for (int power = (int)floor(self->low); power <= (int)self->high; power++)
        for (const char *digit = digits; *digit; digit++) {
            double ms = (*digit - '0') * pow(10, power);
            if (log_of(ms) < self->low || log_of(ms) > self->high)
                continue;
            rule(self, "grid", ms);
            markup(self->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g %s</text>",
                   LEFT - 6, y_of(self, ms) + 4, ms < 1 ? ms * 1e3 : ms, ms < 1 ? "µs" : "ms");
        }
}

plot plot_begin(GString *out, const char *title, double least, double most, double limit) {
    plot self = {out, log_of(limit > 0 ? fmin(least, limit) : least) - 0.15,
                 log_of(fmax(most, limit)) + 0.2};
    markup(out,
           "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
           "aria-label=\"%s\">",
           title, WIDTH, HEIGHT, title);
    draw_grid(&self);
    if (limit > 0) {
        rule(&self, "limit", limit);
        markup(out, "<text class=\"limit-label\" x=\"%d\" y=\"%.1f\">limit %g ms</text>", LEFT + 4,
               y_of(&self, limit) - 5, limit);
    }
    return self;
}

void plot_tick(const plot *self, double position, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *label = g_strdup_vprintf(format, values);
    va_end(values);
    markup(self->out,
           "<path class=\"grid\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\" "
           "text-anchor=\"middle\">%s</text>",
           x_of(position), TOP, HEIGHT - BOTTOM, x_of(position), HEIGHT - 8, label);
}

void plot_line(const plot *self, const char *style, const double *positions, const double *ms,
               gsize count) {
    markup(self->out, "<polyline class=\"line %s\" points=\"", style);
    for (gsize i = 0; i < count; i++)
        g_string_append_printf(self->out, "%.1f,%.1f ", x_of(positions[i]), y_of(self, ms[i]));
    g_string_append(self->out, "\"/>");
}

void plot_range(const plot *self, double position, double least, double most) {
    g_string_append_printf(self->out, "<path class=\"range\" d=\"M%.1f %.1fV%.1f\"/>",
                           x_of(position), y_of(self, least), y_of(self, most));
}

void plot_dot(const plot *self, const char *style, double position, double ms,
              const char *tooltip) {
    markup(self->out,
           "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"><title>%s</title></circle>", style,
           x_of(position), y_of(self, ms), tooltip);
}

void plot_end(const plot *self) {
    g_string_append(self->out, "</svg></figure>\n");
}
