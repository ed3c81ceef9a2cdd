/* A file's input columns, from their cells to the matrix that a model sees.
 *
 * Until the end, each column takes one float a row. A cell that is no number is a NaN whose payload
 * is a code: missing, unseen in training, or a word's index in the column's categories. So a
 * column's type need not be guessed from its first rows. */
#include "read/reading.h"

#include "base/memory.h"
#include "data/medians.h"
#include "read/spelling.h"

#include <math.h>

#define QUIET_NAN 0x7fc00000U
#define MAX_UNNAMED_CATEGORIES ((size_t)1000)
#define SPARSE_FROM 8 /* inputs a column, on average */

#define WAYS_OUT                                                                                   \
    "name the column in the option \"ignore\" or, to make it one-hot, in the option "              \
    "\"categorical\""

enum { CODE_MISSING = 0, CODE_UNSEEN = 1, CODE_WORDS = 2 };

static void set_code(float *cell, size_t code) {
    const uint32_t bits = QUIET_NAN | (uint32_t)code;
    memcpy(cell, &bits, sizeof bits);
}

/* MINIML_NOWHERE for a number. */
static size_t code_of(const float *cell) {
    uint32_t bits;
    memcpy(&bits, cell, sizeof bits);
    return (bits & QUIET_NAN) == QUIET_NAN ? bits ^ QUIET_NAN : MINIML_NOWHERE;
}

static float *cell_at(const miniml_reading *reading, size_t row, size_t slot) {
    return &reading->cells.values[row * reading->cells.stride + slot];
}

/* ---- Taking cells ------------------------------------------------------------------------------
 */

/* Lists the targets' names in the order of their slots. */
static miniml_status name_targets(miniml_reading *reading, size_t count) {
    const miniml_schema *schema = reading->schema;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    size_t *columns = miniml_allocate_zeros(allocator, count, sizeof *columns);
    bool fine = columns != NULL;
    for (size_t i = 0; fine && i < schema->column_count; i++)
        if (schema->columns[i].role == MINIML_ROLE_TARGET)
            columns[schema->columns[i].slot] = i;
    for (size_t slot = 0; fine && slot < count; slot++)
        fine = miniml_names_add(&reading->targets.names,
                                miniml_names_get(&schema->names, columns[slot]),
                                allocator) != MINIML_NOWHERE;
    miniml_release(columns);
    return fine ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

miniml_status miniml_inputs_start(miniml_reading *reading, uint64_t rows) {
    const miniml_schema *schema = reading->schema;
    if (rows > MINIML_MAX_SIDE)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "there are more rows than the limit of %zu", MINIML_MAX_SIDE);
    size_t targets = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        targets += schema->columns[i].role == MINIML_ROLE_TARGET;
        if (schema->columns[i].role == MINIML_ROLE_ID)
            reading->dataset->id_name =
                schema->names.count ? miniml_names_get(&schema->names, i).at : "";
    }
    if (schema->names.count)
        MINIML_TRY(name_targets(reading, targets));
    MINIML_TRY(miniml_targets_start(reading, (size_t)rows, targets));
    reading->cells.columns = reading->cells.stride = schema->slot_count;
    reading->cells.values = miniml_allocate(
        &reading->runtime.allocator, miniml_times((size_t)rows, schema->slot_count), sizeof(float));
    return reading->cells.values ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

static miniml_status refuse_word(const miniml_reading *reading, size_t column, miniml_text word,
                                 size_t line) {
    float value;
    const char *way_out = reading->first_inputs ? "" : ", or " WAYS_OUT;
    if (miniml_spells_number(word, reading->point == ',' ? '.' : ',', &value))
        way_out = ", or set the option \"decimal\" if the file's mark was misjudged";
    else if (line == reading->under_header && !reading->first_inputs)
        way_out = MINIML_ONE_HEADER;
    return MINIML_REFUSE_CELL(reading, line, column,
                              "\"%s\" is not a number, but the column holds numbers; mend or empty "
                              "the cell%s",
                              MINIML_SHOWN(word), way_out);
}

