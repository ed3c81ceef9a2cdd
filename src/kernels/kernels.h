/* The table of kernels that each instruction set fills from the same templates.
 *
 * Every table gives the same bits, given fused multiply-add. A product's sum runs down its depth in
 * order, in one lane. A sum along a row runs in 16 logical lanes, which a fixed tree then adds. */
#ifndef MINIML_KERNELS_KERNELS_H
#define MINIML_KERNELS_KERNELS_H

#include "kernels/doubles.h"
#include "kernels/runtime.h"
#include "kernels/tuning.h"

#include <math.h>

#if defined(MINIML_MICROSOFT_C) && defined(_M_X64) && !defined(_M_ARM64EC)
#define MINIML_X86 1
#include <intrin.h>
#elif defined(MINIML_GNU_C) && defined(__x86_64__) && !defined(__arm64ec__)
#define MINIML_X86 1
#elif defined(MINIML_GNU_C) && defined(__aarch64__) && !defined(__AARCH64EB__)
#define MINIML_ARM 1
#endif

#define MINIML_LINE 16       /* floats in a cache line */
#define MINIML_WORD 64       /* cells that one word of a mask covers */
#define MINIML_MAX_PANEL 128 /* the widest `panel` of any table */
#define MINIML_RAMPS 32      /* straight pieces of a curve */
#define MINIML_SQUASH 6      /* what a squashed cell stays within */

static inline size_t miniml_padded(size_t width) {
    return (width + MINIML_LINE - 1) / MINIML_LINE * MINIML_LINE;
}

/* An odd number of lines, so that the rows of a column spread over all the sets of a cache. */
static inline size_t miniml_stride(size_t width) {
    return miniml_padded(width) | MINIML_LINE;
}

#if defined(MINIML_GNU_C)
#define MINIML_PREFETCH(address, writes, nearness) __builtin_prefetch(address, writes, nearness)
#elif defined(MINIML_X86)
#define MINIML_PREFETCH(address, writes, nearness)                                                 \
    _mm_prefetch((const char *)(address), (nearness) == 3 ? _MM_HINT_T0 : _MM_HINT_T1)
#else
#define MINIML_PREFETCH(address, writes, nearness) (void)(address)
#endif

static inline const void *miniml_beyond(const void *base, size_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array */
    return (const void *)((uintptr_t)base + offset * sizeof(float));
}

/* Asks for the line `offset` floats on, which need not exist, to be brought near. */
static inline void miniml_prefetch(const void *base, size_t offset) {
    MINIML_PREFETCH(miniml_beyond(base, offset), 0, 2);
}

/* The same for a line that will soon be written, which other cores must first give up. */
static inline void miniml_claim(const void *base, size_t offset) {
    MINIML_PREFETCH(miniml_beyond(base, offset), 1, 3);
}

/* Rows that are aligned, and padded with zeros to whole lines. Kernels keep the padding zero. */
typedef struct miniml_cells {
    float *values;
    size_t rows, width, stride;
} miniml_cells;

static inline miniml_cells miniml_cells_part(const miniml_cells *cells, size_t row, size_t rows,
                                             size_t column, size_t width) {
    return (miniml_cells){cells->values + row * cells->stride + column, rows, width, cells->stride};
}

/* Which cells may be non-zero: cell (r, k) is bit k % 64 of words[k / 64 x step + r]. */
typedef struct miniml_mask {
    uint64_t *words;
    size_t step;
} miniml_mask;

/* For a mask of one row. */
static inline void miniml_mask_put(miniml_mask mask, size_t column, bool marked) {
    mask.words[column / MINIML_WORD * mask.step] |= (uint64_t)marked << column % MINIML_WORD;
}

/* Rows as lists of their non-zero cells, in order: row r's are from starts[r] to starts[r + 1]. */
typedef struct miniml_lists {
    size_t *starts;
    uint32_t *columns;
    float *values;
} miniml_lists;

/* Memory that the next work needs, to be fetched bit by bit behind the arithmetic of this. */
typedef struct miniml_ahead {
    const float *starts[3];
    size_t arrays, floats; /* how many arrays, and how much of each */
    bool claims;           /* the first array will be written, and other cores have read it */
} miniml_ahead;

/* c[rows x width] = a[rows x depth] b[depth x width], for a width of at most one panel. */
typedef struct miniml_block {
    size_t rows, depth, width;
    const float *a; /* cell (r, k) is a[r x a_row_step + k x a_depth_step] */
    size_t a_row_step, a_depth_step;
    miniml_mask mask; /* if it has words, only the cells of `a` that it marks are read */
    const float *b;   /* each row is read as far as a whole number of vectors */
    size_t b_step;
    float *c; /* each row is written as far as `width` */
    size_t c_step;
    bool accumulate; /* go on from the sums in c */
    bool cold;       /* b is packed weights that are in no near cache, so fetch it ahead */
    const miniml_ahead *ahead; /* or NULL */
    bool *overflowed; /* if not NULL, set when a sum of a product with no mask is not finite */
} miniml_block;

