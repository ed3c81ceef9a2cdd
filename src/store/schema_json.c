#include "store/schema_json.h"

#include <math.h>

/* By miniml_role. */
static const char role_words[][8] = {"ignored", "number", "text", "target",
                                     "id",      "words",  "date", "ignored"};

#define MAX_SECONDS 1e12 /* past the year 9999 */

static void write_names(miniml_json_writer *json, const char *key, const miniml_names *names) {
    miniml_json_open(json, key, '[');
    for (size_t i = 0; i < names->count; i++)
        miniml_json_put_string(json, NULL, miniml_names_get(names, i).at);
    miniml_json_close(json, ']');
}

static void write_column(miniml_json_writer *json, const miniml_column *column) {
    miniml_json_open(json, NULL, '{');
    miniml_json_put_string(json, "role", role_words[column->role]);
    if (miniml_is_input(column) || column->role == MINIML_ROLE_TARGET)
        miniml_json_put_unsigned(json, "slot", column->slot);
    if (column->role == MINIML_ROLE_NUMBER || column->role == MINIML_ROLE_DATE)
        miniml_json_put_float(json, "fill", column->fill);
    if (column->role == MINIML_ROLE_CATEGORY)
        write_names(json, "categories", &column->categories);
    if (column->lenient)
        miniml_json_put_bool(json, "lenient", true);
    if (column->dress.point) {
        miniml_json_put_string(json, "unit", column->dress.unit);
        miniml_json_put_string(json, "decimal", column->dress.point == ',' ? "," : ".");
    }
    if (column->pooled)
        miniml_json_put_bool(json, "pooled", true);
    if (column->role == MINIML_ROLE_WORDS)
        miniml_json_put_unsigned(json, "buckets", column->width);
    if (column->role == MINIML_ROLE_DATE) {
        miniml_json_put_int(json, "parts", column->dates.parts);
        miniml_json_put_int(json, "day_first", column->dates.day_first);
        miniml_json_put_double(json, "earliest", (double)column->dates.earliest);
        miniml_json_put_double(json, "latest", (double)column->dates.latest);
    }
    miniml_json_close(json, '}');
}

void miniml_schema_write(miniml_json_writer *json, const char *key, const miniml_schema *schema) {
    miniml_json_open(json, key, '{');
    write_names(json, "names", &schema->names);
    miniml_json_open(json, "columns", '[');
    for (size_t i = 0; i < schema->column_count; i++)
        write_column(json, &schema->columns[i]);
    miniml_json_close(json, ']');
    if (!schema->column_count)
        miniml_json_put_int(json, "index_base", schema->index_base);
    write_names(json, "target_names", &schema->target_names);
    write_names(json, "labels", &schema->labels);
    miniml_json_put_bool(json, "number_labels", schema->number_labels);
    miniml_json_close(json, '}');
}

static miniml_status damaged(const char *key, miniml_error *error) {
    return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "the schema's \"%s\" is missing or damaged",
                       key);
}

/* Reads an array of different strings. */
static miniml_status read_names(miniml_names *names, const miniml_json *object, const char *key,
                                const miniml_allocator *allocator, miniml_error *error) {
    const miniml_json *array = miniml_json_array(miniml_json_member(object, key));
    if (!array)
        return damaged(key, error);
    for (const miniml_json *item = array->first; item; item = item->next) {
        const char *string = miniml_json_string(item);
        if (string && miniml_names_add(names, miniml_text_of(string), allocator) == MINIML_NOWHERE)
            return MINIML_NO_MEMORY(error);
    }
    return names->count == array->count ? MINIML_OK : damaged(key, error);
}

static bool read_seconds(const miniml_json *object, const char *key, int64_t *seconds) {
    double value;
    const bool fine =
        miniml_json_double(miniml_json_member(object, key), &value) && fabs(value) < MAX_SECONDS;
    *seconds = fine ? (int64_t)value : 0;
    return fine;
}

static miniml_status read_dates(miniml_dates *dates, const miniml_json *object,
                                miniml_error *error) {
    if (!miniml_json_int(miniml_json_member(object, "parts"), &dates->parts) || dates->parts < 1 ||
        dates->parts > MINIML_DATE_PARTS)
        return damaged("parts", error);
    if (!miniml_json_int(miniml_json_member(object, "day_first"), &dates->day_first) ||
        dates->day_first < MINIML_AUTO || dates->day_first > 1)
        return damaged("day_first", error);
    if (!read_seconds(object, "earliest", &dates->earliest))
        return damaged("earliest", error);
    return read_seconds(object, "latest", &dates->latest) ? MINIML_OK : damaged("latest", error);
}

/* One that is absent is false. */
static miniml_status read_switch(bool *value, const miniml_json *object, const char *key,
                                 miniml_error *error) {
    const miniml_json *member = miniml_json_member(object, key);
    return !member || miniml_json_bool(member, value) ? MINIML_OK : damaged(key, error);
}

static miniml_status read_dress(miniml_dress *dress, const miniml_json *object,
                                miniml_error *error) {
    if (!miniml_json_member(object, "unit"))
        return MINIML_OK;
    const char *unit = miniml_json_string(miniml_json_member(object, "unit"));
    const char *point = miniml_json_string(miniml_json_member(object, "decimal"));
    if (!unit || strlen(unit) >= sizeof dress->unit)
        return damaged("unit", error);
    if (!point || (strcmp(point, ".") != 0 && strcmp(point, ",") != 0))
        return damaged("decimal", error);
    memcpy(dress->unit, unit, strlen(unit) + 1);
    dress->point = *point;
    return MINIML_OK;
}

