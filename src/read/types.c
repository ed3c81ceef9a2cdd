/* What each input column holds: numbers, categories, dates, words, or nothing to learn from. A
 * first file's cells decide, unless an option does, and a later file's are checked against that.
 * docs/columns.md has the rules. */
#include "read/inputs.h"

#include "base/memory.h"
#include "data/medians.h"
#include "data/words.h"
#include "text/date.h"
#include "text/spelling.h"

#include <math.h>

#define POOLED_FROM 100 /* categories */
#define MOST_KEPT 1000  /* of those, when the rest are pooled */
#define COMMON 3        /* cells that a category then needs */

/* One column, in the rows that were kept. */
typedef struct survey {
    miniml_reading *reading;
    size_t index;
    miniml_column *column;
    miniml_held *held;
    size_t *counts;           /* the cells of each text; 0 if it spells a missing cell */
    size_t numbers, filled;   /* cells that are held as numbers; and the others that counts has */
    size_t different;         /* texts that have a count */
    size_t words, first_word; /* cells whose text would not be missing among numbers; one's text */
} survey;

static miniml_text text_of(const survey *found, size_t text) {
    return miniml_names_get(&found->held->texts, text);
}

static bool is_word(const survey *found, size_t text) {
    return found->counts[text] && !miniml_spells_no_number(text_of(found, text));
}

/* Release its `counts` afterwards. */
static miniml_status take_survey(survey *found, miniml_reading *reading, size_t index) {
    miniml_held *held = &reading->held[index];
    *found = (survey){.reading = reading,
                      .index = index,
                      .column = &reading->schema->columns[index],
                      .held = held};
    found->counts =
        miniml_allocate_zeros(&reading->runtime.allocator, held->texts.count, sizeof(size_t));
    if (!found->counts)
        return MINIML_NO_MEMORY(reading->error);
    for (size_t row = 0; row < reading->cells.rows; row++) {
        const size_t text = miniml_held_text(reading, row, index);
        ++*(text == MINIML_NOWHERE ? &found->numbers : &found->counts[text]);
    }
    for (size_t i = held->texts.count; i-- > 0;) {
        if (miniml_spells_missing(text_of(found, i)))
            found->counts[i] = 0;
        found->filled += found->counts[i];
        found->different += found->counts[i] > 0;
        if (is_word(found, i)) {
            found->words += found->counts[i];
            found->first_word = i;
        }
    }
    return MINIML_OK;
}

static void blame(const survey *found, miniml_fault fault, size_t text) {
    found->held->fault = fault;
    found->held->example = text;
}

/* ---- Dates -------------------------------------------------------------------------------------
 */

/* The cells that are no dates in this order, and the first of their texts. */
static size_t count_undated(const survey *found, int day_first, size_t *first) {
    size_t cells = 0;
    int64_t seconds;
    for (size_t i = 0; i < found->held->texts.count && cells <= found->words / 2; i++) {
        if (is_word(found, i) && !miniml_spells_date(text_of(found, i), day_first, &seconds)) {
            *first = cells ? *first : i;
            cells += found->counts[i];
        }
    }
    return cells;
}

/* Settles the order of day and month, unless it is `known`. Returns the cells that are no dates. */
static size_t order_dates(const survey *found, int known) {
    int *day_first = &found->column->dates.day_first;
    size_t firsts[2] = {0, 0}, unclear = 0;
    *day_first = found->reading->options.day_first;
    if (*day_first == MINIML_AUTO)
        *day_first = known;
    size_t undated = count_undated(found, *day_first, &unclear);
    if (*day_first == MINIML_AUTO && undated) {
        const size_t by_month = count_undated(found, 0, &firsts[0]);
        const size_t by_day = count_undated(found, 1, &firsts[1]);
        if (!by_month && !by_day) {
            blame(found, MINIML_FAULT_DAY_OR_MONTH, unclear);
            return 0;
        }
        *day_first = by_day < by_month;
        undated = miniml_min(by_day, by_month);
        unclear = firsts[*day_first];
    } else if (*day_first == MINIML_AUTO) { /* 13/02 alone is clear, but still shows the order */
        const bool by_month = !count_undated(found, 0, firsts);
        if (by_month != !count_undated(found, 1, firsts))
            *day_first = !by_month;
    }
    if (undated)
        blame(found, MINIML_FAULT_NO_DATE, unclear);
    return undated;
}

