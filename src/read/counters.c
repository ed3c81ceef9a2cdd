/* Numbers that only name or count the rows. A model would learn the file's order from them. */
#include "read/inputs.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

#define FIRST_ROWS 64
#define FEWEST_ROWS 16    /* in which a column can show by its numbers alone what it is */
#define WIDEST_GAP 50     /* that filtering leaves in a counter, on average */
#define LONGEST_SWEEP 200 /* rows of an experiment that raises one setting by even steps */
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

/* A column of counts, none negative. */
typedef struct counts {
    size_t different, rises; /* values; and rows that have more than the row before */
    double least, most, gap; /* the last is the mean step between different values */
    bool even;               /* all those steps are the same */
    bool runs;               /* they only rise, or only fall, between neighbours of one label */
    bool parts_classes;      /* in their order, the label seldom changes */
} counts;

static const int *labels_of(const miniml_reading *reading) {
    return reading->kind == MINIML_KIND_CLASSIFIER ? reading->targets.labels : NULL;
}

static bool are_few_changes(const miniml_reading *reading, size_t changes) {
    return labels_of(reading) && changes <= miniml_max(reading->cells.rows / 20, 2);
}

/* In the file's order. Counts that were put together class by class may start again with each.
 * False if they are no counts, or if they `repeat` and do not run. */
static bool follow_rows(counts *found, const miniml_reading *reading, size_t column, bool repeat) {
    const int *labels = labels_of(reading);
    size_t rises = 0, falls = 0, stalls = 0, changes = 0;
    for (size_t row = 0; row < reading->cells.rows; row++) {
        const float value = *miniml_held_cell(reading, row, column);
        const float last = *miniml_held_cell(reading, row - (row > 0), column);
        const bool same = row && labels && labels[row] == labels[row - 1];
        if (!is_count(value) || (repeat && (!labels || stalls || (rises && falls))))
            return false;
        found->rises += value > last;
        rises += same && value > last;
        falls += same && value < last;
        stalls += same && value == last && value < EXACT;
        changes += row && !same;
    }
    found->runs = !(rises && falls) && !stalls && rises + falls >= FEWEST_ROWS;
    found->parts_classes = found->runs && are_few_changes(reading, changes);
    return true;
}

/* In their own order. `items` has room for twice the rows. */
static void follow_values(counts *found, const miniml_reading *reading, size_t column,
                          uint64_t *items) {
    const int *labels = labels_of(reading);
    const size_t rows = reading->cells.rows;
    size_t changes = 0;
    double widest = 0;
    for (size_t row = 0; row < rows; row++)
        items[row] = miniml_sort_item(miniml_float_rank(*miniml_held_cell(reading, row, column)),
                                      labels ? (uint32_t)labels[row] : 0);
    miniml_sort(items, rows);
    found->least = found->most = miniml_ranked_float(miniml_item_rank(items[0]));
    found->different = 1;
    for (size_t i = 1; i < rows; i++) {
        const double value = miniml_ranked_float(miniml_item_rank(items[i]));
        found->different += value > found->most;
        widest = fmax(widest, value - found->most);
        found->most = value;
        changes += (uint32_t)items[i] != (uint32_t)items[i - 1];
    }
    found->gap = (found->most - found->least) / fmax((double)found->different - 1, 1);
    found->even = widest == found->gap;
    found->parts_classes |= are_few_changes(reading, changes);
}

/* Whether they start at 0, 1,000, 10,000 or the like, but for a few rows that were filtered out. */
static bool start_as_counters_do(const counts *found) {
    double origin = 0;
    for (uint64_t power = 1000; power < (uint64_t)EXACT && (double)power <= found->least;
         power *= 10)
        origin = (double)power;
    return found->least - origin <= 1 + 8 * (found->gap - 1) + (double)found->different / 100;
}

static bool count_rows(const counts *found, const miniml_reading *reading) {
    const double rows = (double)reading->cells.rows;
    /* Measurements that lay so close together would repeat: twenty times, by chance alone. */
    const bool packed = found->different == reading->cells.rows && found->gap < fmax(2, rows / 40);
    if (reading->kind == MINIML_KIND_REGRESSOR)
        return packed && found->gap < 2 && start_as_counters_do(found);
    const bool steps =
        found->runs && (found->even || found->gap <= WIDEST_GAP || found->least >= (double)EXACT);
    return (packed || steps) && (start_as_counters_do(found) || found->parts_classes ||
                                 (found->even && rows >= LONGEST_SWEEP));
}

static bool are_serial_numbers(const counts *found, const miniml_reading *reading, size_t column) {
    const size_t rows = reading->cells.rows;
    const bool years = reading->kind == MINIML_KIND_REGRESSOR && found->most <= 2100;
    return !column && !reading->schema->names.count && rows >= 100 && found->least >= 1000 &&
           !years && rows - found->different < rows / 10 && found->rises > rows / 10 * 7;
}

miniml_status miniml_find_counter(const miniml_reading *reading, size_t column) {
    const char **account = &reading->held[column].account;
    counts found = {0};
    if (miniml_has_named_ids(reading, column))
        *account = MINIML_AS_IDS;
    if (*account || reading->cells.rows < FEWEST_ROWS)
        return MINIML_OK;
    /* Most columns show at once that they repeat, and that spares going down them. */
    const bool repeats = first_repeats(reading, column) > FIRST_ROWS / 8;
    if (!follow_rows(&found, reading, column, repeats))
        return MINIML_OK;
    uint64_t *items =
        miniml_allocate(&reading->runtime.allocator, reading->cells.rows, 2 * sizeof *items);
    if (!items)
        return MINIML_NO_MEMORY(reading->error);
    follow_values(&found, reading, column, items);
    miniml_release(items);
    if (count_rows(&found, reading))
        *account = MINIML_AS_COUNTER;
    else if (are_serial_numbers(&found, reading, column))
        *account = MINIML_AS_IDS;
    return MINIML_OK;
}
