#include "base/sort.h"

/* By each byte of the rank in turn, passing over those in which all ranks agree. */
void miniml_sort(uint64_t *items, size_t count) {
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= items[i] ^ items[0];
    uint64_t *from = items;
    uint64_t *to = items + count;
    for (int shift = 32; shift < 64; shift += 8) {
        if (!(varying >> shift & 0xFF))
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i] >> shift & 0xFF) + 1]++;
        for (size_t byte = 0; byte < 256; byte++)
            starts[byte + 1] += starts[byte];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i] >> shift & 0xFF]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
