#include "text/names.h"

#include "base/memory.h"

/* ---- Alike texts -------------------------------------------------------------------------------
 */

/* Without what alike texts may differ by, apart from case. */
static miniml_text bare(miniml_text text) {
    const size_t mark = text.length > 2 && text.at[0] == '#' && text.at[1] == ' ' ? 2 : 0;
    const bool period = text.length > 1 && text.at[text.length - 1] == '.';
    return (miniml_text){text.at + mark, text.length - mark - period};
}

bool miniml_text_alike(miniml_text a, miniml_text b) {
    a = bare(a);
    b = bare(b);
    size_t same = 0;
    while (a.length == b.length && same < a.length &&
           miniml_lower(a.at[same]) == miniml_lower(b.at[same]))
        same++;
    return a.length == b.length && same == a.length;
}

/* ---- Searching ---------------------------------------------------------------------------------
 */

static size_t first_slot(const miniml_names *names, miniml_text text) {
    const uint64_t any_case = 0x2020202020202020, factor = 0x9e3779b97f4a7c15;
    uint64_t hash = 0, bytes = 0;
    size_t at = 0;
    for (text = bare(text); at + sizeof bytes <= text.length; at += sizeof bytes) {
        memcpy(&bytes, text.at + at, sizeof bytes);
        hash = (hash ^ hash >> 32 ^ (bytes | any_case)) * factor;
    }
    for (bytes = 0; at < text.length; at++)
        bytes = bytes << 8 | (unsigned char)text.at[at] | 0x20;
    hash = (hash ^ hash >> 32 ^ bytes) * factor;
    hash = (hash ^ hash >> 32) * factor;
    return (size_t)(hash >> 32) & (2 * names->capacity - 1);
}

/* The slot of the first match, or else the free one that `text` would take. */
static uint32_t *search(const miniml_names *names, miniml_text text, bool exact) {
    for (size_t slot = first_slot(names, text);; slot = (slot + 1) & (2 * names->capacity - 1)) {
        if (!names->slots[slot])
            return &names->slots[slot];
        const miniml_text held = miniml_names_get(names, names->slots[slot] - 1);
        if (miniml_text_equal(held, text) ? exact : !exact && miniml_text_alike(held, text))
            return &names->slots[slot];
    }
}

size_t miniml_names_find(const miniml_names *names, miniml_text text) {
    return names->slots ? (size_t)*search(names, text, true) - 1 : MINIML_NOWHERE;
}

size_t miniml_names_find_alike(const miniml_names *names, miniml_text text) {
    return names->slots ? (size_t)*search(names, text, false) - 1 : MINIML_NOWHERE;
}

/* ---- Growing -----------------------------------------------------------------------------------
 */

void miniml_names_release(miniml_names *names) {
    miniml_release(names->entries);
    miniml_release(names->bytes);
    miniml_release(names->slots);
    memset(names, 0, sizeof *names);
}

/* Moves `used` bytes to a new block of `size`. On failure the old block stays. */
static void *enlarge(void *block, size_t used, size_t size, const miniml_allocator *allocator) {
    void *larger = miniml_allocate(allocator, size, 1);
    if (larger && block) {
        memcpy(larger, block, used);
        miniml_release(block);
    }
    return larger;
}

static bool make_room(miniml_names *names, bool searchable, const miniml_allocator *allocator) {
    if (names->count < names->capacity)
        return true;
    const size_t capacity = miniml_max(4, names->capacity * 2);
    miniml_name *entries = enlarge(names->entries, names->count * sizeof *entries,
                                   miniml_times(capacity, sizeof *entries), allocator);
    if (!entries)
        return false;
    names->entries = entries;
    if (searchable) {
        uint32_t *slots = miniml_allocate_zeros(allocator, capacity, 2 * sizeof *slots);
        if (!slots)
            return false;
        miniml_release(names->slots);
        names->slots = slots;
    }
    names->capacity = capacity;
    for (size_t i = 0; searchable && i < names->count; i++)
        *search(names, miniml_names_get(names, i), true) = (uint32_t)i + 1;
    return true;
}

bool miniml_names_append(miniml_names *names, miniml_text text, const miniml_allocator *allocator) {
    if (!make_room(names, false, allocator))
        return false;
    const size_t start = miniml_names_bytes(names);
    const size_t end = miniml_plus(start + 1, text.length);
    if (end > names->room) {
        const size_t room = miniml_times(end, 2);
        char *bytes = enlarge(names->bytes, start, room, allocator);
        if (!bytes)
            return false;
        names->bytes = bytes;
        names->room = room;
    }
    memcpy(names->bytes + start, text.at, text.length);
    names->bytes[end - 1] = '\0';
    names->entries[names->count++] = (miniml_name){end, 0};
    return true;
}

size_t miniml_names_add(miniml_names *names, miniml_text text, const miniml_allocator *allocator) {
    const size_t found = miniml_names_find(names, text);
    if (found != MINIML_NOWHERE)
        return found;
    if (!make_room(names, true, allocator) || !miniml_names_append(names, text, allocator))
        return MINIML_NOWHERE;
    *search(names, text, true) = (uint32_t)names->count;
    return names->count - 1;
}

bool miniml_names_copy(miniml_names *copy, const miniml_names *names,
                       const miniml_allocator *allocator) {
    for (size_t i = 0; i < names->count; i++)
        if (miniml_names_add(copy, miniml_names_get(names, i), allocator) == MINIML_NOWHERE)
            return false;
    return true;
}

/* Lets a string sink to its place in a heap that has the least on top. */
static void sink(const char **heap, size_t count, size_t at) {
    const char *string = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && strcmp(heap[child + 1], heap[child]) < 0;
        if (strcmp(string, heap[child]) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = string;
}

/* A heap sort, because qsort may allocate behind the allocator's back. */
bool miniml_names_sort(miniml_names *copy, const miniml_names *names,
                       const miniml_allocator *allocator) {
    const char **heap = miniml_allocate(allocator, names->count, sizeof *heap);
    bool fine = heap != NULL;
    for (size_t i = names->count; fine && i-- > 0;) {
        heap[i] = miniml_names_get(names, i).at;
        sink(heap, names->count, i);
    }
    for (size_t left = names->count; fine && left-- > 0;) {
        fine = miniml_names_add(copy, miniml_text_of(heap[0]), allocator) != MINIML_NOWHERE;
        heap[0] = heap[left];
        sink(heap, left, 0);
    }
    miniml_release(heap);
    return fine;
}