/* Notes a word of a first file. */
static miniml_status learn_word(miniml_reading *reading, float *cell, size_t index,
                                miniml_text word, size_t line) {
    miniml_column *column = &reading->schema->columns[index];
    miniml_names *words = &column->categories;
    const size_t known = words->count,
                 found = miniml_names_add(words, word, &reading->runtime.allocator);
    if (found == MINIML_NOWHERE)
        return MINIML_NO_MEMORY(reading->error);
    if (found == known)
        words->entries[found].note = line;
    if (words->count > MINIML_MAX_CATEGORIES)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, line,
                             "column %zu has more categories than the limit of %zu", index + 1,
                             MINIML_MAX_CATEGORIES);
    if (words->count > MAX_UNNAMED_CATEGORIES && column->role != MINIML_ROLE_CATEGORY)
        return MINIML_REFUSE_CELL(
            reading, words->entries[0].note, index,
            "\"%s\" is one of over %zu different texts, which look like ids or "
            "free text; " WAYS_OUT,
            MINIML_SHOWN(miniml_names_get(words, 0)), MAX_UNNAMED_CATEGORIES);
    set_code(cell, CODE_WORDS + found);
    return MINIML_OK;
}

static miniml_status put_input(miniml_reading *reading, size_t row, size_t index, miniml_text text,
                               size_t line) {
    const miniml_column *column = &reading->schema->columns[index];
    const bool number = column->role == MINIML_ROLE_NUMBER;
    float *cell = cell_at(reading, row, column->slot);
    if (number && miniml_spells_number(text, reading->point, cell))
        return isfinite(*cell)
                   ? MINIML_OK
                   : MINIML_REFUSE_CELL(reading, line, index, "%s is too large for a float32",
                                        MINIML_SHOWN(text));
    reading->has_missing = true;
    set_code(cell, CODE_MISSING);
    if (!reading->first_inputs)
        return miniml_spells_missing(text)
                   ? MINIML_OK
                   : learn_word(reading, cell, index, miniml_plain_word(text), line);
    if (number && !miniml_spells_no_number(text))
        return refuse_word(reading, index, text, line);
    if (!reading->first || !reading->first->column_count)
        return MINIML_REFUSE_CELL(
            reading, line, index,
            "the cell is missing, and the training data came from no table, so "
            "there is no median to fill it with");
    if (!number && !miniml_spells_missing(text)) {
        const size_t found = miniml_find_word(&column->categories, miniml_plain_word(text));
        set_code(cell, found == MINIML_NOWHERE ? CODE_UNSEEN : CODE_WORDS + found);
    }
    return MINIML_OK;
}

miniml_status miniml_inputs_put(miniml_reading *reading, size_t row, size_t column,
                                miniml_text text, size_t line) {
    const miniml_column *use = &reading->schema->columns[column];
    if (miniml_is_input(use))
        return put_input(reading, row, column, text, line);
    if (use->role == MINIML_ROLE_TARGET)
        return miniml_targets_put(reading, row, use->slot, text, line, column);
    if (use->role == MINIML_ROLE_ID &&
        !miniml_names_append(&reading->dataset->ids, text, &reading->runtime.allocator))
        return MINIML_NO_MEMORY(reading->error);
    return MINIML_OK;
}

/* ---- The types of a first file's columns -------------------------------------------------------
 */

