/* A model in other programs' languages. */
#ifndef MINIML_EXPORT_EXPORT_H
#define MINIML_EXPORT_EXPORT_H

#include "export/header.h"

/* The header's names are made from `file_name`. */
miniml_status miniml_export_header(miniml_buffer *out, miniml_header *h, const char *file_name,
                                   miniml_error *error);

/* `cells` is room for the model's largest tensor. */
miniml_status miniml_export_onnx(miniml_buffer *out, const miniml_model *model, float *cells,
                                 miniml_error *error);

#endif