/* A plain block, whose b and c are yet to be set. It names every field, because compilers clear a
 * struct of this size with a string instruction that takes longer than a small product. */
static inline miniml_block miniml_block_of(size_t rows, size_t depth, size_t width, const float *a,
                                           size_t a_row_step, size_t a_depth_step) {
    miniml_block block;
    block.rows = rows;
    block.depth = depth;
    block.width = width;
    block.a = a;
    block.a_row_step = a_row_step;
    block.a_depth_step = a_depth_step;
    block.mask = (miniml_mask){NULL, 0};
    block.b = block.c = NULL;
    block.b_step = block.c_step = width;
    block.accumulate = block.cold = false;
    block.ahead = NULL;
    block.overflowed = NULL;
    return block;
}

/* For the marked cells (r, i) of up to 64 columns, adds row r of `a` times row i of `b` to the 16
 * lanes that the cell has in `lanes`, where the marked cells follow each other row by row. */
typedef struct miniml_sampled_product {
    size_t rows, width; /* a padded width of at most one panel */
    const uint64_t *words;
    const float *a;
    size_t a_step;
    const float *b; /* rows of exactly `width` */
    float *lanes;
    bool accumulate;
    const float *next_b; /* to fetch ahead */
} miniml_sampled_product;

/* Tables with a column for each curved input: ramp k goes from row k of `knots` to the next. */
typedef struct miniml_ramps {
    const float *knots, *means, *slopes;
    size_t stride;
} miniml_ramps;

/* Cell (r, j) draws number first + r x row_step + j of the stream `key`. */
typedef struct miniml_draw {
    uint32_t key, first, row_step;
} miniml_draw;

/* One optimiser step. The gradient that it uses is the given one plus l2 x weight. */
typedef struct miniml_update {
    int optimizer; /* a miniml_optimizer */
    float rate;    /* for AdamW, with its bias corrections */
    float momentum;
    float variance_decay, epsilon; /* AdamW's */
    float l2;
    float shrink; /* multiplies the weight first */
} miniml_update;

/* In each step with no gradient, a weight w whose second moment is v loses this share of itself:
 * share + adaptive / (sqrt(v) + l2 x |w| + epsilon). */
typedef struct miniml_decay {
    float share, adaptive, l2, epsilon;
} miniml_decay;

typedef enum miniml_criterion {
    MINIML_CRITERION_SQUARED,  /* half the summed squares, of outputs */
    MINIML_CRITERION_LOGISTIC, /* cross-entropy of the sigmoid of each sum */
    MINIML_CRITERION_POISSON,  /* half the Poisson deviance of the exp of each sum */
    MINIML_CRITERION_SOFTMAX   /* cross-entropy of the softmax of the row's sums */
} miniml_criterion;

typedef enum miniml_operation {
    MINIML_ADD_MULTIPLE, /* a + b x number */
    MINIML_BLEND,        /* a + (b - a) x number */
    MINIML_MULTIPLY,     /* a x b */
    MINIML_SCALE         /* a x number, with no b */
} miniml_operation;

/* Weighted running totals for a line of 16 columns. A zero changes none of them. */
typedef struct miniml_totals {
    double sum[MINIML_LINE], squares[MINIML_LINE], magnitude[MINIML_LINE], nonzero[MINIML_LINE];
} miniml_totals;

/* `weight` is 0 for a cell that is 0. */
static inline void miniml_totals_add(miniml_totals *totals, size_t lane, float cell, float weight) {
    const double weighted = (double)cell * (double)weight;
    totals->sum[lane] += weighted;
    totals->squares[lane] += weighted * (double)cell;
    totals->magnitude[lane] += fabs(weighted);
    totals->nonzero[lane] += (double)weight;
}

struct miniml_kernels {
    const char *name;
    size_t lanes; /* floats in a vector */
    size_t panel; /* the columns that one row's sums can hold in registers: 64 or 128 */

    /* Products. */
    void (*multiply)(const miniml_block *block);
    /* For a plain block of any width, whose b needs no padding. Says whether c is finite. */
    bool (*multiply_near)(const miniml_block *block);
    void (*multiply_sampled)(const miniml_sampled_product *product);
    /* Adds up each marked cell's lanes into `cells`, and zeroes the rest. */
    void (*collect)(const miniml_cells *cells, const uint64_t *words, const float *lanes);
    /* c(r, j) = row r of a times row j of b. None of the three needs padding or alignment. */
    void (*dots)(const miniml_cells *c, const miniml_cells *a, const miniml_cells *b);
    /* `multiply` and `dots` for listed rows. The first takes padded rows of b and c. */
    void (*multiply_lists)(const miniml_cells *c, const miniml_lists *a, const float *b,
                           size_t b_step);
    void (*dot_lists)(const miniml_cells *c, const miniml_lists *a, const miniml_cells *b);

