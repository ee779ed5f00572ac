#include "report/plot.h"

#include "report/describe.h"
#include "report/markup.h"

#include <math.h>

enum { WIDTH = 500, HEIGHT = 230, LEFT = 58, RIGHT = 22, TOP = 8, BOTTOM = 24 };
enum { LETTER_WIDTH = 8, LINE_HEIGHT = 13 };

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

static void grid_line(const plot *self, double ms) {
    if (log_of(ms) < self->low || log_of(ms) > self->high)
        return;
    rule(self, "grid", ms);
    markup(self->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g %s</text>", LEFT - 6,
           y_of(self, ms) + 4, ms < 1 ? ms * 1e3 : ms, ms < 1 ? "µs" : "ms");
}

/* Over a narrow range the axis is nearly linear, so its lines are a round distance apart. */
static void draw_even_grid(const plot *self) {
    const double least = pow(10, self->low), most = pow(10, self->high);
    const double rough = (most - least) / 3, unit = pow(10, floor(log10(rough)));
    const double spacing = unit * (rough >= 5 * unit ? 5 : rough >= 2 * unit ? 2 : 1);
    for (int multiple = (int)ceil(least / spacing); multiple * spacing <= most; multiple++)
        grid_line(self, multiple * spacing);
}

static void draw_grid(const plot *self) {
    const double decades = self->high - self->low;
    if (decades < 0.6) {
        draw_even_grid(self);
        return;
    }

    const char *digits = decades < 1 ? "123457" : decades < 3 ? "125" : "1";
    for (int power = (int)floor(self->low); power <= (int)self->high; power++)
        for (const char *digit = digits; *digit; digit++)
            grid_line(self, (*digit - '0') * pow(10, power));
}

plot plot_begin(GString *out, const char *title, double least, double most, double limit) {
    const double low = log_of(limit > 0 ? fmin(least, limit) : least);
    const double high = log_of(fmax(most, limit));
    const double margin = fmax(0.14 * (high - low), 0.03);
    plot self = {.out = out, .low = low - margin, .high = high + margin};

    markup(out,
           "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
           "aria-label=\"%s\">",
           title, WIDTH, HEIGHT, title);
    draw_grid(&self);
    if (limit > 0) {
        rule(&self, "limit", limit);
        g_autofree char *label = describe_limit_beside(limit, limit);
        markup(out, "<text class=\"limit-label\" x=\"%d\" y=\"%.1f\">limit %s</text>", LEFT + 4,
               y_of(&self, limit) - 5, label);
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

static gboolean is_free(const plot *self, plot_box box) {
    for (const plot_box *other = self->labels; other < self->labels + self->label_count; other++)
        if (box.left < other->right && other->left < box.right &&
            fabs(box.baseline - other->baseline) < LINE_HEIGHT)
            return FALSE;
    return TRUE;
}

void plot_mark(plot *self, const char *style, double position, double before, double after,
               const char *label) {
    const double x = x_of(position);
    markup(self->out, "<path class=\"mark %s\" d=\"M%.1f %dV%d\"/>", style, x, TOP,
           HEIGHT - BOTTOM);

    /* Before the step the line is elsewhere, so that side is the better one if it is wide enough.
     */
    const double width = LETTER_WIDTH * (double)g_utf8_strlen(label, -1);
    const gboolean on_the_left = x - width > LEFT, rises = after > before;
    plot_box box = {.left = on_the_left ? x - width : x,
                    .right = on_the_left ? x : x + width,
                    .baseline = y_of(self, after) + (rises ? -12 : 20)};
    while (!is_free(self, box))
        box.baseline += rises ? -LINE_HEIGHT : LINE_HEIGHT;
    if (box.baseline < TOP || box.baseline > HEIGHT - BOTTOM || self->label_count == PLOT_LABELS)
        return;

    self->labels[self->label_count++] = box;
    markup(self->out,
           "<text class=\"mark-label %s\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
           style, on_the_left ? x - 5 : x + 5, box.baseline, on_the_left ? "end" : "start", label);
}

void plot_end(const plot *self) {
    g_string_append(self->out, "</svg></figure>\n");
}
