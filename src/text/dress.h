/* Numbers as a spreadsheet shows them: "$1,200.50", "(3 400 €)", "46%", "12 kg". */
#ifndef MINIML_TEXT_DRESS_H
#define MINIML_TEXT_DRESS_H

#include "text/names.h"

typedef struct miniml_dress {
    char point;    /* the decimal mark; 0 for a column of plain numbers */
    char unit[16]; /* a currency before the digits, or anything after them; may be empty */
} miniml_dress;

/* Whether `text` is a finite number with one unit at most, and any thousands in groups of three.
 * A percentage gives its fraction, and brackets make a number negative. */
bool miniml_spells_dressed(miniml_text text, char point, miniml_dress *dress, float *value);

/* The same, for a number that has the unit of `dress` or none. */
bool miniml_undress(miniml_text text, char point, const miniml_dress *dress, float *value);

/* Whether a number would mean the same without the unit, as with a currency but not "%" or "k". */
bool miniml_is_light_dress(const miniml_dress *dress);

#endif
