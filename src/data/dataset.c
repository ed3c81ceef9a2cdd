#include "data/dataset.h"

#include "base/memory.h"

miniml_status miniml_dataset_view(miniml_dataset **dataset, const miniml_matrix *inputs,
                                  const int *labels, const miniml_matrix *targets,
                                  const float *weights, miniml_error *error) {
    MINIML_REQUIRE_OUT(dataset, error);
    MINIML_REQUIRE(inputs, error);
    if (targets && targets->rows != inputs->rows)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "inputs has %zu rows, but targets has %zu",
                           inputs->rows, targets->rows);
    miniml_dataset *view = miniml_allocate_zeros(&inputs->runtime.allocator, 1, sizeof *view);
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
    *dataset = view;
    return MINIML_OK;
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