/* A cycle becomes inputs only if training goes round it often enough to tell it from a trend. */
static void learn_dates(const survey *found) {
    miniml_dates *dates = &found->column->dates;
    int64_t seconds, some = 0;
    size_t count = 0;
    double sum = 0;
    for (size_t i = 0; i < found->held->texts.count; i++) {
        if (!found->counts[i] || !miniml_spells_date(text_of(found, i), dates->day_first, &seconds))
            continue;
        if (!count)
            some = dates->earliest = dates->latest = seconds;
        dates->earliest = seconds < dates->earliest ? seconds : dates->earliest;
        dates->latest = seconds > dates->latest ? seconds : dates->latest;
        dates->parts |= (seconds - some) % MINIML_DAY ? MINIML_DATE_DAY : 0;
        count += found->counts[i];
        sum += (double)(seconds - some) * (double)found->counts[i];
    }
    const int64_t days = (dates->latest - dates->earliest) / MINIML_DAY;
    dates->parts |= (days >= 13 ? MINIML_DATE_WEEK : 0) | (days >= 540 ? MINIML_DATE_YEAR : 0);
    if (days >= 28 || !dates->parts) {
        dates->parts |= MINIML_DATE_TREND;
        found->column->fill =
            (float)(((double)(some - dates->earliest) + sum / (double)count) / MINIML_DAY);
    }
    found->column->role = MINIML_ROLE_DATE;
}

/* ---- Words and categories ----------------------------------------------------------------------
 */

static void learn_words(const survey *found) {
    found->column->role = MINIML_ROLE_WORDS;
    found->column->width = miniml_words_buckets(miniml_names_bytes(&found->held->texts),
                                                !miniml_is_supervised(found->reading->kind));
}

/* Whether the texts read as prose, and not as codes or as names, whose few words have capitals. */
static bool is_prose(const survey *found) {
    size_t texts = 0, words = 0, small = 0, bytes = 0;
    for (size_t i = 0; i < found->held->texts.count && bytes < (size_t)1 << 16; i++) {
        const miniml_text text = text_of(found, i);
        for (size_t at = 0; found->counts[i] && at < text.length; at++) {
            const unsigned char byte = (unsigned char)text.at[at];
            const bool starts = byte > ' ' && (!at || (unsigned char)text.at[at - 1] <= ' ');
            const bool unspaced = byte >= 0xe0 && at / 3 % 2; /* two characters to a word */
            words += starts || unspaced;
            small += unspaced || (starts && (byte >= 0x80 || (byte >= 'a' && byte <= 'z')));
        }
        texts += found->counts[i] > 0;
        bytes += text.length;
    }
    return words >= 6 * texts || bytes > 80 * texts || (words * 2 > 5 * texts && small * 3 > words);
}

/* Lists each category once, noted with its cells. Unless `as_spelled`, case does not part them. */
static bool list_categories(const survey *found, bool as_spelled, miniml_names *all) {
    for (size_t i = 0; i < found->held->texts.count; i++) {
        if (!found->counts[i])
            continue;
        const miniml_text word = miniml_plain_word(text_of(found, i));
        size_t index = as_spelled ? MINIML_NOWHERE : miniml_find_word(all, word);
        if (index == MINIML_NOWHERE)
            index = miniml_names_add(all, word, &found->reading->runtime.allocator);
        if (index == MINIML_NOWHERE)
            return false;
        all->entries[index].note += found->counts[i];
    }
    return true;
}

/* The cells that a category needs if the rare ones are pooled. */
static size_t find_common(const miniml_names *all) {
    for (size_t least = COMMON;; least += 1 + least / 8) {
        size_t kept = 0;
        for (size_t i = 0; i < all->count; i++)
            kept += all->entries[i].note >= least;
        if (kept <= MOST_KEPT)
            return least;
    }
}

/* Keeps those of `all` that have `least` cells, and counts their `cells`. */
static bool keep_categories(const survey *found, const miniml_names *all, size_t least,
                            size_t *cells) {
    const miniml_allocator *allocator = &found->reading->runtime.allocator;
    miniml_names kept = {0};
    bool fine = true;
    for (size_t i = 0; fine && i < all->count; i++) {
        if (all->entries[i].note >= least) {
            fine = miniml_names_add(&kept, miniml_names_get(all, i), allocator) != MINIML_NOWHERE;
            *cells += all->entries[i].note;
        }
    }
    fine = fine && miniml_names_sort(&found->column->categories, &kept, allocator);
    found->column->role = all->count ? MINIML_ROLE_CATEGORY : MINIML_ROLE_NUMBER;
    found->column->pooled = kept.count < all->count;
    miniml_names_release(&kept);
    return fine;
}

