#include "data/dataset.h"

#include "base/memory.h"

/* ---- Rows that remember their file -------------------------------------------------------------
 */

static miniml_dataset *dataset_of(const miniml_origin *origin) {
    return miniml_unconst((const char *)origin - offsetof(miniml_dataset, origin));
}

static void release_origin(miniml_origin *origin) {
    miniml_dataset_free(dataset_of(origin));
}

/* Gives an empty dataset the schema of `from`, and the labels of some of its rows. */
static miniml_status select_labels(miniml_dataset *to, const miniml_dataset *from,
                                   const size_t *rows, size_t count, miniml_error *error) {
    to->kind = from->kind;
    to->contents.rows = count;
    to->contents.number_columns = from->contents.number_columns;
    to->contents.text_columns = from->contents.text_columns;
    MINIML_TRY(miniml_schema_copy(&to->schema, from->schema, &to->allocator, error));
    if (!from->contents.labels)
        return MINIML_OK;
    to->contents.labels = to->labels = miniml_allocate(&to->allocator, count, sizeof *to->labels);
    if (!to->labels)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        to->labels[i] = from->contents.labels[rows[i]];
    return MINIML_OK;
}

static miniml_status select_origin(miniml_origin **selection, const miniml_origin *origin,
                                   const size_t *rows, size_t count, miniml_error *error) {
    const miniml_dataset *from = dataset_of(origin);
    miniml_dataset *to = miniml_dataset_new(&from->allocator);
    if (!to)
        return MINIML_NO_MEMORY(error);
    to->origin = (miniml_origin){select_origin, release_origin};
    *selection = &to->origin;
    return select_labels(to, from, rows, count, error);
}

void miniml_dataset_adopt(miniml_dataset *dataset) {
    dataset->origin = (miniml_origin){select_origin, NULL};
    dataset->inputs->origin = dataset->schema ? &dataset->origin : NULL;
    dataset->contents.inputs = dataset->inputs;
    dataset->contents.weights = dataset->weights;
    dataset->contents.rows = dataset->inputs->rows;
    dataset->contents.target_name = miniml_schema_target_name(dataset->schema, 0);
}

const miniml_dataset *miniml_dataset_behind(const miniml_matrix *inputs) {
    return inputs->origin ? dataset_of(inputs->origin) : NULL;
}

/* The inputs mean what they did in the file. The caller's targets may be others, and the file's
 * names for them then do not apply. */
static miniml_status inherit_schema(miniml_dataset *view, const miniml_dataset *source,
                                    miniml_error *error) {
    MINIML_TRY(miniml_schema_copy(&view->schema, source->schema, &view->allocator, error));
    miniml_contents *contents = &view->contents;
    const int *labels = source->contents.labels;
    if (contents->labels) {
        if (!labels || memcmp(labels, contents->labels, contents->rows * sizeof *labels) != 0)
            miniml_schema_retarget(view->schema, 1, true);
    } else if (contents->targets) {
        if (source->kind != MINIML_KIND_REGRESSOR ||
            view->schema->target_names.count != contents->targets->columns)
            miniml_schema_retarget(view->schema, contents->targets->columns, false);
    }
    contents->target_name = miniml_schema_target_name(view->schema, 0);
    contents->number_columns = source->contents.number_columns;
    contents->text_columns = source->contents.text_columns;
    return MINIML_OK;
}

/* ---- Splitting ---------------------------------------------------------------------------------
 */

/* `from` has the same number of names for each of its `all` rows. */
static bool select_names(miniml_names *to, const miniml_names *from, size_t all, const size_t *rows,
                         size_t count, const miniml_allocator *allocator) {
    const size_t width = from->count / all;
    for (size_t i = 0; i < count * width; i++)
        if (!miniml_names_append(to, miniml_names_get(from, rows[i / width] * width + i % width),
                                 allocator))
            return false;
    return true;
}

static miniml_status select_rows(miniml_dataset **selection, const miniml_dataset *from,
                                 const size_t *rows, size_t count, miniml_error *error) {
    const miniml_contents *contents = &from->contents;
    const miniml_allocator *allocator = &from->allocator;
    miniml_dataset *to = *selection = miniml_dataset_new(allocator);
    if (!to)
        return MINIML_NO_MEMORY(error);
    MINIML_TRY(select_labels(to, from, rows, count, error));
    MINIML_TRY(miniml_matrix_copy_rows(&to->inputs, contents->inputs, rows, count, error));
    if (contents->targets)
        MINIML_TRY(miniml_matrix_copy_rows(&to->targets, contents->targets, rows, count, error));
    if (contents->weights)
        to->weights = miniml_allocate(allocator, count, sizeof *to->weights);
    if ((contents->weights && !to->weights) ||
        !select_names(&to->ids, &from->ids, contents->rows, rows, count, allocator) ||
        !select_names(&to->words, &from->words, contents->rows, rows, count, allocator) ||
        !select_names(&to->target_texts, &from->target_texts, contents->rows, rows, count,
                      allocator))
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; contents->weights && i < count; i++)
        to->weights[i] = contents->weights[rows[i]];
    for (size_t i = 0; from->id_name && i < to->schema->column_count; i++)
        if (to->schema->columns[i].role == MINIML_ROLE_ID)
            miniml_dataset_name_ids(to, i);
    to->contents.targets = to->targets;
    miniml_dataset_adopt(to);
    return MINIML_OK;
}

