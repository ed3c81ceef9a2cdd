/* A file's input columns, from their cells to the matrix that a model sees. */
#include "read/inputs.h"

#include "base/memory.h"
#include "data/words.h"
#include "text/spelling.h"

#include <math.h>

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
    const miniml_allocator *allocator = &reading->runtime.allocator;
    if (rows > MINIML_MAX_SIDE)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "there are more rows than the limit of %zu", MINIML_MAX_SIDE);
    reading->held = miniml_allocate_zeros(allocator, schema->column_count, sizeof *reading->held);
    if (!reading->held)
        return MINIML_NO_MEMORY(reading->error);
    for (size_t i = 0; i < schema->column_count; i++) {
        reading->held[i].place = schema->columns[i].slot;
        if (schema->columns[i].role == MINIML_ROLE_ID)
            miniml_dataset_name_ids(reading->dataset, i);
        if (schema->columns[i].role == MINIML_ROLE_WEIGHT &&
            !(reading->dataset->weights = miniml_allocate(allocator, (size_t)rows, sizeof(float))))
            return MINIML_NO_MEMORY(reading->error);
    }
    const size_t targets = miniml_schema_count(schema, MINIML_ROLE_TARGET);
    if (schema->names.count)
        MINIML_TRY(name_targets(reading, targets));
    MINIML_TRY(miniml_targets_start(reading, (size_t)rows, targets));
    reading->cells.columns = reading->cells.stride = schema->slot_count;
    reading->cells.values =
        miniml_allocate(allocator, miniml_times((size_t)rows, schema->slot_count), sizeof(float));
    return reading->cells.values ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

void miniml_inputs_release(miniml_reading *reading) {
    for (size_t i = 0; reading->held && i < reading->schema->column_count; i++) {
        miniml_names_release(&reading->held[i].texts);
        miniml_release(reading->held[i].values);
    }
    miniml_release(reading->held);
    miniml_release(reading->cells.values);
    miniml_release(reading->cells.starts);
    miniml_release(reading->cells.indexes);
}

static miniml_status put_input(miniml_reading *reading, size_t row, size_t index, miniml_text text,
                               size_t line) {
    const bool number = reading->schema->columns[index].role == MINIML_ROLE_NUMBER;
    float *cell = miniml_held_cell(reading, row, index);
    if (number && miniml_spells_number(text, reading->point, cell))
        return isfinite(*cell)
                   ? MINIML_OK
                   : MINIML_REFUSE_CELL(reading, line, index, "%s is too large for a float32",
                                        MINIML_SHOWN(text));
    if (reading->first_inputs && (!reading->first || !reading->first->column_count) &&
        miniml_spells_no_number(text))
        return MINIML_REFUSE_CELL(reading, line, index,
                                  "the cell is missing, and the training data came from no table, "
                                  "so there is no median to fill it with");
    reading->has_texts = true;
    miniml_names *texts = &reading->held[index].texts;
    const size_t known = texts->count;
    const size_t found = miniml_names_add(texts, text, &reading->runtime.allocator);
    if (found == MINIML_NOWHERE)
        return MINIML_NO_MEMORY(reading->error);
    if (found == known)
        texts->entries[found].note = line;
    if (found == MINIML_MAX_TEXTS)
        return MINIML_REFUSE_AT(reading, MINIML_ERROR_LIMIT, line, index,
                                "there are more different texts than the limit of %zu; name the "
                                "column in the option \"id\" or \"ignore\"",
                                MINIML_MAX_TEXTS);
    const uint32_t bits = MINIML_QUIET_NAN | (uint32_t)found;
    memcpy(cell, &bits, sizeof bits);
    return MINIML_OK;
}

static miniml_status put_weight(miniml_reading *reading, size_t row, size_t column,
                                miniml_text text, size_t line) {
    float *weight = &reading->dataset->weights[row];
    if (miniml_spells_number(text, reading->point, weight) && isfinite(*weight) && *weight >= 0)
        return MINIML_OK;
    return MINIML_REFUSE_CELL(reading, line, column,
                              "a weight must be a number of 0 or more, and \"%s\" is not",
                              MINIML_SHOWN(text));
}

miniml_status miniml_inputs_put(miniml_reading *reading, size_t row, size_t column,
                                miniml_text text, size_t line) {
    const miniml_column *use = &reading->schema->columns[column];
    if (miniml_is_input(use))
        return put_input(reading, row, column, text, line);
    if (use->role == MINIML_ROLE_TARGET)
        return miniml_targets_put(reading, row, use->slot, text, line, column);
    if (use->role == MINIML_ROLE_WEIGHT)
        return put_weight(reading, row, column, text, line);
    if (use->role == MINIML_ROLE_ID &&
        !miniml_names_append(&reading->dataset->ids, text, &reading->runtime.allocator))
        return MINIML_NO_MEMORY(reading->error);
    return MINIML_OK;
}

/* ---- The matrix --------------------------------------------------------------------------------
 */

/* Each different text of a column gets its value once. */
static bool find_values(const miniml_reading *reading, size_t index) {
    miniml_held *held = &reading->held[index];
    if (!held->texts.count)
        return true;
    held->values =
        miniml_allocate(&reading->runtime.allocator, held->texts.count, sizeof *held->values);
    for (size_t i = 0; held->values && i < held->texts.count; i++)
        miniml_value_read(&held->values[i], &reading->schema->columns[index],
                          miniml_names_get(&held->texts, i), reading->point);
    return held->values != NULL;
}

