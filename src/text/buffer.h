/* Text or bytes built up piece by piece. The first failure sticks and later pieces are dropped, so
 * a writer checks only once, at its end. */
#ifndef MINIML_TEXT_BUFFER_H
#define MINIML_TEXT_BUFFER_H

#include "base/base.h"

/* Takes bytes off a buffer's hands; false if it cannot. */
typedef bool miniml_drain(void *context, const void *bytes, size_t size);

typedef struct miniml_buffer {
    miniml_allocator allocator;
    char *bytes; /* NULL until the first piece; then always followed by a terminator */
    size_t size, capacity;
    miniml_drain *drain; /* if set, the buffer stays small and passes its bytes on as it fills */
    void *context;
    miniml_status failure; /* MINIML_ERROR_MEMORY, or MINIML_ERROR_FILE from the drain */
} miniml_buffer;

static inline miniml_buffer miniml_buffer_start(const miniml_allocator *allocator) {
    return (miniml_buffer){.allocator = *allocator};
}

void miniml_buffer_release(miniml_buffer *buffer);

void miniml_buffer_add(miniml_buffer *buffer, const void *bytes, size_t size);
void miniml_buffer_char(miniml_buffer *buffer, char character);
void miniml_buffer_text(miniml_buffer *buffer, const char *text);
void miniml_buffer_unsigned(miniml_buffer *buffer, uint64_t value);
void miniml_buffer_signed(miniml_buffer *buffer, int64_t value);

/* The shortest text that reads back as the finite `value`. */
void miniml_buffer_float(miniml_buffer *buffer, float value);
void miniml_buffer_double(miniml_buffer *buffer, double value);

/* As printf, but never for floating point, whose spelling would follow the locale. */
void miniml_buffer_format(miniml_buffer *buffer, const char *format, ...) MINIML_PRINTF(2, 3);

/* Passes on what a buffer with a drain still holds. */
void miniml_buffer_flush(miniml_buffer *buffer);

#endif