/* Refuses text that no option names and that would make poor categories. `words` fill `cells`. */
static miniml_status check_text(const miniml_reading *reading, size_t index,
                                const miniml_names *words, size_t cells) {
    const size_t line = words->entries[0].note;
    const char *example = MINIML_SHOWN(miniml_names_get(words, 0));
    if (miniml_are_dressed_numbers(words))
        return MINIML_REFUSE_CELL(reading, line, index,
                                  "\"%s\" is not a plain number; save the column without units, "
                                  "brackets or thousands separators, or " WAYS_OUT,
                                  example);
    if (!miniml_is_supervised(reading->kind))
        return MINIML_REFUSE_CELL(reading, line, index,
                                  "\"%s\" is text, which may be a label that must stay out of the "
                                  "codes; name the column in the option \"target\", \"id\", "
                                  "\"ignore\" or \"categorical\"",
                                  example);
    if ((words->count >= 5 && words->count == cells) ||
        (words->count > 20 && words->count * 2 > cells))
        return MINIML_REFUSE_CELL(
            reading, line, index,
            "\"%s\" is one of %zu different texts in %zu cells, which look like "
            "ids or free text; " WAYS_OUT,
            example, words->count, cells);
    for (size_t i = 0; i < words->count; i++) {
        const size_t other = miniml_find_respelling(words, miniml_names_get(words, i));
        if (other != MINIML_NOWHERE)
            return MINIML_REFUSE_CELL(
                reading, words->entries[other].note, index,
                "\"%s\" and \"%s\" (%s %zu) differ only in case or a period; spell them "
                "the same or, to keep them apart, name the column in the "
                "option \"categorical\"",
                MINIML_SHOWN(miniml_names_get(words, other)),
                MINIML_SHOWN(miniml_names_get(words, i)), reading->unit, words->entries[i].note);
    }
    return MINIML_OK;
}

/* `words` are those of the rows that were kept, and they fill `cells` of the `others` non-numbers.
 */
static miniml_status choose_type(miniml_reading *reading, size_t index, const miniml_names *words,
                                 size_t cells, size_t others) {
    miniml_column *column = &reading->schema->columns[index];
    if (column->role == MINIML_ROLE_CATEGORY) {
        column->role = words->count ? MINIML_ROLE_CATEGORY : MINIML_ROLE_NUMBER;
        return MINIML_OK;
    }
    size_t word = 0;
    while (word < words->count && miniml_spells_no_number(miniml_names_get(words, word)))
        word++;
    if (word == words->count)
        return MINIML_OK;
    if (others < reading->cells.rows)
        return refuse_word(reading, index, miniml_names_get(words, word),
                           words->entries[word].note);
    column->role = MINIML_ROLE_CATEGORY;
    return check_text(reading, index, words, cells);
}

/* Replaces the words that were `met` in a column by its sorted categories, or by missing cells if
 * it is one of numbers. `codes` is zeroed, with room for each that the column holds. */
static miniml_status settle_words(miniml_reading *reading, size_t slot, size_t others,
                                  const miniml_names *met, miniml_names *kept, size_t *codes) {
    const miniml_allocator *allocator = &reading->runtime.allocator;
    miniml_column *column = miniml_schema_slot(reading->schema, slot);
    for (size_t row = 0; row < reading->cells.rows; row++)
        if (code_of(cell_at(reading, row, slot)) != MINIML_NOWHERE)
            codes[code_of(cell_at(reading, row, slot))]++;
    for (size_t i = 0; i < met->count; i++) {
        if (!codes[CODE_WORDS + i])
            continue;
        if (miniml_names_add(kept, miniml_names_get(met, i), allocator) == MINIML_NOWHERE)
            return MINIML_NO_MEMORY(reading->error);
        kept->entries[kept->count - 1].note = met->entries[i].note;
    }
    MINIML_TRY(choose_type(reading, reading->schema->slots[slot], kept,
                           others - codes[CODE_MISSING], others));
    if (column->role == MINIML_ROLE_NUMBER)
        return MINIML_OK;

    if (!miniml_names_sort(&column->categories, kept, allocator))
        return MINIML_NO_MEMORY(reading->error);
    codes[CODE_MISSING] = CODE_MISSING;
    for (size_t i = 0; i < met->count; i++)
        codes[CODE_WORDS + i] =
            CODE_WORDS + miniml_names_find(&column->categories, miniml_names_get(met, i));
    for (size_t row = 0; row < reading->cells.rows; row++)
        set_code(cell_at(reading, row, slot), codes[code_of(cell_at(reading, row, slot))]);
    return MINIML_OK;
}

