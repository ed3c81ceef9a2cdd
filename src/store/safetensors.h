/* The safetensors container: the header's length in 8 bytes, a JSON header that places each tensor,
 * and then the tensors' bytes with no gaps. */
#ifndef MINIML_STORE_SAFETENSORS_H
#define MINIML_STORE_SAFETENSORS_H

#include "text/input.h"
#include "text/json.h"

#define MINIML_TENSOR_NAME_SIZE 128

typedef struct miniml_shape {
    size_t rank;          /* 1 or 2 */
    size_t rows, columns; /* a vector has one column */
} miniml_shape;

typedef struct miniml_tensor {
    const char *name;
    miniml_shape shape;
    int type; /* an index into this module's table */
    const unsigned char *begin, *end;
} miniml_tensor;

/* Points into the caller's bytes. */
typedef struct miniml_safetensors {
    miniml_json *header;
    const miniml_json *metadata; /* or NULL */
    const unsigned char *data, *end;
    miniml_tensor *tensors; /* NULL until they are listed */
    size_t count;
} miniml_safetensors;

/* Brings a whole file to hand, unless its first bytes show that it is something else. */
miniml_status miniml_safetensors_fetch(miniml_input *input, miniml_error *error);

/* Reads the header. Close the file whether or not it opens. */
miniml_status miniml_safetensors_open(miniml_safetensors *file, const void *bytes, size_t size,
                                      const miniml_allocator *allocator, miniml_error *error);
void miniml_safetensors_close(miniml_safetensors *file);

/* Fails unless every tensor is a vector or matrix of floating-point numbers, has a name of its own,
 * and has bytes of its own, and unless together they cover the data. */
miniml_status miniml_safetensors_list(miniml_safetensors *file, const miniml_allocator *allocator,
                                      miniml_error *error);

const miniml_tensor *miniml_safetensors_find(const miniml_safetensors *file, const char *name);

/* Converts a tensor's cells, and says whether they are all finite. */
bool miniml_tensor_read(const miniml_tensor *tensor, float *cells);

/* Adds a float32 tensor to a header, at `offset` in the data, which it moves on. */
void miniml_tensor_declare(miniml_json_writer *header, const char *name, miniml_shape shape,
                           uint64_t *offset);

#endif
