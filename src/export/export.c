#include "export/export.h"

#include "base/memory.h"
#include "store/model_file.h"
#include "text/sink.h"

miniml_status miniml_model_export(const miniml_model *model, const char *path,
                                  miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(path, error);
    const bool header = miniml_path_ends(path, ".h");
    if (!header && !miniml_path_ends(path, ".onnx"))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "cannot export to %.300s: the name must end in .h or .onnx", path);

    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &model->runtime.allocator, error));
    float *cells = miniml_part_room(model);
    miniml_status status;
    if (!cells)
        status = MINIML_NO_MEMORY(error);
    else if (header)
        status = miniml_export_header(&sink.out, model, cells, miniml_path_name(path), error);
    else
        status = miniml_export_onnx(&sink.out, model, cells, error);
    miniml_release(cells);
    return miniml_sink_close(&sink, status, error);
}
