#include "models/precision.h"

#include "base/memory.h"

#define RIDGE 0.2         /* noise on a residual, against its own size, which keeps P bounded */
#define LEAST_NOISE 0.001 /* the same for a residual of nothing */
#define MOST_PULL 6       /* a larger measure counts as this, so that no wild row sets P */
#define USUAL_SQUARE 4    /* of a scaled cell: nearer the centre, its distance counts for little */

bool miniml_precision_init(miniml_precision *precision, size_t width, size_t members,
                           const miniml_allocator *allocator) {
    *precision = (miniml_precision){NULL, 0, width, miniml_padded(width)};
    const bool diagonal = miniml_precision_is_diagonal(precision);
    precision->rows = members * (diagonal ? 1 : width);
    precision->values =
        miniml_allocate_zeros(allocator, precision->rows, precision->stride * sizeof(float));
    for (size_t m = 0; precision->values && m < members; m++)
        for (size_t i = 0; i < width; i++)
            miniml_precision_of(precision, m).values[i + (diagonal ? 0 : i * precision->stride)] =
                1;
    return precision->values != NULL;
}

bool miniml_precision_copy(miniml_precision *copy, const miniml_precision *precision,
                           const miniml_allocator *allocator) {
    *copy = *precision;
    if (!precision->values)
        return true;
    copy->values = miniml_duplicate(allocator, precision->values, precision->rows,
                                    precision->stride * sizeof(float));
    return copy->values != NULL;
}

static float dot(const miniml_kernels *kernels, const float *a, const float *b, size_t width) {
    float sum = 0;
    kernels->dots(&(miniml_cells){&sum, 1, 1, 1}, &(miniml_cells){miniml_unconst(a), 1, width, 0},
                  &(miniml_cells){miniml_unconst(b), 1, width, 0});
    return sum;
}

float miniml_precision_measure(const miniml_cells *p, const miniml_kernels *kernels,
                               const float *residual, float *image) {
    if (miniml_precision_is_diagonal(p))
        kernels->combine(image, residual, p->values, 0, MINIML_MULTIPLY, p->width);
    else
        kernels->dots(&(miniml_cells){image, 1, p->width, p->stride},
                      &(miniml_cells){miniml_unconst(residual), 1, p->width, p->stride}, p);
    return dot(kernels, residual, image, p->width) / (float)p->width;
}

/* A far cell drags the outputs of the inputs that usually follow it, and their residuals can then
 * outweigh its own. Its distance from the centre tells it from them. */
static double suspicion(const miniml_cells *p, const float *image, const float *row, size_t i) {
    const double own = (double)p->values[i + (p->rows > 1 ? i * p->stride : 0)];
    const double removable = own > 0 ? (double)image[i] * (double)image[i] / own : 0;
    return removable * (USUAL_SQUARE + (double)row[i] * (double)row[i]);
}

void miniml_precision_vote(const miniml_cells *p, const float *image, const float *row,
                           float *votes) {
    double sum = 0;
    for (size_t i = 0; i < p->width; i++)
        sum += suspicion(p, image, row, i);
    for (size_t i = 0; i < p->width; i++)
        votes[i] += (float)(sum > 0 ? suspicion(p, image, row, i) / sum : 1 / (double)p->width);
}

/* The covariance becomes (1 - share) (C + gain r r'), and Sherman and Morrison's formula gives its
 * inverse. Subtracting a vector's product with itself keeps P symmetric to the bit. */
void miniml_precision_learn(const miniml_cells *p, const miniml_kernels *kernels, float *residual,
                            float *image, double share, uint64_t key) {
    const size_t width = p->width;
    const double size = sqrt((double)dot(kernels, residual, residual, width) / (double)width);
    kernels->jitter(&(miniml_cells){residual, 1, width, p->stride},
                    (miniml_draw){(uint32_t)key, 0, 0}, (float)(RIDGE * size + LEAST_NOISE));
    const double measure = (double)miniml_precision_measure(p, kernels, residual, image);
    if (!(measure > 0 && isfinite(measure)))
        return;
    const double gain = share / (1 - share) * fmin(1, MOST_PULL / measure);
    if (miniml_precision_is_diagonal(p)) {
        for (size_t i = 0; i < width; i++)
            p->values[i] /=
                (float)((1 - share) * (1 + gain * (double)residual[i] * (double)image[i]));
        return;
    }
    const float root = (float)sqrt(gain / (1 + gain * measure * (double)width));
    kernels->combine(image, image, NULL, root, MINIML_SCALE, width);
    for (size_t i = 0; i < width; i++) {
        float *row = p->values + i * p->stride;
        kernels->combine(row, row, image, -image[i], MINIML_ADD_MULTIPLE, width);
    }
    kernels->combine(p->values, p->values, NULL, (float)(1 / (1 - share)), MINIML_SCALE,
                     width * p->stride);
}
