/* An exact search for the fifth nearest row, laid out so that the compiler vectorises it. */
#include <float.h>
#include <stddef.h>

enum { NEIGHBOURS = 5, BLOCK = 64 };

/* The squared distance to it. Each block holds BLOCK rows, column by column. */
static float search(const float *blocks, size_t count, size_t columns, const float *row) {
    float nearest[NEIGHBOURS] = {FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX};
    for (size_t b = 0; b < count; b++) {
        float squares[BLOCK] = {0};
        for (size_t c = 0; c < columns; c++, blocks += BLOCK)
            for (size_t r = 0; r < BLOCK; r++)
                squares[r] += (blocks[r] - row[c]) * (blocks[r] - row[c]);
        int nearer = 0;
        for (size_t r = 0; r < BLOCK; r++)
            nearer += squares[r] < nearest[NEIGHBOURS - 1];
        for (size_t r = 0; nearer && r < BLOCK; r++) {
            if (squares[r] >= nearest[NEIGHBOURS - 1])
                continue;
            size_t place = NEIGHBOURS - 1;
            for (; place > 0 && nearest[place - 1] > squares[r]; place--)
                nearest[place] = nearest[place - 1];
            nearest[place] = squares[r];
        }
    }
    return nearest[NEIGHBOURS - 1];
}

/* Makes `count` passes over `rows` rows. */
int search_rows(size_t count, size_t rows, const float *x, float *squares, const float *blocks,
                size_t block_count, size_t columns) {
    while (count--)
        for (size_t row = 0; row < rows; row++)
            squares[row] = search(blocks, block_count, columns, x + row * columns);
    return 0;
}
