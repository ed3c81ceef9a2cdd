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
    return MINIML_OK;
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
