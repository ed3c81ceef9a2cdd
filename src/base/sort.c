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

/* Each round deals the range into bins and moves the right bin's ranks to the front, so no order of
 * them is slow. */
uint32_t miniml_select(uint32_t *ranks, size_t count, size_t place) {
    for (;;) {
        uint32_t low = UINT32_MAX, high = 0, sizes[1024];
        for (size_t i = 0; i < count; i++) {
            low = ranks[i] < low ? ranks[i] : low;
            high = ranks[i] > high ? ranks[i] : high;
        }
        if (low == high)
            return low;
        const size_t bins = 4 * miniml_min(count, MINIML_COUNT(sizes) / 4);
        unsigned shift = 0, bin = 0;
        while ((high - low) >> shift >= bins)
            shift++;
        memset(sizes, 0, bins * sizeof *sizes);
        for (size_t i = 0; i < count; i++)
            sizes[(ranks[i] - low) >> shift]++;
        while (place >= sizes[bin])
            place -= sizes[bin++];
        for (size_t i = 0, kept = 0; kept < sizes[bin]; i++) {
            const uint32_t rank = ranks[i];
            if ((rank - low) >> shift == bin) {
                ranks[i] = ranks[kept];
                ranks[kept++] = rank;
            }
        }
        count = sizes[bin];
    }
}
