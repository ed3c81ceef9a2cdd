/* Multiply-adds that wait for nothing, on the widest vectors that the compiler may use. */
#include <stddef.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif
#define CHAINS 12 /* enough to hide the latency, and few enough for 16 registers */
#define STEPS 1000

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));

/* Those of one repeat. */
int flops(void) {
    return 2 * LANES * CHAINS * STEPS;
}

/* Starts from `cells`, and leaves a sum there, so that the compiler can skip nothing. */
int run(size_t count, float *cells) {
    vector sums[CHAINS], zero = {0}, factor = zero + cells[CHAINS], term = zero + cells[CHAINS + 1];
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = (zero + cells[chain]) * *(vector *)cells;
    for (size_t step = 0; step < count * STEPS; step++)
#pragma GCC unroll 12
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * factor + term;
    for (int chain = 0; chain < CHAINS; chain++)
        zero += sums[chain];
    ((vector *)cells)[4] = zero;
    return 0;
}
