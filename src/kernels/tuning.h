/* Every speed threshold, with what it was measured on. Work is counted in multiply-adds. */
#ifndef MINIML_KERNELS_TUNING_H
#define MINIML_KERNELS_TUNING_H

#include "base/base.h"

/* ---- These change only the time that is taken ------------------------------------------------ */

/* Threads: two virtual cores of Zen 4, on one die and on two. */
#define MINIML_WORK_PER_THREAD 1.2e7 /* a call's, to repay starting and ending a thread */
#define MINIML_SHARED_WORK 4e5       /* a product's, to repay the cache traffic of sharing it */
#define MINIML_WORK_PER_LOAN 4e5     /* a call's, to repay each thread that a pool lends it */
#define MINIML_PRINTING_WORK 800     /* what it takes to write one float as text */
#define MINIML_SHARED_STEP 1.6e6     /* a step's largest product's, to repay its other work too */

/* Blocks: sized for caches of 32 KB and 256 KB, and timed on Zen 4 and Zen 5. */
#define MINIML_CACHED_FLOATS 65536 /* a network this small stays in any level 2 cache */
#define MINIML_DENSE_DEPTH 256     /* rows of a panel that fit that cache, with the next ones */
#define MINIML_NEAR_DEPTH 512      /* over a strip's tiles, so that `a` stays near for the next */
#define MINIML_LEARNED_ROWS 96     /* the most rows of a panel whose gradient is held at once */
#define MINIML_PACKED_DEPTH 384    /* rows of a product's b that are packed at a time */
#define MINIML_PACKED_ROWS 48      /* rows of a transposed a that are packed at a time */
#define MINIML_NEAR_FLOATS 32768   /* operands that span no more are multiplied where they lie */
#define MINIML_FEW_ROWS 12         /* up to here, packing b costs more than it saves */
#define MINIML_NEAR_BLOCK 48       /* rows predicted at once by a network that is cached */
#define MINIML_FAR_BLOCK 128       /* and by one that is not */

/* Whether a small product that is narrower than a vector should be worked out as its transpose. The
 * costs are in multiply-adds of whole vectors, on Zen 5. */
static inline bool miniml_swapping_pays(size_t rows, size_t depth, size_t width, size_t lanes,
                                        bool turns_a) {
    assert(lanes > 0);
    if (width >= lanes || rows < lanes)
        return false;
    const size_t for_each_vector = (turns_a ? 5 : 0) + width;
    return miniml_groups(rows, lanes) * for_each_vector * depth + 2 * rows * width + 100 <
           rows * depth;
}

/* Skipping zeros: Zen 4 with AVX-512, on word counts and images. */
#define MINIML_MARKED_WIDTH 48 /* in a narrower row, finding the zeros costs more than it saves */
#define MINIML_SPAN_MARKS 24   /* marks to a row that are worth reloading its sums for */
#define MINIML_LISTED_SHARE 8  /* sparse rows are predicted from lists up to one cell in so many */

/* Whether `rows` rows, with this share of non-zeros, should skip the zeros on the way to `vectors`
 * vectors of outputs. A row that skips takes as long for one vector as for eight. */
static inline bool miniml_skipping_pays(float density, size_t rows, size_t vectors) {
    const float cost = rows < 3 ? 9 : 13; /* of a cell that is not skipped */
    return density * cost + 0.5F < (float)(rows < 3 ? 8 : miniml_min(8, vectors));
}

/* ---- These choose an order of summation: a change to one changes models' bits ------------------
 *
 * They look at shapes and counts of zeros, and never at the CPU or the threads. */

/* A layer with this few outputs sums along its inputs, since it would waste most of a vector. */
#define MINIML_NARROW_OUTPUTS 4

/* Whether a backward product is summed in two halves of its outputs, so that each of two cores
 * reads only the weights that it updates. Zen 4, across dies. */
static inline bool miniml_halving_pays(size_t rows, size_t inputs, size_t outputs) {
    return outputs >= 2 * miniml_max(128, rows) && outputs * inputs > 65536;
}

/* Whether a backward product works out only the cells whose ReLU was on. These are the two ways'
 * cycles for one input on Zen 4, with 16 lanes. */
static inline bool miniml_sampling_pays(float density, size_t rows, size_t outputs) {
    const double sampled = (double)density * (double)rows * ((double)outputs * 0.05 + 8);
    return sampled < (double)(miniml_groups(rows, 16) * 16) * ((double)outputs / 32 + 0.3);
}

#endif
