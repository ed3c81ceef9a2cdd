#include "models/record.h"

#include "base/memory.h"
#include "data/words.h"
#include "text/spelling.h"

#include <math.h>

static void lay_out(miniml_record *record, miniml_arena *arena) {
    const miniml_schema *schema = record->model->schema;
    const size_t tally = miniml_tally_length(schema->word_inputs);
    record->values = miniml_arena_take(arena, record->columns, sizeof *record->values);
    record->names = miniml_arena_take(arena, record->columns, sizeof *record->names);
    record->guesses = miniml_arena_take(arena, record->columns, sizeof *record->guesses);
    record->raw.values = miniml_arena_take(arena, record->inputs, sizeof(float));
    if (miniml_schema_is_sparse(schema))
        record->raw.indexes = miniml_arena_take(arena, record->inputs, sizeof(uint32_t));
    record->raw.tally = miniml_arena_take(arena, tally, sizeof(uint32_t));
    record->scratch = miniml_arena_take(arena, miniml_model_scratch_size(record->model), 1);
    record->memory = arena->memory;
}

miniml_status miniml_record_create(miniml_record **record, const miniml_model *model,
                                   miniml_error *error) {
    MINIML_REQUIRE_OUT(record, error);
    MINIML_TRY(miniml_model_check_fitted(model, error));
    if (!model->schema || !model->schema->column_count)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the model was not fitted on a table, so its inputs have no names; use "
                           "miniml_model_run_row");
    miniml_record made = {
        .model = model, .columns = model->schema->column_count, .inputs = model->schema->inputs};
    miniml_arena arena = {NULL, 0};
    lay_out(&made, &arena);
    if (!miniml_arena_open(&arena, &model->runtime.allocator))
        return MINIML_NO_MEMORY(error);
    lay_out(&made, &arena);
    *record = miniml_duplicate(&model->runtime.allocator, &made, 1, sizeof made);
    if (*record)
        return MINIML_OK;
    miniml_release(made.memory);
    return MINIML_NO_MEMORY(error);
}

void miniml_record_free(miniml_record *record) {
    if (record)
        miniml_release(record->memory);
    miniml_release(record);
}

/* A program mostly gives the same fields in the same order, so it tries the last `guess` first. */
static size_t find_column(const miniml_schema *schema, const char *name, size_t guess) {
    if (guess < schema->names.count &&
        strcmp(miniml_names_get(&schema->names, guess).at, name) == 0)
        return guess;
    return miniml_schema_find(schema, miniml_text_of(name));
}

/* A number among categories is the one that is spelled like it. */
static void read_field(miniml_value *value, const miniml_column *column,
                       const miniml_field *field) {
    if (field->text) {
        miniml_value_read(value, column, miniml_trim(field->text, strchr(field->text, '\0')),
                          column->dress.point == ',' ? ',' : '.');
        return;
    }
    const bool fits = fabs(field->number) < 0x1.ffffffp127;
    value->state = isnan(field->number) ? MINIML_VALUE_MISSING : MINIML_VALUE_BAD;
    if (fits && column->role == MINIML_ROLE_NUMBER) {
        value->state = MINIML_VALUE_KNOWN;
        value->as.number = (float)field->number;
    } else if (fits && column->role == MINIML_ROLE_CATEGORY) {
        char text[MINIML_NUMBER_SIZE];
        const size_t length = miniml_print_double(text, field->number);
        miniml_value_read(value, column, (miniml_text){text, length}, '.');
    }
}

static miniml_status refuse_field(const miniml_column *column, const miniml_field *field,
                                  miniml_error *error) {
    const char *wanted = "text";
    if (column->role == MINIML_ROLE_NUMBER)
        wanted = "a number that fits a float32";
    else if (column->role == MINIML_ROLE_DATE)
        wanted = "a date or time, such as 2024-01-31 12:00";
    return MINIML_FAIL(error, MINIML_ERROR_DATA, "the field \"%.80s\" must be %s%s%.80s%s",
                       field->name, wanted, field->text ? ", not \"" : "",
                       field->text ? field->text : "", field->text ? "\"" : "");
}

static miniml_status take_field(miniml_record *record, const miniml_field *field, size_t place,
                                miniml_error *error) {
    const miniml_schema *schema = record->model->schema;
    if (!field->name)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "field %zu has no name", place);
    const size_t index =
        find_column(schema, field->name, place < record->columns ? record->guesses[place] : 0);
    if (index == MINIML_NOWHERE)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the training file had no column \"%.80s\"", field->name);
    if (record->names[index])
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the field \"%.80s\" is given twice",
                           field->name);
    record->names[index] = field->name;
    record->guesses[place] = index;
    const miniml_column *column = &schema->columns[index];
    if (!miniml_is_input(column))
        return MINIML_OK;
    read_field(&record->values[index], column, field);
    return record->values[index].state == MINIML_VALUE_BAD ? refuse_field(column, field, error)
                                                           : MINIML_OK;
}

miniml_status miniml_record_set(miniml_record *record, const miniml_field *fields, size_t count,
                                miniml_error *error) {
    MINIML_REQUIRE(record, error);
    const miniml_schema *schema = record->model->schema;
    record->has_row = false;
    if (count)
        MINIML_REQUIRE(fields, error);
    if (!schema || schema->column_count != record->columns || schema->inputs != record->inputs)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                           "the model was fitted again since the record was made");
    memset(record->names, 0, record->columns * sizeof *record->names);
    for (size_t i = 0; i < count; i++)
        MINIML_TRY(take_field(record, &fields[i], i, error));

    record->raw.count = 0;
    if (!record->raw.indexes)
        memset(record->raw.values, 0, record->inputs * sizeof *record->raw.values);
    for (size_t i = 0; i < schema->slot_count; i++) {
        const size_t index = schema->order[i];
        if (!record->names[index])
            record->values[index].state = MINIML_VALUE_MISSING;
        miniml_value_write(&schema->columns[index], &record->values[index], &record->raw);
    }
    record->has_row = true;
    return MINIML_OK;
}

const char *miniml_record_unseen(const miniml_record *record, size_t index) {
    for (size_t i = 0; record && record->has_row && i < record->columns; i++)
        if (record->values[i].state == MINIML_VALUE_UNSEEN && !index--)
            return record->names[i];
    return NULL;
}

miniml_status miniml_record_row(const miniml_record *record, miniml_row *row, miniml_error *error) {
    MINIML_REQUIRE(record, error);
    const miniml_raw_row *raw = &record->raw;
    *row = (miniml_row){raw->values, raw->indexes, raw->indexes ? raw->count : record->inputs,
                        raw->indexes != NULL};
    return record->has_row ? MINIML_OK
                           : MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                                         "the record holds no row; call miniml_record_set");
}

miniml_status miniml_record_run(miniml_record *record, miniml_output output, float *result,
                                miniml_error *error) {
    miniml_row row;
    MINIML_TRY(miniml_record_row(record, &row, error));
    if (row.sparse)
        return miniml_model_run_sparse_row(record->model, output, row.indexes, row.values,
                                           row.count, result, record->scratch, error);
    return miniml_model_run_row(record->model, output, row.values, result, record->scratch, error);
}
