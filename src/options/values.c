/* Checking a value, giving it its one spelling, and reading it back. */
#include "options/table.h"

#include "kernels/fail.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n\r\f\v"

/* Numbers have a decimal point in every locale. glibc does not allocate the C locale. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", NULL);
}

static int choice_position(const option_spec *spec, const char *word) {
    for (int i = 0; word && spec->choices[i]; i++)
        if (strcmp(spec->choices[i], word) == 0)
            return i;
    return -1;
}

static double seconds_per(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].seconds;
    return NAN;
}

static bg_status spell_number(FILE *spelling, const option_spec *spec, const char *text,
                              bg_error *error) {
    const bool whole = spec->kind == OPTION_INTEGER || spec->kind == OPTION_SIZES;
    char *end;
    double value = strtod(text, &end);
    if (spec->kind == OPTION_DURATION)
        value *= seconds_per(end);
    else if (*end && !(spec->kind == OPTION_PERCENT && strcmp(end, "%") == 0))
        value = NAN;
    if (end == text || !(value >= spec->min && value <= spec->max) ||
        (whole && value != floor(value)))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%.500s' is not a %s from %.15g to %.15g%s", text,
                       whole ? "whole number" : "number", spec->min, spec->max,
                       spec->kind == OPTION_DURATION ? " seconds (units: ms, s, m, h)" : "");

    fprintf(spelling, "%.15g", value + 0.0);
    return BG_OK;
}

/* Where the item after the one at `item` starts, or NULL. `length` is set to this one's. */
static const char *next_item(const option_spec *spec, const char *item, size_t *length) {
    /* Anchors are published as "10,13 16,30; 30,61 ...", and are pasted in that way. */
    const char *separators = spec->kind == OPTION_PAIRS   ? ",;" BLANKS
                             : spec->kind == OPTION_SIZES ? "x"
                                                          : ",";
    *length = strcspn(item, separators);
    const char *next = item + *length + strspn(item + *length, BLANKS);
    while (*length > 0 && strchr(BLANKS, item[*length - 1]))
        --*length;

    if (!*next)
        return NULL;
    next += strchr(separators, *next) != NULL;
    return next + strspn(next, BLANKS);
}

static size_t count_items(const option_spec *spec, const char *text) {
    size_t count = 0, length;
    for (const char *item = text; item; item = next_item(spec, item, &length))
        count++;
    return count;
}

static bool is_right_length(const option_spec *spec, size_t count) {
    if (spec->kind == OPTION_PAIRS)
        return count % 2 == 0;
    if (spec->kind == OPTION_REALS)
        return count == 2 || count == 4;
    return count == count_items(spec, spec->argument);
}

static bg_status spell_list(FILE *spelling, const option_spec *spec, const char *text,
                            bg_error *error) {
    const char *item = text + strspn(text, BLANKS);
    if (!is_right_length(spec, count_items(spec, item)))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%.500s' does not have the form %s", text,
                       spec->argument);

    bg_status status = BG_OK;
    while (item && status == BG_OK) {
        size_t length;
        const char *next = next_item(spec, item, &length);
        char *number = strndup(item, length);
        status = number ? spell_number(spelling, spec, number, error)
                        : BG_FAIL(error, BG_ERROR_MEMORY, "out of memory");
        free(number);

        if (next)
            fputc(spec->kind == OPTION_SIZES ? 'x' : ',', spelling);
        item = next;
    }
    return status;
}

static bg_status refuse_choice(const option_spec *spec, const char *text, bg_error *error) {
    char choices[256] = "";
    for (size_t i = 0, used = 0; spec->choices[i]; i++, used = strlen(choices))
        snprintf(choices + used, sizeof choices - used, "%s%s", i ? "|" : "", spec->choices[i]);
    return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%.500s' is not one of %s", text, choices);
}

static bg_status spell(FILE *spelling, const option_spec *spec, const char *text, bg_error *error) {
    if (!*text && spec->kind != OPTION_LINE)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "the value is empty");
    switch (spec->kind) {
    case OPTION_INTEGER:
    case OPTION_REAL:
    case OPTION_PERCENT:
    case OPTION_DURATION:
        return spell_number(spelling, spec, text, error);
    case OPTION_SIZES:
    case OPTION_REALS:
    case OPTION_PAIRS:
        return spell_list(spelling, spec, text, error);
    case OPTION_CHOICE:
        if (choice_position(spec, text) < 0)
            return refuse_choice(spec, text, error);
        break;
    case OPTION_FLAG:
        if (strcmp(text, "true") != 0 && strcmp(text, "false") != 0)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%.500s' is neither true nor false", text);
        break;
    case OPTION_PATH:
    case OPTION_FILE:
    case OPTION_LINE:
    case OPTION_TEXT:
        break;
    }
    fputs(text, spelling);
    return BG_OK;
}

bg_status options_store(options *self, option_id id, const char *text, bg_error *error) {
    const option_repeat again = self->given[id] ? option_specs[id].again : AGAIN_REPLACES;
    if (again == AGAIN_IS_REFUSED)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "it can be given only once");

    char *spelled;
    size_t size;
    FILE *spelling = open_memstream(&spelled, &size);
    if (!spelling)
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory");

    if (again == AGAIN_ADDS)
        fprintf(spelling, "%s,", self->given[id]);
    const locale_t callers = uselocale(c_locale());
    const bg_status status = spell(spelling, &option_specs[id], text, error);
    uselocale(callers);
    fclose(spelling);

    free(status == BG_OK ? self->given[id] : spelled);
    if (status == BG_OK)
        self->given[id] = spelled;
    return status;
}

void options_clear(options *self) {
    for (int id = 0; id < OPT_COUNT; id++)
        free(self->given[id]);
    *self = (options){0};
}

const char *options_text(const options *self, option_id id) {
    return self->given[id] ? self->given[id] : option_specs[id].fallback;
}

double options_real(const options *self, option_id id) {
    const char *text = options_text(self, id);
    return text ? strtod_l(text, NULL, c_locale()) : 0;
}

int64_t options_integer(const options *self, option_id id) {
    return (int64_t)options_real(self, id);
}

bool options_flag(const options *self, option_id id) {
    const char *text = options_text(self, id);
    return text && strcmp(text, "true") == 0;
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

unsigned options_list(const options *self, option_id id, double *numbers, unsigned room) {
    const option_spec *spec = &option_specs[id];
    unsigned count = 0;
    size_t length;
    for (const char *item = options_text(self, id); item; item = next_item(spec, item, &length)) {
        if (count < room)
            numbers[count] = strtod_l(item, NULL, c_locale());
        count++;
    }
    return count;
}

unsigned options_numbers(const options *self, option_id id, double numbers[4]) {
    return options_list(self, id, numbers, 4);
}
