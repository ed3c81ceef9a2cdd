/* Which columns are inputs, targets or ids: by the options in a first file, and by the first file's
 * schema in a later one. */
#include "read/reading.h"

#include "text/buffer.h"
#include "text/spelling.h"

miniml_status miniml_columns_start(miniml_reading *reading, uint64_t count) {
    if (count > MINIML_MAX_COLUMNS)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "there are more columns than the limit of %zu", MINIML_MAX_COLUMNS);
    reading->schema = miniml_schema_new((size_t)count, &reading->runtime.allocator);
    reading->dataset->schema = reading->schema;
    return reading->schema ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

/* A name that is taken becomes "name.1", "name.2" and so on, and its note counts those. */
miniml_status miniml_columns_name(miniml_reading *reading, miniml_text name) {
    enum { SUFFIX_ROOM = 24 };
    miniml_names *names = &reading->schema->names;
    if (name.length > MINIML_MAX_NAME - SUFFIX_ROOM)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "the name of column %zu is past the limit of %zu bytes",
                             names->count + 1, MINIML_MAX_NAME - SUFFIX_ROOM);
    miniml_buffer other = miniml_buffer_start(&reading->runtime.allocator);
    const size_t taken = miniml_names_find(names, name);
    miniml_text unique = name;
    while (!other.failure && miniml_names_find(names, unique) != MINIML_NOWHERE) {
        other.size = 0;
        miniml_buffer_format(&other, "%.*s.%d", (int)name.length, name.at,
                             (int)++names->entries[taken].note);
        unique = (miniml_text){other.bytes, other.size};
    }
    const bool added =
        !other.failure && miniml_names_add(names, unique, &other.allocator) != MINIML_NOWHERE;
    miniml_buffer_release(&other);
    return added ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

/* ---- By the options ----------------------------------------------------------------------------
 */

/* A column that an option names has a slot of NAMED until it gets its real one. */
#define NAMED SIZE_MAX

static bool is_free(const miniml_column *column) {
    return column->role == MINIML_ROLE_IGNORED && column->slot != NAMED;
}

/* Takes the next column off a list, in which one name with commas may also stand alone. */
static bool next_column(const miniml_schema *schema, const char **list, miniml_text *item,
                        size_t *index) {
    if (*list && **list &&
        miniml_names_find(&schema->names, miniml_text_of(*list)) != MINIML_NOWHERE) {
        *item = miniml_text_of(*list);
        *list = NULL;
    } else if (!miniml_next_item(list, item)) {
        return false;
    }
    *index = miniml_schema_find(schema, *item);
    return true;
}

static miniml_status apply_option(miniml_reading *reading, const char *option, const char *list,
                                  miniml_role role) {
    const miniml_schema *schema = reading->schema;
    miniml_text item;
    for (size_t index, count = 0; next_column(schema, &list, &item, &index); count++) {
        if (index == MINIML_NOWHERE)
            return MINIML_REFUSE(reading, MINIML_ERROR_ARGUMENT, 0,
                                 "the option \"%s\" names \"%s\", which is not one of the %zu "
                                 "columns%s",
                                 option, MINIML_SHOWN(item), schema->column_count,
                                 schema->names.count
                                     ? ""
                                     : "; with no header, give its number or, if the first row "
                                       "holds names, set the option \"header\" to yes");
        if (schema->names.count && schema->names.entries[index].note && !miniml_is_digit(*item.at))
            return MINIML_REFUSE(
                reading, MINIML_ERROR_ARGUMENT, 0,
                "several columns are named \"%s\"; give the option \"%s\" a number",
                MINIML_SHOWN(item), option);
        miniml_column *column = &schema->columns[index];
        if (role == MINIML_ROLE_CATEGORY && column->role == MINIML_ROLE_TARGET) {
            reading->targets.as_text = true;
        } else if ((role == MINIML_ROLE_ID || role == MINIML_ROLE_WEIGHT) && count) {
            return MINIML_FAIL(reading->error, MINIML_ERROR_ARGUMENT,
                               "the option \"%s\" must be one column", option);
        } else if (is_free(column)) {
            column->role = role;
            column->lenient = role == MINIML_ROLE_NUMBER;
            column->slot = role == MINIML_ROLE_TARGET ? count : NAMED;
        } else if (column->role == MINIML_ROLE_TARGET ||
                   (role != column->role && role != MINIML_ROLE_IGNORED)) {
            return MINIML_REFUSE(reading, MINIML_ERROR_ARGUMENT, 0,
                                 "the option \"%s\" names \"%s\", which already has another use",
                                 option, MINIML_SHOWN(item));
        }
    }
    return MINIML_OK;
}

