#include "text/buffer.h"

#include "base/memory.h"
#include "text/number.h"

#include <stdarg.h>
#include <string.h>

enum { FIRST_CAPACITY = 256, DRAIN_SIZE = 64 * 1024 };

void miniml_buffer_release(miniml_buffer *buffer) {
    miniml_release(buffer->bytes);
    buffer->bytes = NULL;
    buffer->size = buffer->capacity = 0;
}

static void pass_on(miniml_buffer *buffer, const void *bytes, size_t size) {
    if (!buffer->failure && size && !buffer->drain(buffer->context, bytes, size))
        buffer->failure = MINIML_ERROR_FILE;
}

void miniml_buffer_flush(miniml_buffer *buffer) {
    if (!buffer->drain)
        return;
    pass_on(buffer, buffer->bytes, buffer->size);
    buffer->size = 0;
}

static void grow(miniml_buffer *buffer, size_t needed) {
    const size_t least = buffer->drain ? DRAIN_SIZE : FIRST_CAPACITY;
    const size_t doubled = miniml_times(buffer->capacity, 2);
    const size_t capacity = miniml_max(miniml_max(needed, least), doubled);
    char *bytes = miniml_allocate(&buffer->allocator, capacity, 1);
    if (!bytes) {
        buffer->failure = MINIML_ERROR_MEMORY;
        return;
    }
    if (buffer->size)
        memcpy(bytes, buffer->bytes, buffer->size);
    miniml_release(buffer->bytes);
    buffer->bytes = bytes;
    buffer->capacity = capacity;
}

/* Counts `size` more bytes and returns where they go; NULL after a failure. */
static char *extend(miniml_buffer *buffer, size_t size) {
    if (size >= buffer->capacity - buffer->size)
        miniml_buffer_flush(buffer);
    if (!buffer->failure && size >= buffer->capacity - buffer->size)
        grow(buffer, miniml_plus(buffer->size + 1, size));
    if (buffer->failure)
        return NULL;
    char *room = buffer->bytes + buffer->size;
    buffer->size += size;
    room[size] = '\0';
    return room;
}

void miniml_buffer_add(miniml_buffer *buffer, const void *bytes, size_t size) {
    if (buffer->drain && size >= DRAIN_SIZE) {
        miniml_buffer_flush(buffer);
        pass_on(buffer, bytes, size);
        return;
    }
    char *room = extend(buffer, size);
    if (room && size)
        memcpy(room, bytes, size);
}

void miniml_buffer_char(miniml_buffer *buffer, char character) {
    char *room = extend(buffer, 1);
    if (room)
        *room = character;
}

void miniml_buffer_text(miniml_buffer *buffer, const char *text) {
    miniml_buffer_add(buffer, text, strlen(text));
}

void miniml_buffer_unsigned(miniml_buffer *buffer, uint64_t value) {
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + value % 10);
    while (value /= 10);
    miniml_buffer_add(buffer, digits + start, sizeof digits - start);
}

void miniml_buffer_signed(miniml_buffer *buffer, int64_t value) {
    if (value < 0)
        miniml_buffer_char(buffer, '-');
    miniml_buffer_unsigned(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void miniml_buffer_float(miniml_buffer *buffer, float value) {
    char text[MINIML_NUMBER_SIZE];
    miniml_buffer_add(buffer, text, miniml_print_float(text, value));
}

void miniml_buffer_double(miniml_buffer *buffer, double value) {
    char text[MINIML_NUMBER_SIZE];
    miniml_buffer_add(buffer, text, miniml_print_double(text, value));
}

void miniml_buffer_format(miniml_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *room = extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (!room)
        return;
    va_start(arguments, format);
    (void)vsnprintf(room, (size_t)length + 1, format, arguments);
    va_end(arguments);
}