static bool is_id_name(miniml_text name) {
    if (name.length < 2 ||
        !miniml_text_alike((miniml_text){name.at + name.length - 2, 2}, miniml_text_of("id")))
        return strcmp(name.at, "Unnamed: 0") == 0; /* pandas' row numbers, read and saved again */
    const char *id = name.at + name.length - 2;
    return id == name.at || strchr(" _.-", id[-1]) ||
           (*id == 'I' && id[-1] >= 'a' && id[-1] <= 'z');
}

/* Ids that are numbers show only by their name, and by being whole and different. */
static miniml_status check_numbers(const miniml_reading *reading, size_t slot) {
    const size_t index = reading->schema->slots[slot], rows = miniml_min(reading->cells.rows, 64);
    if (!reading->schema->names.count || rows < 8 ||
        !is_id_name(miniml_names_get(&reading->schema->names, index)))
        return MINIML_OK;
    for (size_t row = 0; row < rows; row++) {
        const float value = *cell_at(reading, row, slot);
        if (value != floorf(value))
            return MINIML_OK;
        for (size_t other = 0; other < row && value < 16777216; other++) /* past that, ids merge */
            if (value == *cell_at(reading, other, slot))
                return MINIML_OK;
    }
    return MINIML_REFUSE_CELL(
        reading, 0, index,
        "the name and the numbers look like ids; name the column in the option "
        "\"id\" or \"ignore\" or, if it is an input, rename it");
}

static miniml_status settle_type(miniml_reading *reading, size_t slot, size_t others) {
    miniml_column *column = miniml_schema_slot(reading->schema, slot);
    if (column->role == MINIML_ROLE_NUMBER && !column->categories.count)
        return check_numbers(reading, slot);
    miniml_names met = column->categories, kept = {0};
    size_t *codes =
        miniml_allocate_zeros(&reading->runtime.allocator, CODE_WORDS + met.count, sizeof *codes);
    if (!codes)
        return MINIML_NO_MEMORY(reading->error);
    column->categories = kept;
    const miniml_status status = settle_words(reading, slot, others, &met, &kept, codes);
    miniml_release(codes);
    miniml_names_release(&met);
    miniml_names_release(&kept);
    return status;
}

static miniml_status learn_columns(miniml_reading *reading, size_t *others, float *medians) {
    const miniml_matrix *cells = &reading->cells;
    for (size_t row = 0; reading->has_missing && row < cells->rows; row++)
        for (size_t slot = 0; slot < cells->columns; slot++)
            others[slot] += code_of(cell_at(reading, row, slot)) != MINIML_NOWHERE;
    for (size_t slot = 0; slot < cells->columns; slot++)
        MINIML_TRY(settle_type(reading, slot, others[slot]));
    if (!miniml_find_medians(&(miniml_subset){cells, NULL, cells->rows, NULL}, medians))
        return MINIML_NO_MEMORY(reading->error);
    for (size_t slot = 0; slot < cells->columns; slot++)
        miniml_schema_slot(reading->schema, slot)->fill = medians[slot];
    return MINIML_OK;
}

/* ---- The matrix --------------------------------------------------------------------------------
 */

/* A cell makes one entry at most: this gives its value and its input, and counts it if it is
 * missing.
 */
static float entry_of(const miniml_column *column, const float *cell, size_t *input,
                      miniml_contents *contents) {
    const size_t code = code_of(cell);
    *input = column->input;
    if (code == MINIML_NOWHERE)
        return *cell;
    if (column->role == MINIML_ROLE_CATEGORY && code >= CODE_WORDS) {
        *input += code - CODE_WORDS;
        return 1;
    }
    ++*(code == CODE_UNSEEN ? &contents->unseen_categories : &contents->missing_cells);
    return column->fill;
}