static miniml_status read_column(miniml_column *column, const miniml_json *object,
                                 const miniml_allocator *allocator, miniml_error *error) {
    const char *word = miniml_json_string(miniml_json_member(object, "role"));
    size_t role = 0;
    while (word && role < MINIML_COUNT(role_words) && strcmp(word, role_words[role]) != 0)
        role++;
    if (!word || role == MINIML_COUNT(role_words))
        return damaged("role", error);
    column->role = (miniml_role)role;

    if ((miniml_is_input(column) || role == MINIML_ROLE_TARGET) &&
        !miniml_json_size(miniml_json_member(object, "slot"), &column->slot))
        return damaged("slot", error);
    if ((role == MINIML_ROLE_NUMBER || role == MINIML_ROLE_DATE) &&
        !miniml_json_float(miniml_json_member(object, "fill"), &column->fill))
        return damaged("fill", error);
    if (role == MINIML_ROLE_WORDS &&
        (!miniml_json_size(miniml_json_member(object, "buckets"), &column->width) ||
         !column->width))
        return damaged("buckets", error);
    if (role == MINIML_ROLE_NUMBER || role == MINIML_ROLE_TARGET)
        MINIML_TRY(read_dress(&column->dress, object, error));
    if (role == MINIML_ROLE_DATE)
        return read_dates(&column->dates, object, error);
    if (role == MINIML_ROLE_NUMBER)
        return read_switch(&column->lenient, object, "lenient", error);
    if (role != MINIML_ROLE_CATEGORY)
        return MINIML_OK;
    MINIML_TRY(read_switch(&column->pooled, object, "pooled", error));
    MINIML_TRY(read_names(&column->categories, object, "categories", allocator, error));
    return column->categories.count ? MINIML_OK : damaged("categories", error);
}

/* The targets' slots must count up from 0, and there is one id at most. */
static miniml_status check_roles(miniml_schema *schema, miniml_error *error) {
    size_t *taken = schema->slots; /* unused so far */
    size_t targets = 0, ids = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        targets += schema->columns[i].role == MINIML_ROLE_TARGET;
        ids += schema->columns[i].role == MINIML_ROLE_ID;
        taken[i] = 0;
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        const miniml_column *column = &schema->columns[i];
        if (column->role == MINIML_ROLE_TARGET &&
            (column->slot >= targets || taken[column->slot]++))
            return damaged("slot", error);
    }
    return ids > 1 ? damaged("role", error) : MINIML_OK;
}

static miniml_status read_members(miniml_schema *schema, const miniml_json *object,
                                  const miniml_allocator *allocator, miniml_error *error) {
    MINIML_TRY(read_names(&schema->names, object, "names", allocator, error));
    if (schema->names.count && schema->names.count != schema->column_count)
        return damaged("names", error);
    for (size_t i = 0; i < schema->names.count; i++)
        if (miniml_names_get(&schema->names, i).length > MINIML_MAX_NAME)
            return damaged("names", error);
    if (!schema->column_count &&
        (!miniml_json_int(miniml_json_member(object, "index_base"), &schema->index_base) ||
         (schema->index_base != 0 && schema->index_base != 1)))
        return damaged("index_base", error);
    MINIML_TRY(read_names(&schema->target_names, object, "target_names", allocator, error));
    MINIML_TRY(read_names(&schema->labels, object, "labels", allocator, error));
    if (!miniml_json_bool(miniml_json_member(object, "number_labels"), &schema->number_labels) ||
        (schema->number_labels && schema->labels.count))
        return damaged("number_labels", error);
    return MINIML_OK;
}

static miniml_status read_all(miniml_schema *schema, const miniml_json *object, size_t inputs,
                              const miniml_allocator *allocator, miniml_error *error) {
    MINIML_TRY(read_members(schema, object, allocator, error));
    miniml_column *column = schema->columns;
    for (const miniml_json *item = miniml_json_member(object, "columns")->first; item;
         item = item->next)
        MINIML_TRY(read_column(column++, item, allocator, error));
    MINIML_TRY(check_roles(schema, error));
    MINIML_TRY(miniml_schema_order(schema, error));
    schema->inputs = inputs;
    MINIML_TRY(miniml_schema_index(schema, allocator, error));
    if (schema->inputs != inputs)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "the schema makes %zu inputs, but the model has %zu", schema->inputs,
                           inputs);
    return MINIML_OK;
}

miniml_status miniml_schema_read(miniml_schema **schema, const miniml_json *value, size_t inputs,
                                 const miniml_allocator *allocator, miniml_error *error) {
    *schema = NULL;
    const miniml_json *columns = miniml_json_array(miniml_json_member(value, "columns"));
    if (!columns || columns->count > MINIML_MAX_COLUMNS)
        return damaged("columns", error);
    miniml_schema *made = miniml_schema_new(columns->count, allocator);
    if (!made)
        return MINIML_NO_MEMORY(error);
    const miniml_status status = read_all(made, value, inputs, allocator, error);
    if (status)
        miniml_schema_free(made);
    else
        *schema = made;
    return status;
}
