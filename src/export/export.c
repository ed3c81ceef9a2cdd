#include "export/export.h"

#include "base/memory.h"
#include "export/quantize.h"
#include "models/check.h"
#include "store/model_file.h"
#include "text/sink.h"

/* With `decimals`, it writes an integer header, and then rounds the model to that one's weights. */
static miniml_status write_file(const miniml_model *model, const char *path, const int8_t *decimals,
                                miniml_error *error) {
    const miniml_allocator *allocator = &model->runtime.allocator;
    size_t most = 0;
    for (size_t i = 0; decimals && i < miniml_fold_depth(model); i++) {
        const miniml_layer layer = miniml_fold_layer(model, i);
        most = miniml_max(most, miniml_quantized_size(&layer));
    }
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, allocator, error));
    miniml_header header = {.model = model,
                            .cells = miniml_part_room(model),
                            .decimals = decimals,
                            .bytes = decimals ? miniml_allocate(allocator, most, 1) : NULL};
    miniml_status status;
    if (!header.cells || (decimals && !header.bytes))
        status = MINIML_NO_MEMORY(error);
    else if (miniml_path_ends(path, ".h"))
        status = miniml_export_header(&sink.out, &header, miniml_path_name(path), error);
    else
        status = miniml_export_onnx(&sink.out, model, header.cells, error);
    if (!status && decimals)
        miniml_quantize_model(miniml_handle(model), header.cells, header.bytes);
    miniml_release(header.cells);
    miniml_release(header.bytes);
    return miniml_sink_close(&sink, status, error);
}

miniml_status miniml_model_export(const miniml_model *model, const char *path,
                                  miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(path, error);
    if (!miniml_path_ends(path, ".h") && !miniml_path_ends(path, ".onnx"))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "cannot export to %.300s: the name must end in .h or .onnx", path);
    return write_file(model, path, NULL, error);
}

static miniml_status export_copy(miniml_model *copy, const miniml_model *model, const char *path,
                                 const miniml_matrix *x, miniml_error *error) {
    MINIML_TRY(miniml_model_copy_layers(copy, model, model->network.depth, error));
    memcpy(copy->summary.thresholds, model->summary.thresholds, sizeof copy->summary.thresholds);
    copy->summary.threshold = model->summary.threshold;
    int8_t *decimals = miniml_allocate_zeros(&model->runtime.allocator, model->input.width, 1);
    if (!decimals)
        return MINIML_NO_MEMORY(error);
    miniml_status status = miniml_ranges_fit(copy, x, decimals, error);
    if (!status)
        status = write_file(copy, path, decimals, error);
    miniml_release(decimals);
    return status;
}

miniml_status miniml_model_export_int8(const miniml_model *model, const char *path,
                                       const miniml_matrix *x, miniml_model **rounded,
                                       miniml_error *error) {
    if (rounded)
        *rounded = NULL;
    MINIML_TRY(miniml_check_inputs(model, x, error));
    MINIML_REQUIRE(path, error);
    if (!miniml_path_ends(path, ".h"))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "cannot export integers to %.300s: the name must end in .h", path);
    MINIML_TRY(miniml_cells_check(miniml_transform_rules(&model->input), x, "x", error));
    miniml_model *copy;
    MINIML_TRY(miniml_model_blank(&copy, model, error));
    const miniml_status status = export_copy(copy, model, path, x, error);
    if (!status && rounded)
        *rounded = copy;
    else
        miniml_model_free(copy);
    return status;
}
