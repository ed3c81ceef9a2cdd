#include "data/schema.h"

#include "base/memory.h"
#include "text/buffer.h"
#include "text/spelling.h"

miniml_schema *miniml_schema_new(size_t column_count, const miniml_allocator *allocator) {
    miniml_schema *schema = miniml_allocate_zeros(allocator, 1, sizeof *schema);
    if (!schema)
        return NULL;
    schema->index_base = MINIML_AUTO;
    schema->columns = miniml_allocate_zeros(allocator, column_count, sizeof *schema->columns);
    schema->slots = miniml_allocate(allocator, column_count, 2 * sizeof *schema->slots);
    if (!schema->columns || !schema->slots) {
        miniml_schema_free(schema);
        return NULL;
    }
    schema->column_count = column_count;
    schema->order = schema->slots + column_count;
    return schema;
}

void miniml_schema_free(miniml_schema *schema) {
    if (!schema)
        return;
    for (size_t i = 0; i < schema->column_count; i++)
        miniml_names_release(&schema->columns[i].categories);
    miniml_names_release(&schema->names);
    miniml_names_release(&schema->target_names);
    miniml_names_release(&schema->labels);
    miniml_names_release(&schema->input_names);
    miniml_release(schema->columns);
    miniml_release(schema->slots);
    miniml_release(schema);
}

miniml_status miniml_schema_order(miniml_schema *schema, miniml_error *error) {
    schema->slot_count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        if (miniml_is_input(&schema->columns[i]))
            schema->slots[schema->slot_count++] = MINIML_NOWHERE;
    for (size_t i = 0; i < schema->column_count; i++) {
        const size_t slot = schema->columns[i].slot;
        if (!miniml_is_input(&schema->columns[i]))
            continue;
        if (slot >= schema->slot_count || schema->slots[slot] != MINIML_NOWHERE)
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "the schema misplaces column %zu",
                               i + 1);
        schema->slots[slot] = i;
    }
    return MINIML_OK;
}

static const struct {
    int part;
    char name[16];
} date_inputs[] = {
    {MINIML_DATE_TREND, "days"},    {MINIML_DATE_YEAR, "january"}, {MINIML_DATE_YEAR, "april"},
    {MINIML_DATE_WEEK, "monday"},   {MINIML_DATE_WEEK, "tuesday"}, {MINIML_DATE_WEEK, "wednesday"},
    {MINIML_DATE_WEEK, "thursday"}, {MINIML_DATE_WEEK, "friday"},  {MINIML_DATE_WEEK, "saturday"},
    {MINIML_DATE_WEEK, "sunday"},   {MINIML_DATE_DAY, "midnight"}, {MINIML_DATE_DAY, "morning"}};

/* What follows the column's name in that of its input `i`; NULL past its last. */
static const char *input_suffix(const miniml_column *column, size_t i) {
    if (column->role == MINIML_ROLE_CATEGORY)
        return i == column->categories.count && column->pooled
                   ? "(other)"
                   : miniml_names_string(&column->categories, i);
    for (size_t d = 0; column->role == MINIML_ROLE_DATE && d < MINIML_COUNT(date_inputs); d++)
        if ((column->dates.parts & date_inputs[d].part) && !i--)
            return date_inputs[d].name;
    return column->role == MINIML_ROLE_NUMBER && !i ? "" : NULL;
}

/* Appends the names of the inputs that one column makes. */
static bool name_inputs(miniml_schema *schema, size_t index, miniml_buffer *name) {
    const miniml_column *column = &schema->columns[index];
    for (size_t i = 0; input_suffix(column, i); i++) {
        name->size = 0;
        if (schema->names.count)
            miniml_buffer_text(name, miniml_names_get(&schema->names, index).at);
        else
            miniml_buffer_format(name, "column %d", (int)index + 1);
        if (column->role != MINIML_ROLE_NUMBER)
            miniml_buffer_char(name, column->role == MINIML_ROLE_DATE ? ':' : '=');
        miniml_buffer_text(name, input_suffix(column, i));
        const miniml_text text = {name->bytes, name->size};
        if (name->failure || !miniml_names_append(&schema->input_names, text, &name->allocator))
            return false;
    }
    return true;
}

