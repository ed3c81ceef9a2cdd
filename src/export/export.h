/* A model in other programs' languages. */
#ifndef MINIML_EXPORT_EXPORT_H
#define MINIML_EXPORT_EXPORT_H

#include "export/fold.h"
#include "text/buffer.h"

/* `cells` is room for the model's largest tensor. The header's names are made from `file_name`. */
miniml_status miniml_export_header(miniml_buffer *out, const miniml_model *model, float *cells,
                                   const char *file_name, miniml_error *error);
miniml_status miniml_export_onnx(miniml_buffer *out, const miniml_model *model, float *cells,
                                 miniml_error *error);

#endif
