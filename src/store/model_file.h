/* What saving and loading agree on: a model's tensors and the checksum. See docs/model-format.md.
 */
#ifndef MINIML_STORE_MODEL_FILE_H
#define MINIML_STORE_MODEL_FILE_H

#include "models/model.h"
#include "store/safetensors.h"

#define MINIML_NEWEST_FORMAT 2

/* The lowest format version that holds the model, with the arrays of `pause`. */
int miniml_model_format(const miniml_model *model, int pause);

/* ---- Tensors ---- */

typedef enum miniml_storage {
    MINIML_STORED_ROWS,    /* floats, `stride` from one row to the next */
    MINIML_STORED_INDEXES, /* uint32_t, which the file holds as floats */
    MINIML_STORED_WEIGHTS  /* those of `layer`, in the layout of the network's parameters */
} miniml_storage;

/* One tensor of a model's file. Those of several members follow each other down its rows. */
typedef struct miniml_part {
    char name[48];
    miniml_shape shape;
    miniml_storage storage;
    void *array; /* the first member's */
    size_t stride, layer;
    size_t members;
    bool optimiser; /* part of a checkpoint */
} miniml_part;

/* How many of a checkpoint's arrays a file holds. */
static inline size_t miniml_pause_arrays(int pause, bool averages) {
    if (pause == MINIML_PAUSE_FIT)
        return averages ? MINIML_STATE_ARRAYS : MINIML_MEAN_WEIGHTS;
    return pause == MINIML_PAUSE_PARTIAL ? MINIML_OTHER_WEIGHTS : 0;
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
