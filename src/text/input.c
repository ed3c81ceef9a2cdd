#include "text/input.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>

#define FIRST_CAPACITY ((size_t)4096)

static miniml_status refuse(const miniml_input *input, const char *verb, miniml_error *error) {
    const char *reason = errno ? strerror(errno) : "the system gave no reason";
    return MINIML_FAIL(error, MINIML_ERROR_FILE, "cannot %s %s: %s", verb, input->name, reason);
}

static void set_name(miniml_input *input, const char *path) {
    const size_t length = strlen(path);
    const char *shown =
        length + 4 <= sizeof input->name ? path : path + length - sizeof input->name + 4;
    while (shown != path && (*shown & 0xc0) == 0x80)
        shown++;
    (void)snprintf(input->name, sizeof input->name, "%s%.*s", shown == path ? "" : "...",
                   (int)sizeof input->name - 4, shown);
}

/* Moves the bytes that are still needed to the start of a block of `capacity`. */
static miniml_status make_room(miniml_input *input, size_t capacity, miniml_error *error) {
    const char *first = input->size ? input->at : input->block;
    const size_t kept = (size_t)(input->end - first), held = miniml_input_held(input);
    char *block = input->block;
    if (capacity > input->capacity)
        block = miniml_allocate(input->allocator, capacity, 1);
    if (!block)
        return MINIML_NO_MEMORY(error);
    if (block != first)
        memmove(block, first, kept);
    input->skipped += (uint64_t)(first - input->block);
    if (block != input->block) {
        miniml_release(input->block);
        input->block = block;
        input->capacity = capacity;
    }
    input->end = block + kept;
    input->at = input->end - held;
    return MINIML_OK;
}

/* Fills the block, which first grows if it is too small for `count` bytes. */
static miniml_status read_more(miniml_input *input, size_t count, miniml_error *error) {
    const size_t used = (size_t)(input->end - input->block);
    size_t capacity = input->capacity;
    if (input->size && count > capacity) /* one byte over the size, so as to meet the end */
        capacity = count > input->size ? (size_t)input->size + 1 : count;
    if (miniml_input_held(input) == input->capacity || (!input->size && used == input->capacity))
        capacity = miniml_max(capacity, miniml_times(input->capacity, 2));
    if (!input->size && used > MINIML_MAX_PIPED)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT,
                           "%s is past the limit of 2 GiB for a pipe; save it as a file",
                           input->name);
    MINIML_TRY(make_room(input, capacity, error));

    const size_t kept = (size_t)(input->end - input->block), room = input->capacity - kept;
    errno = 0;
    const size_t got = fread(input->block + kept, 1, room, input->stream);
    if (ferror(input->stream))
        return refuse(input, "read", error);
    input->end += got;
    input->finished = got < room;
    return MINIML_OK;
}

static miniml_status seek_start(const miniml_input *input, miniml_error *error) {
    errno = 0;
    return fseek(input->stream, 0, SEEK_SET) ? refuse(input, "read", error) : MINIML_OK;
}

miniml_status miniml_input_open(miniml_input *input, const char *path,
                                const miniml_allocator *allocator, miniml_error *error) {
    memset(input, 0, sizeof *input);
    MINIML_REQUIRE(path, error);
    set_name(input, path);
    input->allocator = allocator;
    errno = 0;
    input->stream = fopen(path, "rb");
    if (!input->stream)
        return refuse(input, "open", error);
    if (fseek(input->stream, 0, SEEK_END) == 0) {
        const long size = ftell(input->stream);
        input->size = size > 0 ? (uint64_t)size : 0;
        MINIML_TRY(seek_start(input, error));
    }
    input->at = input->end = input->block = miniml_allocate(allocator, FIRST_CAPACITY, 1);
    if (!input->block)
        return MINIML_NO_MEMORY(error);
    input->capacity = FIRST_CAPACITY;
    return read_more(input, 1, error); /* a folder opens, and fails only here */
}

void miniml_input_view(miniml_input *input, const char *name, const char *bytes, size_t size) {
    *input = (miniml_input){.at = bytes, .end = bytes + size, .finished = true, .size = size};
    input->block = miniml_unconst(bytes);
    set_name(input, name);
}

void miniml_input_close(miniml_input *input) {
    if (input->stream) {
        (void)fclose(input->stream);
        miniml_release(input->block);
    }
    input->stream = NULL;
    input->at = input->end = input->block = NULL;
}

miniml_status miniml_input_need(miniml_input *input, size_t count, miniml_error *error) {
    while (!input->finished && miniml_input_held(input) < count)
        MINIML_TRY(read_more(input, count, error));
    return MINIML_OK;
}

miniml_status miniml_input_left(miniml_input *input, uint64_t *left, miniml_error *error) {
    if (!input->size)
        MINIML_TRY(miniml_input_need(input, SIZE_MAX, error));
    const uint64_t read = input->skipped + (uint64_t)(input->end - input->block);
    const bool unread = !input->finished && input->size > read;
    *left = miniml_input_held(input) + (unread ? input->size - read : 0);
    return MINIML_OK;
}

miniml_status miniml_input_rewind(miniml_input *input, miniml_error *error) {
    input->at = input->block;
    if (!input->skipped)
        return MINIML_OK;
    input->end = input->block;
    input->skipped = 0;
    input->finished = false;
    return seek_start(input, error);
}
