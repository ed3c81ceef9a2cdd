/* What saving and loading agree on: a model's tensors and the checksum. See docs/model-format.md.
 */
#ifndef MINIML_STORE_MODEL_FILE_H
#define MINIML_STORE_MODEL_FILE_H

#include "models/model.h"
#include "store/safetensors.h"

#define MINIML_FILE_VERSION "1"

/* ---- Tensors ---- */

/* One tensor of a model's file. */
typedef struct miniml_part {
    char name[48];
    miniml_shape shape;
    float *array; /* a scaler's vector, or an array in the layout of the network's parameters */
    bool layered; /* the latter: this part is the weights or biases of `layer` there */
    size_t layer;
    bool optimiser; /* part of a checkpoint */
} miniml_part;

/* How many of a checkpoint's arrays are in use. */
static inline size_t miniml_pause_arrays(int pause) {
    return pause == MINIML_PAUSE_FIT ? 3 : pause == MINIML_PAUSE_PARTIAL ? 2 : 0;
}

/* Gives the tensors in the order of the file, with the arrays of `pause`; false past the last. */
bool miniml_model_part(const miniml_model *model, int pause, size_t index, miniml_part *part);

/* Room for the largest part; NULL if there is none. */
float *miniml_part_room(const miniml_model *model);

/* Copy a part out of or into the model. */
void miniml_part_get(const miniml_model *model, const miniml_part *part, float *cells);
void miniml_part_set(miniml_model *model, const miniml_part *part, const float *cells);

/* ---- Checksum ---- */

/* Fletcher's two sums, modulo 2^64, of the file's little-endian 32-bit words. The first changes
 * with any one word, and the second with any two whose changes cancel in the first. */
typedef struct miniml_checksum {
    uint64_t words, sums;
} miniml_checksum;

/* Every header starts with this text, and the digits follow. */
#define MINIML_CHECKSUM_KEY "{\"__metadata__\":{\"checksum\":\""
enum { MINIML_CHECKSUM_AT = 8 + sizeof MINIML_CHECKSUM_KEY - 1, MINIML_CHECKSUM_DIGITS = 32 };

void miniml_checksum_add(miniml_checksum *checksum, const void *bytes, size_t size);
void miniml_checksum_spell(miniml_checksum checksum, char digits[MINIML_CHECKSUM_DIGITS]);

/* The digits that a whole file should hold; false if it has no place for them. */
bool miniml_checksum_file(const void *bytes, size_t size, char digits[MINIML_CHECKSUM_DIGITS]);

/* The digits that miniml_model_save would write. */
miniml_status miniml_model_checksum(const miniml_model *model, char digits[MINIML_CHECKSUM_DIGITS],
                                    miniml_error *error);

/* ---- Reading ---- */

/* Ends a load or import. On failure it frees the model, and puts `source` before the reason. */
miniml_status miniml_model_finish_reading(miniml_model **model, miniml_status status,
                                          const char *source, miniml_error *error);

#endif