/* Makes targets of the last `count` columns that have no use yet. */
static void take_last(miniml_schema *schema, size_t count) {
    for (size_t i = schema->column_count; count && i-- > 0;)
        if (is_free(&schema->columns[i]))
            schema->columns[i] = (miniml_column){.role = MINIML_ROLE_TARGET, .slot = --count};
}

static size_t count_free(const miniml_schema *schema) {
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        count += is_free(&schema->columns[i]);
    return count;
}

static void take_row_names(miniml_schema *schema) {
    if (miniml_schema_has_row_names(schema) && is_free(&schema->columns[0]))
        schema->columns[0] = (miniml_column){.role = miniml_schema_count(schema, MINIML_ROLE_ID)
                                                         ? MINIML_ROLE_IGNORED
                                                         : MINIML_ROLE_ID,
                                             .slot = NAMED};
}

/* With a second file of labels, the option "target" is about that one. */
static const char *own_target(const miniml_reading *reading) {
    return reading->options.labels ? NULL : reading->options.target;
}

/* Sets aside the columns that the options say are not inputs. */
static miniml_status apply_options(miniml_reading *reading) {
    MINIML_TRY(apply_option(reading, "target", own_target(reading), MINIML_ROLE_TARGET));
    MINIML_TRY(apply_option(reading, "id", reading->options.id, MINIML_ROLE_ID));
    return apply_option(reading, "ignore", reading->options.ignore, MINIML_ROLE_IGNORED);
}

static miniml_status assign_first(miniml_reading *reading, size_t usual_targets) {
    miniml_schema *schema = reading->schema;
    MINIML_TRY(apply_options(reading));
    MINIML_TRY(apply_option(reading, "weight", reading->options.weight, MINIML_ROLE_WEIGHT));
    MINIML_TRY(apply_option(reading, "text", reading->options.text, MINIML_ROLE_WORDS));
    MINIML_TRY(apply_option(reading, "numeric", reading->options.numeric, MINIML_ROLE_NUMBER));
    if (!miniml_schema_count(schema, MINIML_ROLE_TARGET) && !reading->options.labels)
        take_last(schema, miniml_min(usual_targets, count_free(schema)));
    MINIML_TRY(
        apply_option(reading, "categorical", reading->options.categorical, MINIML_ROLE_CATEGORY));
    take_row_names(schema);
    size_t slot = 0;
    for (miniml_column *column = schema->columns; column < schema->columns + schema->column_count;
         column++) {
        const size_t index = (size_t)(column - schema->columns);
        if (is_free(column))
            column->role = index < reading->spelled_count && reading->spelled[index]
                               ? MINIML_ROLE_CATEGORY
                               : MINIML_ROLE_NUMBER;
        if (miniml_is_input(column))
            column->slot = slot++;
    }
    if (!slot)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "no column is left to be an input%s",
                             schema->column_count > 1
                                 ? ""
                                 : "; if the file has several, set the option \"separator\"");
    return MINIML_OK;
}

static miniml_status assign_labels_file(miniml_reading *reading) {
    MINIML_TRY(apply_option(reading, "target", reading->options.target, MINIML_ROLE_TARGET));
    if (reading->schema->column_count > 1)
        take_row_names(reading->schema);
    if (!miniml_schema_count(reading->schema, MINIML_ROLE_TARGET))
        take_last(reading->schema, count_free(reading->schema));
    return MINIML_OK;
}

/* ---- By a first file ---------------------------------------------------------------------------
 */

/* The first file's schema, if it has columns. */
static const miniml_schema *first_table(const miniml_reading *reading) {
    return reading->first && reading->first->column_count ? reading->first : NULL;
}

/* Gives a column the use that `model` had in the first file. */
static miniml_status inherit(miniml_reading *reading, size_t index, const miniml_column *model) {
    miniml_column *column = &reading->schema->columns[index];
    if (model->role == MINIML_ROLE_IGNORED || model->role == MINIML_ROLE_WEIGHT)
        return MINIML_OK;
    const bool fine = miniml_column_copy(column, model, &reading->runtime.allocator);
    column->slot = model->role == MINIML_ROLE_ID ? 0 : model->slot;
    return fine ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
}

static miniml_status match_names(miniml_reading *reading) {
    const miniml_schema *first = reading->first, *schema = reading->schema;
    for (size_t i = 0; i < first->column_count; i++) {
        const miniml_text name = miniml_names_get(&first->names, i);
        size_t index = miniml_names_find(&schema->names, name);
        if (index == MINIML_NOWHERE) {
            index = miniml_names_find_alike(&schema->names, name);
            if (index != MINIML_NOWHERE &&
                (!is_free(&schema->columns[index]) ||
                 miniml_names_find(&first->names, miniml_names_get(&schema->names, index)) !=
                     MINIML_NOWHERE))
                index = MINIML_NOWHERE; /* that one is another column's */
        }
        if (index != MINIML_NOWHERE)
            MINIML_TRY(inherit(reading, index, &first->columns[i]));
        else if (miniml_is_input(&first->columns[i]))
            return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                                 "the input column \"%s\" is missing", MINIML_SHOWN(name));
    }
    return MINIML_OK;
}

