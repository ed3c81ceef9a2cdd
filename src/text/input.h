/* A file that is read a block at a time, and as often as its reader needs. A pipe cannot be read
 * again, so all that comes from one stays in memory. */
#ifndef MINIML_TEXT_INPUT_H
#define MINIML_TEXT_INPUT_H

#include "base/base.h"

#define MINIML_MAX_PIPED ((size_t)INT32_MAX) /* bytes from a pipe */

typedef struct miniml_input {
    char name[128];       /* for messages: the path, or the end of a long one */
    const char *at, *end; /* bytes at hand; the reader moves `at` past those that it is done with */
    bool finished;        /* `end` is the end of the file */

    const miniml_allocator *allocator;
    FILE *stream;
    uint64_t size; /* 0 for a pipe */
    char *block;
    size_t capacity;
    uint64_t skipped; /* bytes of the file before `block` */
} miniml_input;

/* Close the input whether or not it opens. `allocator` must outlive it. */
miniml_status miniml_input_open(miniml_input *input, const char *path,
                                const miniml_allocator *allocator, miniml_error *error);

/* The same for bytes that are all at hand already, and that must outlive the input. */
void miniml_input_view(miniml_input *input, const char *name, const char *bytes, size_t size);

void miniml_input_close(miniml_input *input);

static inline size_t miniml_input_held(const miniml_input *input) {
    return (size_t)(input->end - input->at);
}

/* Reads until `count` bytes are at hand or the file is finished. This may move them. */
miniml_status miniml_input_need(miniml_input *input, size_t count, miniml_error *error);

/* How many bytes are left from `at` on. */
miniml_status miniml_input_left(miniml_input *input, uint64_t *left, miniml_error *error);

miniml_status miniml_input_rewind(miniml_input *input, miniml_error *error);

#endif
