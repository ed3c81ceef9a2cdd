/* How a file's input cells are held until all of them are read, so that no column's type need be
 * guessed from its first rows. Each takes one float. One that is no number is a NaN, whose payload
 * is its index among the column's different texts. */
#ifndef MINIML_READ_INPUTS_H
#define MINIML_READ_INPUTS_H

#include "data/values.h"
#include "read/reading.h"

#define MINIML_QUIET_NAN UINT32_C(0x7fc00000)
#define MINIML_MAX_TEXTS ((size_t)1 << 22) /* as many as a payload can tell apart */

#define MINIML_AS_IDS "left out as ids"
#define MINIML_AS_COUNTER "left out as a row counter"

/* Why a column cannot be read as it is. */
typedef enum miniml_fault {
    MINIML_FAULT_NONE = 0,
    MINIML_FAULT_NO_NUMBER,
    MINIML_FAULT_DRESSED,
    MINIML_FAULT_NO_DATE,
    MINIML_FAULT_DAY_OR_MONTH,
    MINIML_FAULT_LABEL,
    MINIML_FAULT_ALL_WORDS
} miniml_fault;

typedef struct miniml_held {
    size_t place;         /* in a row of the reading's cells */
    miniml_names texts;   /* each noted with the line that first had it */
    miniml_value *values; /* of each text, in the end */
    const char *account;  /* why the column is left out, unless an option says so */
    bool has_plain;       /* a target has had a number with no unit */
    miniml_fault fault;
    size_t example; /* a text that shows the fault */
} miniml_held;

static inline float *miniml_held_cell(const miniml_reading *reading, size_t row, size_t column) {
    return &reading->cells.values[row * reading->cells.stride + reading->held[column].place];
}

/* The index of a cell's text; MINIML_NOWHERE for a number. */
static inline size_t miniml_held_text(const miniml_reading *reading, size_t row, size_t column) {
    uint32_t bits;
    memcpy(&bits, miniml_held_cell(reading, row, column), sizeof bits);
    return (bits & MINIML_QUIET_NAN) == MINIML_QUIET_NAN ? bits ^ MINIML_QUIET_NAN : MINIML_NOWHERE;
}

/* ---- counters.c ---- */

/* Whether a column of numbers holds ids by its name and its first cells. */
bool miniml_has_named_ids(const miniml_reading *reading, size_t column);

/* Gives a column of numbers an `account` if they only count or name the rows. */
miniml_status miniml_find_counter(const miniml_reading *reading, size_t column);

/* ---- account.c ---- */

/* Fails if any column has a fault, with one message for them all. */
miniml_status miniml_refuse_faults(const miniml_reading *reading);

#endif
