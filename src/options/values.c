/* Checking a value, giving it its one spelling, and reading it back. */
#include "options/options.h"

#include "base/error.h"

#include <math.h>

static int choice_position(const option_spec *spec, const char *word) {
    for (int i = 0; word && spec->choices[i]; i++)
        if (g_str_equal(spec->choices[i], word))
            return i;
    return -1;
}

static double seconds_per(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_str_equal(unit, units[i].name))
            return units[i].seconds;
    return NAN;
}

static gboolean append_number(GString *spelling, const option_spec *spec, const char *text,
                              GError **error) {
    gboolean whole = spec->kind == OPTION_INTEGER || spec->kind == OPTION_SIZES;
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (spec->kind == OPTION_DURATION)
        value *= seconds_per(end);
    else if (*end)
        value = NAN;
    if (end == text || !(value >= spec->min && value <= spec->max) ||
        (whole && value != floor(value)))
        return FAIL(error, "'%s' is not a %s from %.15g to %.15g%s", text,
                    whole ? "whole number" : "number", spec->min, spec->max,
                    spec->kind == OPTION_DURATION ? " seconds (units: ms, s, m, h)" : "");
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(spelling, g_ascii_formatd(digits, sizeof digits, "%.15g", value + 0.0));
    return TRUE;
}

static gboolean is_right_length(const option_spec *spec, guint count) {
    if (spec->kind == OPTION_PAIRS)
        return count > 0 && count % 2 == 0;
    if (spec->kind == OPTION_REALS)
        return count == 2 || count == 4;

    g_auto(GStrv) axes = g_strsplit(spec->argument, "x", -1);
    return count == g_strv_length(axes);
}

static gboolean append_list(GString *spelling, const option_spec *spec, const char *text,
                            GError **error) {
    const char *separator = spec->kind == OPTION_SIZES ? "x" : ",";
    /* Anchors are published as "10,13 16,30; 30,61 ...", and are pasted in that way. */
    const char *pattern = spec->kind == OPTION_PAIRS ? "\\s*[,;\\s]\\s*" : separator;
    g_autofree char *stripped = g_strstrip(g_strdup(text));
    g_auto(GStrv) parts = g_regex_split_simple(pattern, stripped, G_REGEX_RAW, 0);
    if (!is_right_length(spec, g_strv_length(parts)))
        return FAIL(error, "'%s' does not have the form %s", text, spec->argument);

    for (guint i = 0; parts[i]; i++) {
        g_string_append(spelling, i ? separator : "");
        if (!append_number(spelling, spec, g_strstrip(parts[i]), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean spell(GString *spelling, const option_spec *spec, const char *text,
                      const char *base, GError **error) {
    if (!*text)
        return FAIL(error, "the value is empty");
    switch (spec->kind) {
    case OPTION_INTEGER:
    case OPTION_REAL:
    case OPTION_DURATION:
        return append_number(spelling, spec, text, error);
    case OPTION_SIZES:
    case OPTION_REALS:
    case OPTION_PAIRS:
        return append_list(spelling, spec, text, error);
    case OPTION_PATH: {
        g_autofree char *absolute_base = g_canonicalize_filename(base ? base : ".", NULL);
        g_autofree char *absolute = g_canonicalize_filename(text, absolute_base);
        g_string_append(spelling, absolute);
        return TRUE;
    }
    case OPTION_CHOICE:
        if (choice_position(spec, text) < 0) {
            g_autofree char *choices = g_strjoinv("|", (char **)spec->choices);
            return FAIL(error, "'%s' is not one of %s", text, choices);
        }
        break;
    case OPTION_FLAG:
        if (!g_str_equal(text, "true") && !g_str_equal(text, "false"))
            return FAIL(error, "'%s' is neither true nor false", text);
        break;
    case OPTION_TEXT:
        break;
    }
    g_string_append(spelling, text);
    return TRUE;
}

gboolean options_set(options *self, option_id id, const char *text, const char *base,
                     GError **error) {
    g_autoptr(GString) spelling = g_string_new("");
    if (!spell(spelling, &option_specs[id], text, base, error))
        return FALSE;
    g_free(self->given[id]);
    self->given[id] = g_strdup(spelling->str);
    return TRUE;
}

void options_clear(options *self) {
    for (int id = 0; id < OPT_COUNT; id++)
        g_clear_pointer(&self->given[id], g_free);
}

void options_inherit(options *self, const options *weaker) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (!self->given[id])
            self->given[id] = g_strdup(weaker->given[id]);
}

void options_fill_defaults(options *self, option_groups groups) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (!self->given[id] && (option_specs[id].group & groups))
            self->given[id] = g_strdup(option_specs[id].fallback);
}

const char *options_text(const options *self, option_id id) {
    return self->given[id] ? self->given[id] : option_specs[id].fallback;
}

double options_real(const options *self, option_id id) {
    const char *text = options_text(self, id);
    return text ? g_ascii_strtod(text, NULL) : 0;
}

gint64 options_integer(const options *self, option_id id) {
    return (gint64)options_real(self, id);
}

gboolean options_flag(const options *self, option_id id) {
    return g_strcmp0(options_text(self, id), "true") == 0;
}

int options_choice(const options *self, option_id id) {
    return choice_position(&option_specs[id], options_text(self, id));
}

const char *options_word(option_id id, int position) {
    return option_specs[id].choices[position];
}

enum { FP16_CHOICE = BG_FP32 + 1 };

int options_dtype(const options *self) {
    const int choice = options_choice(self, OPT_DTYPE);
    return choice == FP16_CHOICE ? BG_FP16 : choice;
}

const char *options_dtype_word(bg_dtype dtype) {
    return options_word(OPT_DTYPE, dtype == BG_FP16 ? FP16_CHOICE : (int)dtype);
}

GArray *options_list(const options *self, option_id id) {
    const char *text = options_text(self, id);
    g_auto(GStrv) parts = g_strsplit_set(text ? text : "", "x,", -1);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (char **part = parts; *part; part++) {
        double number = g_ascii_strtod(*part, NULL);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

guint options_numbers(const options *self, option_id id, double numbers[4]) {
    g_autoptr(GArray) list = options_list(self, id);
    guint count = MIN(list->len, 4);
    for (guint i = 0; i < count; i++)
        numbers[i] = g_array_index(list, double, i);
    return count;
}
