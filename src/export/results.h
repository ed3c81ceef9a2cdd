/* A model's results for a dataset, a row at a time. */
#ifndef MINIML_EXPORT_RESULTS_H
#define MINIML_EXPORT_RESULTS_H

#include "data/dataset.h"
#include "models/model.h"
#include "text/buffer.h"

/* One cell of CSV: a `prefix` of our own, and the user's `text`, which no spreadsheet will run. */
void miniml_csv_text(miniml_buffer *out, const char *prefix, const char *text);

/* Is given each row in order, until it answers false. */
typedef bool miniml_result_taker(void *context, size_t row, const float *cells);

/* Checks all of its arguments. */
miniml_status miniml_results_each(const miniml_model *model, miniml_output output,
                                  const miniml_dataset *data, miniml_result_taker *take,
                                  void *context, miniml_error *error);

#endif
