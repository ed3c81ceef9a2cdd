/* Lists of strings that can be searched: column names, categories, labels and row ids. */
#ifndef MINIML_TEXT_NAMES_H
#define MINIML_TEXT_NAMES_H

#include "base/base.h"

#include <string.h>

#define MINIML_NOWHERE SIZE_MAX /* the index of what is not there */

/* Bytes that belong to someone else, and need not be terminated. */
typedef struct miniml_text {
    const char *at;
    size_t length;
} miniml_text;

static inline miniml_text miniml_text_of(const char *string) {
    return (miniml_text){string, strlen(string)};
}

static inline bool miniml_text_equal(miniml_text a, miniml_text b) {
    return a.length == b.length && memcmp(a.at, b.at, a.length) == 0;
}

static inline bool miniml_is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline unsigned char miniml_lower(char c) {
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* Whether two texts differ at most by the case of ASCII letters, a last period, or the "# " that
 * makes a header a comment. */
bool miniml_text_alike(miniml_text a, miniml_text b);

typedef struct miniml_name {
    size_t end;  /* in `bytes`, just past the terminator */
    size_t note; /* for the list's owner; starts as 0 */
} miniml_name;

/* A zeroed list is empty. Fill one with miniml_names_append or with miniml_names_add, never both.
 */
typedef struct miniml_names {
    size_t count, capacity;
    miniml_name *entries;
    char *bytes;
    size_t room;
    uint32_t *slots; /* a hash table of index + 1, twice `capacity` long; alike texts collide */
} miniml_names;

void miniml_names_release(miniml_names *names);

/* The text is terminated. */
static inline miniml_text miniml_names_get(const miniml_names *names, size_t index) {
    const size_t start = index ? names->entries[index - 1].end : 0;
    return (miniml_text){names->bytes + start, names->entries[index].end - start - 1};
}

static inline size_t miniml_names_bytes(const miniml_names *names) {
    return names->count ? names->entries[names->count - 1].end : 0;
}

/* NULL past the last. */
static inline const char *miniml_names_string(const miniml_names *names, size_t index) {
    return index < names->count ? miniml_names_get(names, index).at : NULL;
}

/* Adds to a list that may repeat itself and is never searched. False if memory runs out. */
bool miniml_names_append(miniml_names *names, miniml_text text, const miniml_allocator *allocator);

/* The index of `text`, which is added if it is new; MINIML_NOWHERE if memory runs out. */
size_t miniml_names_add(miniml_names *names, miniml_text text, const miniml_allocator *allocator);

size_t miniml_names_find(const miniml_names *names, miniml_text text);

/* The first entry that is alike `text` without being equal to it. */
size_t miniml_names_find_alike(const miniml_names *names, miniml_text text);

/* Fill the empty list `copy`, in the same order or in that of the texts' bytes. False if memory
 * runs out. */
bool miniml_names_copy(miniml_names *copy, const miniml_names *names,
                       const miniml_allocator *allocator);
bool miniml_names_sort(miniml_names *copy, const miniml_names *names,
                       const miniml_allocator *allocator);

#endif
