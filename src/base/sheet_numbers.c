/* The numbers in a sheet's cells. */
#include "base/sheet.h"

#include <math.h>

/* So many fit a guint64. */
enum { WHOLE_DIGITS = 19 };

static gsize digits_at(const char *at, const char *end) {
    const char *next = at;
    while (next < end && *next >= '0' && *next <= '9')
        next++;
    return (gsize)(next - at);
}

gboolean sheet_integer(sheet_cell cell, gint64 *value) {
    const gboolean negative = cell.length > 0 && *cell.at == '-';
    const gsize digits = cell.length - (gsize)negative;
    if (digits == 0 || digits > WHOLE_DIGITS)
        return FALSE;

    guint64 magnitude = 0;
    for (const char *at = cell.at + negative; at < cell.at + cell.length; at++) {
        if (*at < '0' || *at > '9')
            return FALSE;
        magnitude = magnitude * 10 + (guint64)(*at - '0');
    }
    if (magnitude > G_MAXINT64)
        return FALSE;
    *value = negative ? -(gint64)magnitude : (gint64)magnitude;
    return TRUE;
}

static const char *next_mark(const char *at, const char *end) {
    while (at < end && *at != '.' && *at != ',')
        at++;
    return at;
}

decimal_mark sheet_decimal_mark(sheet_cell number) {
    const char *end = number.at + number.length;
    const char *digits = number.at + (number.length > 0 && strchr("+-", *number.at));
    const char *first = next_mark(digits, end);
    if (first == end)
        return MARK_NONE;

    /* A number has one decimal mark, and it comes last. */
    const gboolean is_point = *first == '.';
    if (next_mark(first + 1, end) < end)
        return is_point ? MARK_COMMA : MARK_POINT;

    const gboolean could_lead_a_group = first > digits && first - digits <= 3 && *digits != '0';
    if (could_lead_a_group && end - first == 4 && digits_at(first + 1, end) == 3)
        return is_point ? MARK_POINT_OR_GROUP : MARK_COMMA_OR_GROUP;
    return is_point ? MARK_POINT : MARK_COMMA;
}

/* Python writes a whole number as 3.0, which says nothing of its precision. */
static int finest_of(const char *fraction, gsize digits) {
    return digits == 1 && *fraction == '0' ? 0 : -(int)digits;
}

/* Nearly every number is digits with a mark, and those need no strtod(). Past 15 digits, the last
 * bit may differ from its result. */
static gboolean read_plain(sheet_cell cell, char mark, sheet_figure *number) {
    static const double tens[WHOLE_DIGITS] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,
                                              1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
                                              1e14, 1e15, 1e16, 1e17, 1e18};
    if (cell.length == 0 || cell.length > WHOLE_DIGITS)
        return FALSE;

    const char *end = cell.at + cell.length, *fraction = NULL;
    guint64 digits = 0;
    for (const char *at = cell.at; at < end; at++) {
        if (*at >= '0' && *at <= '9')
            digits = digits * 10 + (guint64)(*at - '0');
        else if (*at == mark && !fraction && cell.length > 1)
            fraction = at + 1;
        else
            return FALSE;
    }

    const gsize decimals = fraction ? (gsize)(end - fraction) : 0;
    *number = (sheet_figure){(double)digits / tens[decimals], finest_of(fraction, decimals)};
    return TRUE;
}

/* The length of the mark at `at` if that could group thousands, and otherwise 0. */
static gsize group_mark_at(const char *at, const char *end, char mark) {
    const char *const marks[] = {mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++) {
        const gsize length = strlen(marks[i]);
        if ((gsize)(end - at) >= length && memcmp(at, marks[i], length) == 0)
            return length;
    }
    return 0;
}

/* Copies the number as C writes it. */
static gboolean spell_plainly(sheet_cell cell, char mark, char *plain, gsize room) {
    const char *end = cell.at + cell.length;
    gsize length = 0;
    gboolean may_group = *cell.at != '0';
    for (const char *at = cell.at; at < end; at++) {
        const gsize group = g_ascii_isdigit(*at) ? 0 : group_mark_at(at, end, mark);
        if (group > 0 && (length == 0 || !may_group || digits_at(at + group, end) != 3))
            return FALSE;
        at += group;

        if (length + 1 == room || !*at || !strchr("0123456789+-.,eE", *at))
            return FALSE;
        may_group &= *at != mark;
        plain[length++] = (char)(*at == mark ? '.' : *at);
    }
    plain[length] = '\0';
    return TRUE;
}

gboolean sheet_number(sheet_cell cell, char mark, sheet_figure *number) {
    if (read_plain(cell, mark, number))
        return TRUE;

    char plain[80], *end;
    if (cell.length == 0 || g_ascii_isalpha(*cell.at) ||
        !spell_plainly(cell, mark, plain, sizeof plain))
        return FALSE;
    number->value = g_ascii_strtod(plain, &end);
    if (end == plain || *end || !isfinite(number->value))
        return FALSE;

    const char *point = strchr(plain, '.'), *exponent = strpbrk(plain, "eE");
    const gint64 power = exponent ? g_ascii_strtoll(exponent + 1, NULL, 10) : 0;
    number->finest = (int)CLAMP(power, -400, 400);
    if (point)
        number->finest += finest_of(point + 1, digits_at(point + 1, end));
    return TRUE;
}