miniml_status miniml_dataset_split(miniml_dataset **training, miniml_dataset **test,
                                   const miniml_dataset *dataset, double test_share, uint64_t seed,
                                   miniml_error *error) {
    if (test)
        *test = NULL;
    MINIML_REQUIRE_OUT(training, error);
    MINIML_REQUIRE(test, error);
    MINIML_REQUIRE(dataset, error);
    const miniml_contents *contents = &dataset->contents;
    size_t *rows = miniml_allocate(&dataset->allocator, contents->rows, sizeof *rows), count = 0;
    if (!rows)
        return MINIML_NO_MEMORY(error);
    miniml_status status = miniml_matrix_split(contents->inputs, contents->labels, test_share, seed,
                                               rows, &count, error);
    if (!status)
        status = select_rows(training, dataset, rows, count, error);
    if (!status)
        status = select_rows(test, dataset, rows + count, contents->rows - count, error);
    miniml_release(rows);
    if (status) {
        miniml_dataset_free(*training);
        miniml_dataset_free(*test);
        *training = *test = NULL;
    }
    return status;
}

/* ---- The handle --------------------------------------------------------------------------------
 */

miniml_dataset *miniml_dataset_new(const miniml_allocator *allocator) {
    miniml_dataset *dataset = miniml_allocate_zeros(allocator, 1, sizeof *dataset);
    if (dataset)
        dataset->allocator = *allocator;
    return dataset;
}

miniml_status miniml_dataset_view(miniml_dataset **dataset, const miniml_matrix *inputs,
                                  const int *labels, const miniml_matrix *targets,
                                  const float *weights, miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    MINIML_REQUIRE(inputs, error);
    if (targets && targets->rows != inputs->rows)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "inputs has %zu rows, but targets has %zu",
                           inputs->rows, targets->rows);
    miniml_dataset *view = miniml_dataset_new(&inputs->runtime.allocator);
    if (!view)
        return MINIML_NO_MEMORY(error);
    view->contents = (miniml_contents){.inputs = inputs,
                                       .labels = labels,
                                       .targets = targets,
                                       .weights = weights,
                                       .rows = inputs->rows,
                                       .number_columns = inputs->columns};
    view->kind = targets ? MINIML_KIND_REGRESSOR : MINIML_KIND_AUTOENCODER;
    if (labels)
        view->kind = MINIML_KIND_CLASSIFIER;
    const miniml_dataset *source = miniml_dataset_behind(inputs);
    const miniml_status status = source ? inherit_schema(view, source, error) : MINIML_OK;
    if (status)
        miniml_dataset_free(view);
    else
        *dataset = view;
    return status;
}

void miniml_dataset_free(miniml_dataset *dataset) {
    if (!dataset)
        return;
    miniml_schema_free(dataset->schema);
    miniml_matrix_free(dataset->inputs);
    miniml_matrix_free(dataset->targets);
    miniml_release(dataset->labels);
    miniml_release(dataset->weights);
    miniml_release(dataset->accounts);
    miniml_names_release(&dataset->words);
    miniml_names_release(&dataset->ids);
    miniml_names_release(&dataset->target_texts);
    miniml_release(dataset);
}

const miniml_contents *miniml_dataset_contents(const miniml_dataset *dataset) {
    return dataset ? &dataset->contents : NULL;
}

const char *miniml_dataset_label_name(const miniml_dataset *dataset, int label) {
    return dataset ? miniml_schema_label_name(dataset->schema, label) : NULL;
}

const char *miniml_dataset_target_name(const miniml_dataset *dataset, size_t target) {
    return dataset ? miniml_schema_target_name(dataset->schema, target) : NULL;
}

size_t miniml_dataset_target_column(const miniml_dataset *dataset, size_t target) {
    const miniml_schema *schema = dataset ? dataset->schema : NULL;
    for (size_t i = 0; schema && i < schema->column_count; i++)
        if (schema->columns[i].role == MINIML_ROLE_TARGET && schema->columns[i].slot == target)
            return i + 1;
    return 0;
}

void miniml_dataset_name_ids(miniml_dataset *dataset, size_t column) {
    const char *name = miniml_names_string(&dataset->schema->names, column);
    dataset->id_name = name ? name : "";
}

const char *miniml_dataset_words(const miniml_dataset *dataset, size_t row, size_t column) {
    const miniml_schema *schema = dataset->schema;
    const size_t width = dataset->words.count / dataset->contents.rows;
    for (size_t i = 0; i < width; i++)
        if (schema->order[schema->slot_count - width + i] == column)
            return miniml_names_string(&dataset->words, row * width + i);
    return NULL;
}

const char *miniml_dataset_id_name(const miniml_dataset *dataset) {
    return dataset->id_name;
}

const char *miniml_dataset_id(const miniml_dataset *dataset, size_t row) {
    return miniml_names_string(&dataset->ids, row);
}

const char *miniml_dataset_target_text_name(const miniml_dataset *dataset) {
    if (!dataset->target_texts.count)
        return NULL;
    return dataset->contents.target_name ? dataset->contents.target_name : "target";
}

const char *miniml_dataset_target_text(const miniml_dataset *dataset, size_t row) {
    return miniml_names_string(&dataset->target_texts, row);
}