/* `result` is zeroed or sparse, or is the reading's own cells if no column is text. */
static void write_inputs(miniml_reading *reading, miniml_matrix *result) {
    size_t entries = 0;
    for (size_t row = 0; row < result->rows; row++) {
        for (size_t slot = 0; slot < reading->schema->slot_count; slot++) {
            size_t input;
            const float value =
                entry_of(miniml_schema_slot(reading->schema, slot), cell_at(reading, row, slot),
                         &input, &reading->dataset->contents);
            if (!result->starts) {
                result->values[row * result->stride + input] = value;
            } else if (value != 0) {
                result->indexes[entries] = (uint32_t)input;
                result->values[entries++] = value;
            }
        }
        if (result->starts)
            result->starts[row + 1] = entries;
    }
}

static miniml_status widen(miniml_reading *reading) {
    const miniml_allocator *allocator = &reading->runtime.allocator;
    miniml_matrix wide = reading->cells;
    const bool sparse = reading->schema->inputs > SPARSE_FROM * miniml_max(wide.columns, 8);
    const size_t room = miniml_times(wide.rows, sparse ? wide.columns : reading->schema->inputs);
    wide.columns = reading->schema->inputs;
    wide.stride = sparse ? 0 : wide.columns;
    wide.values = miniml_allocate_zeros(allocator, room, sizeof *wide.values);
    if (sparse) {
        wide.starts = miniml_allocate_zeros(allocator, wide.rows + 1, sizeof *wide.starts);
        wide.indexes = miniml_allocate(allocator, room, sizeof *wide.indexes);
    }
    const bool fine = wide.values && (!sparse || (wide.starts && wide.indexes));
    if (fine)
        write_inputs(reading, &wide);
    miniml_release(reading->cells.values);
    reading->cells = wide;
    return fine ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

/* With no target, a table that has a first column of zeros, which libsvm did not show, is as wide
 * as one that has a target instead. */
static miniml_status check_zero_column(const miniml_reading *reading) {
    if (!miniml_first_counted_from_1(reading) || !reading->target_by_place ||
        !reading->options.keep_unlabelled ||
        !miniml_schema_count(reading->schema, MINIML_ROLE_TARGET))
        return MINIML_OK;
    for (size_t row = 0; row < reading->cells.rows; row++)
        if (*cell_at(reading, row, 0) != 0)
            return MINIML_OK;
    return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                         "there is one column more than the inputs, and the first is all 0; if the "
                         "last is the target, name it in the option \"target\"" MINIML_OTHER_BASE);
}

miniml_status miniml_inputs_finish(miniml_reading *reading) {
    miniml_schema *schema = reading->schema;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    if (!reading->first_inputs) {
        size_t *others =
            miniml_allocate_zeros(allocator, schema->slot_count, sizeof *others + sizeof(float));
        if (!others)
            return MINIML_NO_MEMORY(reading->error);
        const miniml_status status =
            learn_columns(reading, others, (float *)(others + schema->slot_count));
        miniml_release(others);
        MINIML_TRY(status);
    }
    for (size_t slot = 0; reading->by_place && slot < schema->slot_count; slot++)
        MINIML_TRY(check_numbers(reading, slot));
    MINIML_TRY(check_zero_column(reading));
    MINIML_TRY(miniml_schema_index(schema, allocator, reading->error));

    miniml_contents *contents = &reading->dataset->contents;
    for (size_t slot = 0; slot < schema->slot_count; slot++)
        contents->text_columns += miniml_schema_slot(schema, slot)->role == MINIML_ROLE_CATEGORY;
    contents->number_columns = schema->slot_count - contents->text_columns;
    if (contents->text_columns)
        return widen(reading);
    if (reading->has_missing)
        write_inputs(reading, &reading->cells);
    return MINIML_OK;
}