/* Gives the columns of words, or all the others, the next inputs. */
static void place_inputs(miniml_schema *schema, bool words, size_t *placed) {
    for (size_t slot = 0; slot < schema->slot_count; slot++) {
        miniml_column *column = miniml_schema_slot(schema, slot);
        if ((column->role == MINIML_ROLE_WORDS) != words)
            continue;
        if (!words)
            for (column->width = 0; input_suffix(column, column->width);)
                column->width++;
        column->input = schema->inputs;
        schema->inputs = miniml_plus(schema->inputs, column->width);
        schema->word_inputs += words ? column->width : 0;
        schema->order[(*placed)++] = schema->slots[slot];
    }
}

miniml_status miniml_schema_index(miniml_schema *schema, const miniml_allocator *allocator,
                                  miniml_error *error) {
    size_t placed = 0;
    if (schema->column_count)
        schema->inputs = schema->word_inputs = 0;
    place_inputs(schema, false, &placed);
    place_inputs(schema, true, &placed);
    if (schema->inputs > MINIML_MAX_INPUTS)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "the columns make %zu inputs, and the limit is %zu", schema->inputs,
                           MINIML_MAX_INPUTS);

    /* With no header, only plain numbers can do without names to tell which input is which. */
    const bool named =
        schema->names.count || miniml_schema_count(schema, MINIML_ROLE_NUMBER) < placed;
    miniml_buffer name = miniml_buffer_start(allocator);
    bool fine = true;
    for (size_t i = 0; named && fine && i < placed; i++)
        fine = name_inputs(schema, schema->order[i], &name);
    miniml_buffer_release(&name);
    return fine ? MINIML_OK : MINIML_NO_MEMORY(error);
}

bool miniml_column_copy(miniml_column *copy, const miniml_column *column,
                        const miniml_allocator *allocator) {
    *copy = *column;
    memset(&copy->categories, 0, sizeof copy->categories);
    return miniml_names_copy(&copy->categories, &column->categories, allocator);
}

size_t miniml_schema_find(const miniml_schema *schema, miniml_text name) {
    const size_t index = miniml_names_find(&schema->names, name);
    uint64_t number;
    if (index == MINIML_NOWHERE && miniml_spells_count(name, &number))
        return number && number <= schema->column_count ? (size_t)number - 1 : MINIML_NOWHERE;
    return index != MINIML_NOWHERE ? index : miniml_names_find_alike(&schema->names, name);
}

size_t miniml_schema_count(const miniml_schema *schema, miniml_role role) {
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        count += schema->columns[i].role == role;
    return count;
}

void miniml_schema_retarget(miniml_schema *schema, size_t count, bool labels) {
    const bool fits = miniml_schema_count(schema, MINIML_ROLE_TARGET) == count;
    for (size_t i = 0; !fits && i < schema->column_count; i++)
        if (schema->columns[i].role == MINIML_ROLE_TARGET)
            schema->columns[i] = (miniml_column){.role = MINIML_ROLE_IGNORED};
    miniml_names_release(&schema->target_names);
    miniml_names_release(&schema->labels);
    schema->number_labels = labels;
}

static miniml_status fill_copy(miniml_schema *copy, const miniml_schema *schema,
                               const miniml_allocator *allocator, miniml_error *error) {
    copy->inputs = schema->inputs;
    copy->index_base = schema->index_base;
    copy->number_labels = schema->number_labels;
    bool fine = miniml_names_copy(&copy->names, &schema->names, allocator) &&
                miniml_names_copy(&copy->target_names, &schema->target_names, allocator) &&
                miniml_names_copy(&copy->labels, &schema->labels, allocator);
    for (size_t i = 0; fine && i < schema->column_count; i++)
        fine = miniml_column_copy(&copy->columns[i], &schema->columns[i], allocator);
    if (!fine)
        return MINIML_NO_MEMORY(error);
    MINIML_TRY(miniml_schema_order(copy, error));
    return miniml_schema_index(copy, allocator, error);
}

miniml_status miniml_schema_copy(miniml_schema **copy, const miniml_schema *schema,
                                 const miniml_allocator *allocator, miniml_error *error) {
    *copy = NULL;
    if (!schema)
        return MINIML_OK;
    miniml_schema *made = miniml_schema_new(schema->column_count, allocator);
    if (!made)
        return MINIML_NO_MEMORY(error);
    const miniml_status status = fill_copy(made, schema, allocator, error);
    if (status)
        miniml_schema_free(made);
    else
        *copy = made;
    return status;
}