/* Whether an option may be left over from the first file, whose columns it describes. */
static bool repeats_first(const miniml_schema *first, const char *list, miniml_role role) {
    miniml_text item;
    for (size_t index; next_column(first, &list, &item, &index);)
        if (index == MINIML_NOWHERE || first->columns[index].role != role)
            return false;
    return true;
}

/* Whether an option has set aside the counterpart of a first file's id or ignored column. */
static bool is_set_aside(const miniml_reading *reading, size_t index, size_t start, bool has_id) {
    const miniml_role role = reading->first->columns[index].role;
    const miniml_schema *schema = reading->schema;
    if (role == MINIML_ROLE_ID && has_id)
        return true;
    return (role == MINIML_ROLE_ID || role == MINIML_ROLE_IGNORED) &&
           start + index < schema->column_count && schema->columns[start + index].slot == NAMED;
}

/* Once the options have taken theirs, the columns that are left may be the first file's, in order,
 * with or without the targets. If they are not, no column is given a use. */
static miniml_status match_places(miniml_reading *reading, bool *matched) {
    const miniml_schema *first = reading->first, *schema = reading->schema;
    if (!repeats_first(first, own_target(reading), MINIML_ROLE_TARGET) ||
        !repeats_first(first, reading->options.id, MINIML_ROLE_ID) ||
        !repeats_first(first, reading->options.ignore, MINIML_ROLE_IGNORED))
        MINIML_TRY(apply_options(reading));
    const bool has_id = miniml_schema_count(schema, MINIML_ROLE_ID) > 0;
    const bool has_target = miniml_schema_count(schema, MINIML_ROLE_TARGET) > 0;
    reading->target_by_place = !has_target;
    const size_t start = miniml_schema_has_row_names(schema),
                 targets = miniml_schema_count(first, MINIML_ROLE_TARGET);
    const size_t width = count_free(schema) - (start && is_free(&schema->columns[0]));
    size_t places = 0;
    for (size_t i = 0; i < first->column_count; i++)
        places += !is_set_aside(reading, i, start, has_id);

    *matched = width == places || width == places - targets;
    if (!*matched) {
        memset(schema->columns, 0, schema->column_count * sizeof *schema->columns);
        return MINIML_OK;
    }
    if (width < places && width == first->slot_count + targets && !has_target &&
        start + width < schema->column_count)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                             "of the %zu columns left, only %zu can be inputs; name the rest in "
                             "the option \"target\" or the option \"ignore\"",
                             width, first->slot_count);
    for (size_t i = 0, index = start; i < first->column_count; i++) {
        const bool target = first->columns[i].role == MINIML_ROLE_TARGET;
        if (is_set_aside(reading, i, start, has_id) || (target && width < places))
            continue;
        while (!is_free(&schema->columns[index]))
            index++;
        if (!target || !has_target)
            MINIML_TRY(inherit(reading, index, &first->columns[i]));
        index++;
    }
    return MINIML_OK;
}

/* The columns that the options leave are the inputs, in order, and perhaps then the targets. */
static miniml_status match_count(miniml_reading *reading) {
    const miniml_schema *first = first_table(reading);
    miniml_schema *schema = reading->schema;
    const size_t inputs = first ? first->slot_count : reading->first_inputs;
    MINIML_TRY(apply_options(reading));
    reading->target_by_place = !miniml_schema_count(schema, MINIML_ROLE_TARGET);
    take_row_names(schema);
    const size_t found = count_free(schema);
    if (found > inputs && !miniml_schema_count(schema, MINIML_ROLE_TARGET) &&
        (found - inputs == reading->first_targets ||
         (reading->new_target && reading->kind == MINIML_KIND_REGRESSOR)))
        take_last(schema, found - inputs);
    if (count_free(schema) != inputs)
        return MINIML_REFUSE(
            reading, MINIML_ERROR_SHAPE, 0,
            "there are %zu columns to use, but the training data had %zu inputs%s", found, inputs,
            found > inputs && miniml_first_counted_from_1(reading) ? MINIML_OTHER_BASE : "");
    for (size_t i = 0, slot = 0; i < schema->column_count; i++) {
        if (!is_free(&schema->columns[i]))
            continue;
        const miniml_column plain = {.role = MINIML_ROLE_NUMBER, .slot = slot};
        MINIML_TRY(inherit(reading, i, first ? miniml_schema_slot(first, slot) : &plain));
        slot++;
    }
    return MINIML_OK;
}