    /* Moving cells at any alignment. Both fill each row of `to` with zeros up to a whole line. */
    void (*copy)(const miniml_cells *to, const float *from, size_t from_step);
    void (*transpose)(const miniml_cells *to, const float *from, size_t from_step);

    /* Masks. `mark` writes the words that cover `cells`; `count` counts the bits of `rows` rows. */
    void (*mark)(const miniml_cells *cells, miniml_mask mask);
    size_t (*count)(miniml_mask mask, size_t rows, size_t width);
    /* Writes the marked columns of the first row, and returns how many there are. */
    size_t (*list)(uint32_t *columns, miniml_mask mask, size_t width);

    /* cells = activation(cells + biases). Softmax takes whole rows, and `biases` may be NULL. */
    void (*activate)(const miniml_cells *cells, const float *biases, int activation);
    /* Multiplies deltas by the activation's slope, given its outputs times `gain`, and by `gain`.
     * `outputs` has the deltas' stride. */
    void (*differentiate)(const miniml_cells *deltas, const float *outputs, int activation,
                          float gain);
    /* `targets` becomes each row's gradient times its weight, and `losses` gets its plain loss. */
    void (*loss)(const miniml_cells *targets, const float *outputs, miniml_criterion criterion,
                 const float *weights, float *losses);
    /* `count` is a whole number of lines. Only AdamW needs `second`. */
    void (*update)(const miniml_update *update, const float *gradient, float *weights, float *first,
                   float *second, size_t count);
    /* Row r of the gradient is for row rows[r] of the arrays, which have its stride. */
    void (*update_rows)(const miniml_update *update, const miniml_cells *gradient,
                        const uint32_t *rows, float *weights, float *first, float *second);
    /* Weight i of whole lines takes steps[i x steps_step] steps, where `steps_step` is 0 or 1. */
    void (*decay)(const miniml_decay *decay, const float *steps, size_t steps_step, float *weights,
                  const float *second, size_t count);

    /* Curves; see network/curves.h. A row of `to` or `deltas` has the first curves of the columns
     * of `x` and then the second, and `rises` and their `gradient` have a row for each ramp of
     * both. */
    void (*squash)(const miniml_cells *to, const float *from, size_t from_step);
    void (*trace)(const miniml_ramps *ramps, const float *rises, const miniml_cells *x, float *to,
                  size_t to_step);
    void (*retrace)(const miniml_ramps *ramps, float *gradient, const miniml_cells *x,
                    const float *deltas, size_t deltas_step);
    /* Multiplies each column by its gate. The second does so to `deltas`, once it has the gates'
     * gradient. All rows have one stride. */
    void (*gate)(const miniml_cells *to, const float *from, const float *gates);
    void (*ungate)(const miniml_cells *deltas, const float *inputs, const float *gates,
                   float *gradient);

    /* Zeroes a share of the cells and multiplies the rest by `gain`; adds normal noise. */
    void (*drop)(const miniml_cells *cells, miniml_draw draw, float share, float gain);
    void (*jitter)(const miniml_cells *cells, miniml_draw draw, float deviation);

    /* On a user's rows, at any alignment. The first four say whether all results are finite. */
    bool (*finite)(const float *values, size_t count);
    /* to = (from - offsets) x factors, where all but `from` are padded. */
    bool (*scale)(float *to, const float *from, const float *offsets, const float *factors,
                  size_t count);
    /* Copies a row with NaN filled and then held within bounds, for either of which the arrays may
     * be NULL. Bounds do not make an infinity finite. All but `from` are padded. */
    bool (*mend)(float *to, const float *from, const float *fills, const float *lows,
                 const float *highs, size_t count);
    /* With no `to`, it only checks. */
    bool (*combine)(float *to, const float *a, const float *b, float number,
                    miniml_operation operation, size_t count);
    /* Adds columns `column` up to `end` of some rows, in order, to the lines of `totals`. */
    void (*tally)(miniml_totals *totals, const float *const *rows, const float *weights,
                  size_t row_count, size_t column, size_t end);

    miniml_double_kernels doubles;
};

extern const miniml_kernels miniml_kernels_portable;
#ifdef MINIML_X86
extern const miniml_kernels miniml_kernels_avx2;
extern const miniml_kernels miniml_kernels_avx512;
#endif
#ifdef MINIML_ARM
extern const miniml_kernels miniml_kernels_neon;
#endif

/* The tables that this CPU can run, fastest first; NULL past the last. */
const miniml_kernels *miniml_kernels_usable(size_t index);

#endif