int miniml_schema_version(const miniml_schema *schema) {
    for (size_t i = 0; schema && i < schema->column_count; i++) {
        const miniml_column *column = &schema->columns[i];
        if (column->role == MINIML_ROLE_WORDS || column->role == MINIML_ROLE_DATE ||
            column->pooled || column->lenient || column->dress.point)
            return 2;
    }
    return 1;
}

const char *miniml_schema_input_name(const miniml_schema *schema, size_t input) {
    return schema ? miniml_names_string(&schema->input_names, input) : NULL;
}

const char *miniml_schema_label_name(const miniml_schema *schema, int label) {
    return schema && label >= 0 ? miniml_names_string(&schema->labels, (size_t)label) : NULL;
}

const char *miniml_schema_target_name(const miniml_schema *schema, size_t target) {
    return schema ? miniml_names_string(&schema->target_names, target) : NULL;
}

size_t miniml_schema_column_of(const miniml_schema *schema, size_t input) {
    if (!schema || !schema->slot_count || input >= schema->inputs)
        return MINIML_NOWHERE;
    size_t low = 0, high = schema->slot_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(schema->columns[schema->order[middle]].input <= input ? &low : &high) = middle;
    }
    return schema->order[low];
}

float miniml_schema_fill(const miniml_schema *schema, size_t input) {
    const size_t index = miniml_schema_column_of(schema, input);
    return index != MINIML_NOWHERE && schema->columns[index].input == input
               ? schema->columns[index].fill
               : 0;
}

#define READ_AGAIN "; read the file with miniml_dataset_read_for or miniml_dataset_read_like"

/* The first index at which both lists have an entry and the two differ. */
static size_t first_difference(const miniml_names *a, const miniml_names *b) {
    for (size_t i = 0; i < miniml_min(a->count, b->count); i++)
        if (!miniml_text_equal(miniml_names_get(a, i), miniml_names_get(b, i)))
            return i;
    return MINIML_NOWHERE;
}

static bool same_column(const miniml_schema *expected, const miniml_schema *found, size_t slot) {
    const miniml_column *a = miniml_schema_slot(expected, slot),
                        *b = miniml_schema_slot(found, slot);
    if (a->role != b->role || a->width != b->width || a->pooled != b->pooled ||
        a->dates.parts != b->dates.parts || a->dates.earliest != b->dates.earliest ||
        first_difference(&a->categories, &b->categories) != MINIML_NOWHERE)
        return false;
    return !expected->names.count || !found->names.count ||
           miniml_text_alike(miniml_names_get(&expected->names, expected->slots[slot]),
                             miniml_names_get(&found->names, found->slots[slot]));
}

static miniml_status labels_agree(const miniml_schema *expected, const miniml_schema *found,
                                  miniml_error *error) {
    if ((expected->number_labels && found->labels.count) ||
        (found->number_labels && expected->labels.count))
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the labels are text in one file and numbers in the other" READ_AGAIN);
    const size_t label = first_difference(&expected->labels, &found->labels);
    if (label != MINIML_NOWHERE)
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "label %zu is \"%.80s\" in the data, but was \"%.80s\"" READ_AGAIN,
                           label, miniml_names_get(&found->labels, label).at,
                           miniml_names_get(&expected->labels, label).at);
    return MINIML_OK;
}

miniml_status miniml_schema_agree(const miniml_schema *expected, const miniml_schema *found,
                                  bool labels, miniml_error *error) {
    if (!expected || !found)
        return MINIML_OK;
    if (expected->inputs != found->inputs)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "the data has %zu inputs, not %zu" READ_AGAIN,
                           found->inputs, expected->inputs);
    if (expected->index_base != found->index_base && !expected->column_count &&
        !found->column_count)
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the data counts its columns from %d, not %d" READ_AGAIN,
                           found->index_base, expected->index_base);
    for (size_t slot = 0; slot < miniml_min(expected->slot_count, found->slot_count); slot++)
        if (!same_column(expected, found, slot))
            return MINIML_FAIL(error, MINIML_ERROR_DATA,
                               "column %zu of the data has another name or other categories than "
                               "the one that the model has in its place" READ_AGAIN,
                               found->slots[slot] + 1);
    return labels ? labels_agree(expected, found, error) : MINIML_OK;
}