static void clear_role(miniml_schema *schema, miniml_role role) {
    for (size_t i = 0; i < schema->column_count; i++)
        if (schema->columns[i].role == role)
            schema->columns[i] = (miniml_column){.role = MINIML_ROLE_IGNORED};
}

/* Lets an option choose a role that the first file's schema has not filled, or is not to fill. If
 * the first file had that role, the option may be left over from it, and the column be absent. */
static miniml_status choose_again(miniml_reading *reading, const char *option, const char *list,
                                  miniml_role role, bool overrule) {
    if (!list || (miniml_schema_count(reading->schema, role) && !overrule))
        return MINIML_OK;
    const char *rest = list;
    miniml_text item;
    size_t index;
    if (!overrule && miniml_schema_count(reading->first, role) &&
        next_column(reading->schema, &rest, &item, &index) &&
        (index == MINIML_NOWHERE || !is_free(&reading->schema->columns[index])))
        return MINIML_OK;
    clear_role(reading->schema, role);
    return apply_option(reading, option, list, role);
}

/* Where columns are matched by name, the extra ones are skipped anyway, and no input can be. */
static miniml_status check_ignored(miniml_reading *reading) {
    const char *list = reading->options.ignore;
    if (reading->by_place || repeats_first(reading->first, list, MINIML_ROLE_IGNORED))
        return MINIML_OK;
    miniml_text item;
    for (size_t index; next_column(reading->schema, &list, &item, &index);)
        if (index != MINIML_NOWHERE && miniml_is_input(&reading->schema->columns[index]))
            return MINIML_REFUSE(
                reading, MINIML_ERROR_ARGUMENT, 0,
                "the option \"ignore\" names \"%s\", which was an input in training",
                MINIML_SHOWN(item));
    return MINIML_OK;
}

static miniml_status assign_later(miniml_reading *reading) {
    const miniml_schema *first = first_table(reading);
    miniml_schema *schema = reading->schema;
    reading->by_place = !first || !first->names.count || !schema->names.count;
    bool matched = first != NULL;
    if (first)
        MINIML_TRY(reading->by_place ? match_places(reading, &matched) : match_names(reading));
    if (!matched)
        return match_count(reading);

    const size_t targets = miniml_schema_count(first, MINIML_ROLE_TARGET);
    const size_t found = miniml_schema_count(schema, MINIML_ROLE_TARGET);
    if (found && found < targets && !reading->options.keep_unlabelled)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                             "only %zu of the %zu target columns are there", found, targets);
    if (found < targets || reading->options.labels)
        clear_role(schema, MINIML_ROLE_TARGET);
    const bool renamed_id =
        schema->names.count && reading->options.id &&
        miniml_names_find(&schema->names, miniml_text_of(reading->options.id)) != MINIML_NOWHERE;
    const bool other_target = !repeats_first(first, own_target(reading), MINIML_ROLE_TARGET);
    MINIML_TRY(check_ignored(reading));
    MINIML_TRY(choose_again(reading, "target", own_target(reading), MINIML_ROLE_TARGET,
                            reading->new_target || other_target));
    MINIML_TRY(choose_again(reading, "id", reading->options.id, MINIML_ROLE_ID, renamed_id));
    take_row_names(schema);
    if (reading->new_target && !reading->options.labels &&
        !miniml_schema_count(schema, MINIML_ROLE_TARGET) &&
        is_free(&schema->columns[schema->column_count - 1]))
        take_last(schema, 1);
    return MINIML_OK;
}

/* A later file has weights only if the option names them. It may be left over from the first. */
static miniml_status take_weights(miniml_reading *reading) {
    const char *name = reading->options.weight;
    if (!name || reading->options.keep_unlabelled)
        return MINIML_OK;
    const bool absent = miniml_schema_find(reading->schema, miniml_text_of(name)) == MINIML_NOWHERE;
    if (absent && reading->first &&
        miniml_schema_find(reading->first, miniml_text_of(name)) != MINIML_NOWHERE)
        return MINIML_OK;
    return apply_option(reading, "weight", name, MINIML_ROLE_WEIGHT);
}

miniml_status miniml_columns_assign(miniml_reading *reading, size_t usual_targets) {
    if (reading->rows_wanted)
        MINIML_TRY(assign_labels_file(reading));
    else if (reading->first_inputs)
        MINIML_TRY(assign_later(reading));
    else
        MINIML_TRY(assign_first(reading, usual_targets));
    if (reading->first_inputs && !reading->rows_wanted)
        MINIML_TRY(take_weights(reading));
    return miniml_schema_order(reading->schema, reading->error);
}
