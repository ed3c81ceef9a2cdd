/* Numbers that only name or count the rows. A model would learn the file's order from them. */
#include "read/inputs.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

#define FIRST_ROWS 64
#define FEWEST_ROWS 16    /* in which a column can show by its numbers alone what it is */
#define EXACT 16777216.0F /* past this, different whole numbers may be the same float */

static bool is_id_name(miniml_text name) {
    if (name.length < 2 ||
        !miniml_text_alike((miniml_text){name.at + name.length - 2, 2}, miniml_text_of("id")))
        return strcmp(name.at, "Unnamed: 0") == 0; /* pandas' row numbers, read and saved again */
    const char *id = name.at + name.length - 2;
    return id == name.at || strchr(" _.-", id[-1]) ||
           (*id == 'I' && id[-1] >= 'a' && id[-1] <= 'z');
}

static bool is_count(float value) {
    return value >= 0 && value == floorf(value);
}

/* How many of the first rows repeat an earlier one; all of them if any is not a count. */
static size_t first_repeats(const miniml_reading *reading, size_t column) {
    size_t repeats = 0;
    for (size_t row = 0; row < miniml_min(reading->cells.rows, FIRST_ROWS); row++) {
        const float value = *miniml_held_cell(reading, row, column);
        if (!is_count(value) || repeats > FIRST_ROWS / 8)
            return FIRST_ROWS;
        size_t other = 0;
        while (other < row && *miniml_held_cell(reading, other, column) != value)
            other++;
        repeats += other < row && value < EXACT;
    }
    return repeats;
}

bool miniml_has_named_ids(const miniml_reading *reading, size_t column) {
    const miniml_names *names = &reading->schema->names;
    return names->count && reading->cells.rows >= 8 &&
           is_id_name(miniml_names_get(names, column)) && !first_repeats(reading, column);
}

/* Whether the counts rise, or fall, from each row to the next that has the same label. Those of a
 * file that was put together class by class may start again with each. */
static bool runs_within_labels(const miniml_reading *reading, size_t column) {
    const int *labels = reading->targets.labels;
    size_t rises = 0, falls = 0;
    for (size_t row = 1; row < reading->cells.rows; row++) {
        const float value = *miniml_held_cell(reading, row, column);
        const float last = *miniml_held_cell(reading, row - 1, column);
        const bool same = labels[row] == labels[row - 1];
        rises += same && value > last;
        falls += same && value < last;
        if (!is_count(value) || (rises && falls) || (same && value == last && value < EXACT))
            return false;
    }
    return rises + falls >= FEWEST_ROWS;
}

/* `items` has room for twice the rows. */
static const char *judge_counts(const miniml_reading *reading, size_t column, uint64_t *items) {
    const size_t rows = reading->cells.rows;
    size_t rises = 0, repeats = 0;
    for (size_t row = 0; row < rows; row++) {
        const float value = *miniml_held_cell(reading, row, column);
        if (!is_count(value))
            return NULL;
        items[row] = miniml_sort_item(miniml_float_rank(value), 0);
        rises += row && items[row] > items[row - 1];
    }
    miniml_sort(items, rows);
    for (size_t row = 1; row < rows; row++)
        repeats += items[row] == items[row - 1];
    const double least = miniml_ranked_float(miniml_item_rank(items[0])), count = (double)rows;
    const double most = miniml_ranked_float(miniml_item_rank(items[rows - 1]));
    const bool years = reading->kind == MINIML_KIND_REGRESSOR && least >= 1500 && most <= 2100;
    /* Measurements that lay so close together would repeat: twenty times, by chance alone. */
    if (!repeats && !years && most - least < count * fmax(2, count / 40))
        return MINIML_AS_COUNTER;
    const bool serial = !column && !reading->schema->names.count && rows >= 100 && least >= 1000 &&
                        repeats < rows / 10 && rises > rows / 10 * 7;
    return serial ? MINIML_AS_IDS : NULL;
}

miniml_status miniml_find_counter(const miniml_reading *reading, size_t column) {
    const char **account = &reading->held[column].account;
    if (miniml_has_named_ids(reading, column))
        *account = MINIML_AS_IDS;
    else if (reading->kind == MINIML_KIND_CLASSIFIER && reading->targets.labels &&
             runs_within_labels(reading, column))
        *account = MINIML_AS_COUNTER;
    if (*account || reading->cells.rows < FEWEST_ROWS ||
        first_repeats(reading, column) > FIRST_ROWS / 8)
        return MINIML_OK;
    uint64_t *items =
        miniml_allocate(&reading->runtime.allocator, reading->cells.rows, 2 * sizeof *items);
    if (!items)
        return MINIML_NO_MEMORY(reading->error);
    *account = judge_counts(reading, column, items);
    miniml_release(items);
    return MINIML_OK;
}
