#include "data/values.h"

#include "data/words.h"
#include "text/date.h"
#include "text/spelling.h"

#include <math.h>

#define SPARSE_FROM 8 /* inputs a column, on average */
#define YEAR 31556952 /* seconds, on average */

static miniml_value_state find_category(const miniml_column *column, miniml_text text,
                                        size_t *category) {
    *category = miniml_find_word(&column->categories, miniml_plain_word(text));
    if (*category == MINIML_NOWHERE && column->pooled)
        *category = column->categories.count;
    return *category == MINIML_NOWHERE ? MINIML_VALUE_UNSEEN : MINIML_VALUE_KNOWN;
}

void miniml_value_read(miniml_value *value, const miniml_column *column, miniml_text text,
                       char point) {
    value->state = MINIML_VALUE_KNOWN;
    if (column->role == MINIML_ROLE_CATEGORY) { /* most are spelled just as in training */
        value->as.category = miniml_names_find(&column->categories, text);
        if (value->as.category != MINIML_NOWHERE)
            return;
    }
    if (column->role == MINIML_ROLE_NUMBER &&
        (miniml_spells_number(text, point, &value->as.number) ||
         miniml_undress(text, point, &column->dress, &value->as.number)))
        value->state = isfinite(value->as.number) ? MINIML_VALUE_KNOWN : MINIML_VALUE_BAD;
    else if (miniml_spells_missing(text))
        value->state = MINIML_VALUE_MISSING;
    else if (column->role == MINIML_ROLE_CATEGORY)
        value->state = find_category(column, text, &value->as.category);
    else if (column->role == MINIML_ROLE_WORDS)
        value->as.words = text;
    else if (column->role == MINIML_ROLE_NUMBER ||
             !miniml_spells_date(text, column->dates.day_first, &value->as.seconds))
        value->state = column->lenient || miniml_spells_no_number(text) ? MINIML_VALUE_MISSING
                                                                        : MINIML_VALUE_BAD;
}

bool miniml_schema_is_sparse(const miniml_schema *schema) {
    return schema->word_inputs || schema->inputs > SPARSE_FROM * miniml_max(schema->slot_count, 8);
}

size_t miniml_value_room(const miniml_column *column, const miniml_value *value) {
    if (column->role != MINIML_ROLE_WORDS)
        return column->role == MINIML_ROLE_DATE ? column->width : 1;
    const size_t bytes = value->state == MINIML_VALUE_KNOWN ? value->as.words.length : 0;
    return miniml_min(column->width, miniml_times(bytes, MINIML_FEATURES_A_BYTE));
}

static void put(miniml_raw_row *row, size_t input, float value) {
    if (!row->indexes) {
        row->values[input] = value;
    } else if (value != 0) {
        row->indexes[row->count] = (uint32_t)input;
        row->values[row->count++] = value;
    }
}

static int64_t phase_of(int64_t seconds, int64_t period) {
    return (seconds % period + period) % period;
}

/* Two triangle waves a quarter apart place a time in its period, with no seam and no libm. */
static size_t put_cycle(miniml_raw_row *row, size_t input, int64_t seconds, int64_t period) {
    for (int64_t lag = 0; lag < period / 2; lag += period / 4) {
        const int64_t height = 4 * phase_of(seconds - lag, period) - 2 * period;
        put(row, input++, (float)((height < 0 ? -height : height) - period) / (float)period);
    }
    return input;
}

static void put_date(const miniml_column *column, int64_t seconds, miniml_raw_row *row) {
    const miniml_dates *dates = &column->dates;
    size_t input = column->input;
    if (dates->parts & MINIML_DATE_TREND) {
        const int64_t held = seconds < dates->earliest ? dates->earliest
                             : seconds > dates->latest ? dates->latest
                                                       : seconds;
        put(row, input++, (float)(held - dates->earliest) / MINIML_DAY);
    }
    if (dates->parts & MINIML_DATE_YEAR)
        input = put_cycle(row, input, seconds, YEAR);
    if (dates->parts & MINIML_DATE_WEEK) { /* from Monday; 1970 began on a Thursday */
        const int64_t day = MINIML_DAY;
        put(row, input + (size_t)(phase_of(seconds + 3 * day, 7 * day) / day), 1);
        input += 7;
    }
    if (dates->parts & MINIML_DATE_DAY)
        put_cycle(row, input, seconds, MINIML_DAY);
}

void miniml_value_write(const miniml_column *column, const miniml_value *value,
                        miniml_raw_row *row) {
    if (value->state != MINIML_VALUE_KNOWN)
        put(row, column->input, column->fill);
    else if (column->role == MINIML_ROLE_NUMBER)
        put(row, column->input, value->as.number);
    else if (column->role == MINIML_ROLE_CATEGORY)
        put(row, column->input + value->as.category, 1);
    else if (column->role == MINIML_ROLE_DATE)
        put_date(column, value->as.seconds, row);
    else
        row->count += miniml_words_count(value->as.words, column->width, row->tally, column->input,
                                         row->indexes + row->count, row->values + row->count);
}