static miniml_status learn_categories(const survey *found, bool named) {
    miniml_names all = {0};
    size_t cells = 0;
    if (named && found->different > MINIML_MAX_CATEGORIES)
        return MINIML_REFUSE_AT(found->reading, MINIML_ERROR_LIMIT, 0, found->index,
                                "there are more categories than the limit of %zu",
                                MINIML_MAX_CATEGORIES);
    bool fine = list_categories(found, named, &all);
    const bool many = all.count > POOLED_FROM || (all.count >= 5 && all.count == found->filled) ||
                      (all.count > 20 && all.count * 2 > found->filled);
    fine = fine && keep_categories(found, &all, many && !named ? find_common(&all) : 1, &cells);
    miniml_names_release(&all);
    if (cells * 10 < found->filled)
        found->held->account = MINIML_AS_IDS;
    else if (!named && !miniml_is_supervised(found->reading->kind) &&
             found->reading->options.preset != MINIML_PRESET_DETECTOR)
        blame(found, MINIML_FAULT_LABEL, found->first_word);
    return fine ? MINIML_OK : MINIML_NO_MEMORY(found->reading->error);
}

/* ---- A first file ------------------------------------------------------------------------------
 */

/* Whether a column of numbers and words holds codes, such as 2 and 3+, or text in which some cells
 * happen to be numbers. Otherwise it holds measurements, and the words are strays. */
