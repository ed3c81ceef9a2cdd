/* Dates and times of day, in their usual spellings. docs/columns.md lists them. */
#ifndef MINIML_TEXT_DATE_H
#define MINIML_TEXT_DATE_H

#include "text/names.h"

#define MINIML_DAY 86400 /* seconds */

/* Whether all of `text` is a date, a time or both, and then its whole `seconds` on the clock that
 * wrote it, since the start of 1970 or of the day. `day_first` says how to take 01/02/2024: if it
 * is MINIML_AUTO, a date that could go either way is none. */
bool miniml_spells_date(miniml_text text, int day_first, int64_t *seconds);

#endif