/* All of a sparse matrix's entries are written as one `row`, which has `room` for so many. */
static bool make_room(miniml_raw_row *row, size_t *room, size_t more,
                      const miniml_allocator *allocator) {
    if (row->values && more <= *room - row->count)
        return true;
    *room = miniml_plus(miniml_plus(*room, *room / 2), more);
    float *values = miniml_allocate(allocator, *room, sizeof *values);
    uint32_t *indexes = miniml_allocate(allocator, *room, sizeof *indexes);
    if (values && indexes && row->values) {
        memcpy(values, row->values, row->count * sizeof *values);
        memcpy(indexes, row->indexes, row->count * sizeof *indexes);
    }
    miniml_release(row->values);
    miniml_release(row->indexes);
    row->values = values;
    row->indexes = indexes;
    return values && indexes;
}

/* `room` is NULL for a dense row. A later file's words are kept, to explain its rows by. */
static bool write_row(miniml_reading *reading, size_t r, miniml_raw_row *row, size_t *room) {
    const miniml_schema *schema = reading->schema;
    miniml_dataset *dataset = reading->dataset;
    for (size_t i = 0; i < schema->slot_count; i++) {
        const size_t index = schema->order[i], text = miniml_held_text(reading, r, index);
        const miniml_column *column = &schema->columns[index];
        miniml_value number = {.state = MINIML_VALUE_KNOWN};
        number.as.number = *miniml_held_cell(reading, r, index);
        const miniml_value *value =
            text == MINIML_NOWHERE ? &number : &reading->held[index].values[text];
        dataset->contents.missing_cells += value->state == MINIML_VALUE_MISSING;
        dataset->contents.unseen_categories += value->state == MINIML_VALUE_UNSEEN;
        if (room && !make_room(row, room, miniml_value_room(column, value), &dataset->allocator))
            return false;
        miniml_value_write(column, value, row);
        if (column->role == MINIML_ROLE_WORDS && reading->first_inputs &&
            !miniml_names_append(&dataset->words,
                                 value->state ? value->as.words : miniml_text_of(""),
                                 &dataset->allocator))
            return false;
    }
    return true;
}

static bool write_sparse(miniml_reading *reading, miniml_matrix *result) {
    const miniml_schema *schema = reading->schema;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    size_t room = 0, expected = miniml_times(result->rows, schema->slot_count);
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].role == MINIML_ROLE_WORDS) /* prose has an entry in three bytes */
            expected = miniml_plus(expected, miniml_names_bytes(&reading->held[i].texts) * 2 / 5);
    miniml_raw_row all = {.tally = miniml_allocate_zeros(allocator,
                                                         miniml_tally_length(schema->word_inputs),
                                                         sizeof(uint32_t))};
    result->starts = miniml_allocate_zeros(allocator, result->rows + 1, sizeof *result->starts);
    bool fine = all.tally && result->starts && make_room(&all, &room, expected, allocator);
    for (size_t r = 0; fine && r < result->rows; r++) {
        fine = write_row(reading, r, &all, &room);
        result->starts[r + 1] = all.count;
    }
    miniml_release(all.tally);
    result->stride = 0;
    result->values = all.values;
    result->indexes = all.indexes;
    return fine;
}

/* Where all inputs are numbers, each moves at most towards the start, so the cells can take them.
 */
static bool write_dense(miniml_reading *reading, miniml_matrix *result, bool in_place) {
    if (!in_place)
        result->values = miniml_allocate_zeros(
            &reading->runtime.allocator, miniml_times(result->rows, result->stride), sizeof(float));
    const bool done = in_place && !reading->has_texts && result->stride == reading->cells.stride;
    for (size_t r = 0; result->values && !done && r < result->rows; r++)
        write_row(reading, r, &(miniml_raw_row){.values = result->values + r * result->stride},
                  NULL);
    return result->values != NULL;
}

static miniml_status write_inputs(miniml_reading *reading) {
    const miniml_schema *schema = reading->schema;
    miniml_contents *contents = &reading->dataset->contents;
    contents->number_columns = miniml_schema_count(schema, MINIML_ROLE_NUMBER);
    contents->text_columns = schema->slot_count - contents->number_columns;
    bool in_place = !contents->text_columns;
    for (size_t slot = 0; slot < schema->slot_count; slot++)
        if (!find_values(reading, schema->slots[slot]))
            return MINIML_NO_MEMORY(reading->error);
    miniml_matrix result = reading->cells;
    result.columns = result.stride = schema->inputs;
    const bool fine = miniml_schema_is_sparse(schema) ? write_sparse(reading, &result)
                                                      : write_dense(reading, &result, in_place);
    if (!in_place)
        miniml_release(reading->cells.values);
    reading->cells = result;
    return fine ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

miniml_status miniml_inputs_finish(miniml_reading *reading) {
    MINIML_TRY(miniml_schema_index(reading->schema, &reading->runtime.allocator, reading->error));
    return write_inputs(reading);
}
