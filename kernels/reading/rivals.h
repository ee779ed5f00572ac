/* The readings that may be advised in place of a refused one, and the words that offer them. */
#ifndef BOXGATE_KERNELS_READING_RIVALS_H
#define BOXGATE_KERNELS_READING_RIVALS_H

#include "kernels/reading/tried.h"

enum { BG_MOST_RIVALS = 8 };

/* How a configuration differs from the given one. */
typedef struct {
    char options[400];
    uint32_t remedies; /* the options that overrule its recipe */
    bool swaps_axes;   /* it overrules a recipe's own box order */
} bg_difference;

typedef struct {
    bg_difference difference;
    bg_tried tried;
} bg_rival_reading;

/* None beats another, and each has a recipe of its own. Either all hold or all are untested. */
typedef struct {
    uint32_t count;
    bg_rival_reading items[BG_MOST_RIVALS];
} bg_rivals;

/* Takes over the plan, and keeps the reading unless it fails or is beaten. */
void bg_rivals_consider(bg_rivals *rivals, const bg_difference *difference, bg_tried tried);
bool bg_rivals_hold(const bg_rivals *rivals);
void bg_rivals_clear(bg_rivals *rivals);

/* Appends a line of options for each of the likeliest, and names the rest. Adds nothing for none.
 */
void bg_rivals_offer(const bg_rivals *rivals, char *text, size_t size);

#endif