static bool is_spelled(const survey *found) {
    if (found->words >= found->numbers)
        return found->words > 1;
    float least = INFINITY, most = -INFINITY;
    for (size_t row = 0; row < found->reading->cells.rows; row++) {
        const float value = *miniml_held_cell(found->reading, row, found->index);
        if (!isnan(value) && value != floorf(value))
            return false;
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return found->words > 1 && found->words * 50 > found->numbers &&
           (found->different > 3 || most - least <= 20);
}

static miniml_status learn_texts(const survey *found) {
    const size_t different = found->different, cells = found->filled;
    if (order_dates(found, MINIML_AUTO) * 10 <= found->words) {
        learn_dates(found);
        return MINIML_OK;
    }
    found->held->fault = MINIML_FAULT_NONE;
    found->column->dates.day_first = 0;
    const bool varied = different > MOST_KEPT || (different >= 5 && different * 2 > cells) ||
                        (different > POOLED_FROM && different * 20 > cells);
    if ((varied || found->reading->cells.columns == 1) && is_prose(found))
        learn_words(found);
    else if (different > 2 && miniml_are_dressed_numbers(&found->held->texts))
        blame(found, MINIML_FAULT_DRESSED, found->first_word);
    else
        return learn_categories(found, false);
    return MINIML_OK;
}

static miniml_status learn_column(const survey *found) {
    miniml_reading *reading = found->reading;
    miniml_column *column = found->column;
    if (column->role == MINIML_ROLE_WORDS)
        learn_words(found);
    else if (column->role == MINIML_ROLE_CATEGORY)
        return found->index < reading->spelled_count && reading->spelled[found->index]
                   ? learn_texts(found)
                   : learn_categories(found, true);
    else if (column->lenient && found->words && !found->numbers)
        blame(found, MINIML_FAULT_ALL_WORDS, found->first_word);
    else if (column->lenient || !found->words)
        column->lenient &= found->words > 0;
    else if (!found->numbers)
        return learn_texts(found);
    else
        blame(found, MINIML_FAULT_NO_NUMBER, found->first_word);
    return MINIML_OK;
}

miniml_status miniml_types_respell(miniml_reading *reading, bool *again) {
    const miniml_schema *schema = reading->schema;
    *again = false;
    for (size_t i = 0; !reading->first_inputs && i < schema->column_count; i++) {
        survey found;
        if (!reading->held[i].texts.count || schema->columns[i].lenient)
            continue;
        MINIML_TRY(take_survey(&found, reading, i));
        const bool spelled = found.numbers && found.words && is_spelled(&found);
        miniml_release(found.counts);
        if (spelled && !*again)
            reading->spelled = miniml_allocate_zeros(&reading->runtime.allocator,
                                                     schema->column_count, sizeof(bool));
        if (spelled && !reading->spelled)
            return MINIML_NO_MEMORY(reading->error);
        if (spelled)
            *again = reading->spelled[i] = true;
    }
    reading->spelled_count = *again ? schema->column_count : 0;
    return MINIML_OK;
}

/* The first column that is left out names the rows, if its cells are still known exactly. */
static miniml_status take_ids(miniml_reading *reading, size_t index) {
    miniml_dataset *dataset = reading->dataset;
    reading->schema->columns[index].role = MINIML_ROLE_ID;
    for (size_t row = 0; row < reading->cells.rows; row++) {
        const size_t text = miniml_held_text(reading, row, index);
        char number[MINIML_NUMBER_SIZE];
        miniml_text id = {number, 0};
        if (text != MINIML_NOWHERE) {
            id = miniml_names_get(&reading->held[index].texts, text);
        } else if (*miniml_held_cell(reading, row, index) < 16777216) {
            id.length = miniml_print_float(number, *miniml_held_cell(reading, row, index));
        } else {
            miniml_names_release(&dataset->ids);
            return MINIML_OK;
        }
        if (!miniml_names_append(&dataset->ids, id, &dataset->allocator))
            return MINIML_NO_MEMORY(reading->error);
    }
    miniml_dataset_name_ids(dataset, index);
    return MINIML_OK;
}

/* If no other input is left, the last of these must be what the caller means to learn from. */
static miniml_status leave_out_ids(miniml_reading *reading) {
    miniml_schema *schema = reading->schema;
    size_t kept = 0, ids = miniml_schema_count(schema, MINIML_ROLE_ID);
    for (size_t slot = 0; slot < schema->slot_count; slot++) {
        const size_t index = schema->slots[slot];
        miniml_column *column = &schema->columns[index];
        miniml_held *held = &reading->held[index];
        const bool needed = !kept && slot + 1 == schema->slot_count;
        if (held->account && (!needed || column->role == MINIML_ROLE_CATEGORY)) {
            miniml_names_release(&column->categories);
            *column = (miniml_column){.role = MINIML_ROLE_IGNORED};
            if (needed)
                learn_words(&(survey){.reading = reading, .column = column, .held = held});
        }
        if (needed || !held->account) {
            held->account = NULL;
            column->slot = kept++;
        } else if (!ids++) {
            MINIML_TRY(take_ids(reading, index));
        }
    }
    return miniml_schema_order(schema, reading->error);
}

static miniml_status learn_medians(miniml_reading *reading) {
    const miniml_matrix *cells = &reading->cells;
    float *medians = miniml_allocate(&reading->runtime.allocator, cells->columns, sizeof *medians);
    const bool fine =
        medians && miniml_find_medians(&(miniml_subset){cells, NULL, cells->rows, NULL}, medians);
    for (size_t slot = 0; fine && slot < cells->columns; slot++)
        miniml_schema_slot(reading->schema, slot)->fill = medians[slot];
    miniml_release(medians);
    return fine ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

static miniml_status learn_types(miniml_reading *reading) {
    const miniml_schema *schema = reading->schema;
    MINIML_TRY(learn_medians(reading));
    for (size_t slot = 0; slot < schema->slot_count; slot++) {
        const size_t index = schema->slots[slot];
        miniml_column *column = &schema->columns[index];
        survey found;
        if (!reading->held[index].texts.count) {
            if (reading->is_table && !column->lenient)
                MINIML_TRY(miniml_find_counter(reading, index));
            column->lenient = false;
            continue;
        }
        MINIML_TRY(take_survey(&found, reading, index));
        const bool counts = !column->lenient && found.numbers == reading->cells.rows;
        miniml_status status = learn_column(&found);
        miniml_release(found.counts);
        if (!status && counts && reading->is_table)
            status = miniml_find_counter(reading, index);
        MINIML_TRY(status);
    }
    MINIML_TRY(miniml_refuse_faults(reading));
    return leave_out_ids(reading);
}

/* ---- A later file ------------------------------------------------------------------------------
 */

/* With no target, a table that has a first column of zeros, which libsvm did not show, is as wide
 * as one that has a target instead. */
static miniml_status check_zero_column(const miniml_reading *reading) {
    if (!miniml_first_counted_from_1(reading) || !reading->target_by_place ||
        !reading->options.keep_unlabelled ||
        !miniml_schema_count(reading->schema, MINIML_ROLE_TARGET))
        return MINIML_OK;
    for (size_t row = 0; row < reading->cells.rows; row++)
        if (*miniml_held_cell(reading, row, reading->schema->slots[0]) != 0)
            return MINIML_OK;
    return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                         "there is one column more than the inputs, and the first is all 0; if the "
                         "last is the target, name it in the option \"target\"" MINIML_OTHER_BASE);
}

static miniml_status check_types(miniml_reading *reading) {
    for (size_t slot = 0; slot < reading->schema->slot_count; slot++) {
        const size_t index = reading->schema->slots[slot];
        const miniml_column *column = &reading->schema->columns[index];
        const bool number = column->role == MINIML_ROLE_NUMBER && !column->lenient;
        survey found;
        if (number && reading->by_place && miniml_has_named_ids(reading, index))
            return MINIML_REFUSE_CELL(reading, 0, index,
                                      "the name and the numbers look like ids; name the column in "
                                      "the option \"id\" or, if it is an input, rename it");
        if (!reading->held[index].texts.count || (!number && column->role != MINIML_ROLE_DATE))
            continue;
        MINIML_TRY(take_survey(&found, reading, index));
        if (!number)
            order_dates(&found, column->dates.day_first);
        else if (found.words)
            blame(&found, MINIML_FAULT_NO_NUMBER, found.first_word);
        miniml_release(found.counts);
    }
    MINIML_TRY(miniml_refuse_faults(reading));
    return check_zero_column(reading);
}

miniml_status miniml_types_settle(miniml_reading *reading) {
    return reading->first_inputs ? check_types(reading) : learn_types(reading);
}
