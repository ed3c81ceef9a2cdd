/* Subspace iteration. A few more axes than are wanted are held as the weights of a linear layer.
 * A pass of the rows through it and back multiplies them by the covariance; they are then turned
 * to the best combinations found so far, and made orthonormal again. */
#include "train/pca.h"

#include "base/random.h"
#include "matrix/eigen.h"

#include <string.h>

#define PASS_ROWS 256
#define MAX_PASSES 30
#define TOLERANCE 4e-3   /* stop when a pass gains this share of the error that is left */
#define ROWS_PER_AXIS 64 /* the first passes take only this many rows an axis */
#define GROWTH 5         /* then one pass takes this many times more, before all rows are used */

typedef struct search {
    const miniml_runtime *runtime;
    miniml_transform transform; /* with the columns centred that are not mostly zeros */
    size_t wanted, axes, width;
    uint32_t key;
    miniml_network layer; /* an output for each axis, and one more that is always 1 */
    miniml_activations input, output;
    miniml_workspace workspace;
    float *sums;           /* the layer's gradient */
    miniml_cells basis;    /* axes x width, and a row of zeros */
    miniml_cells image;    /* the covariance times each axis, and then the mean */
    miniml_cells rotation; /* axes x axes */
    float *dense;          /* the layer's weights with no padding */
    float *parts;          /* one an axis */
    double *vectors, *values, *spare;
    size_t *some_rows;
    float farthest; /* the largest coordinate that the last pass saw */
    double energy;  /* the mean squared length of the first passes' rows, once scaled */
    double left;    /* the variance that the wanted axes leave out of those rows */
} search;

static size_t axes_for(size_t wanted, size_t width) {
    return miniml_min(width, miniml_padded(wanted + wanted / 8 + 8) - 1);
}

double miniml_components_work(const miniml_matrix *x, size_t count) {
    const double cells =
        (double)miniml_matrix_entries(x) + (double)x->rows * (double)x->columns / 16;
    return 8 * cells * (double)axes_for(count, x->columns);
}

static miniml_cells take_cells(miniml_arena *arena, size_t rows, size_t width) {
    const size_t stride = miniml_padded(width);
    return (miniml_cells){miniml_arena_take(arena, rows + 1, stride * sizeof(float)), rows, width,
                          stride};
}

static void lay_out(search *s, miniml_arena *arena, size_t rows, miniml_team *team) {
    /* With very wide rows, a batch is kept to a few times the size of the layer. */
    const size_t batch = miniml_min(rows, s->width > 16384 ? MINIML_WORD : PASS_ROWS);
    miniml_activations_take(&s->input, arena, batch, s->width);
    miniml_activations_take(&s->output, arena, batch, s->axes + 1);
    miniml_workspace_take(&s->workspace, arena, &s->layer, 0, batch, team);
    s->sums = miniml_arena_take(arena, s->layer.size, sizeof(float));
    s->basis = take_cells(arena, s->axes, s->width);
    s->image = take_cells(arena, s->axes, s->width);
    s->rotation = take_cells(arena, s->axes, s->axes);
    s->dense = miniml_arena_take(arena, s->axes + 1, s->width * sizeof(float));
    s->parts = miniml_arena_take(arena, s->axes + 1, sizeof(float));
    s->vectors = miniml_arena_take(arena, s->axes, s->axes * sizeof(double));
    s->values = miniml_arena_take(arena, s->axes, sizeof(double));
    s->spare = miniml_arena_take(arena, s->axes, sizeof(double));
}

static miniml_cells row_of(const miniml_cells *cells, size_t row) {
    return miniml_cells_part(cells, row, 1, 0, cells->width);
}

static double square_of(const search *s, const miniml_cells *row) {
    float square = 0;
    s->layer.kernels->dots(&(miniml_cells){&square, 1, 1, 1}, row, row);
    return (double)square;
}

/* Weights the batch's coordinates, and notes the largest. */
static void weigh(search *s, miniml_batch batch, double total_weight) {
    const miniml_cells *cells = &s->output.cells;
    for (size_t r = 0; r < batch.count; r++) {
        float *row = cells->values + r * cells->stride;
        const double weight = (double)miniml_subset_weight(batch.subset, batch.first + r);
        row[s->axes] = 0;
        const miniml_cells coordinates = row_of(cells, r);
        s->farthest = fmaxf(s->farthest, (float)sqrt(square_of(s, &coordinates)));
        row[s->axes] = 1;
        s->layer.kernels->combine(row, row, NULL, (float)(weight / total_weight), MINIML_SCALE,
                                  cells->width);
    }
}

/* image = the subset's covariance times the basis. */
static void multiply_by_covariance(search *s, const miniml_subset *subset) {
    const miniml_kernels *kernels = s->layer.kernels;
    const double total_weight = miniml_subset_total_weight(subset);
    for (size_t i = 0; i <= s->axes; i++)
        memcpy(s->dense + i * s->width, row_of(&s->basis, i).values, s->width * sizeof(float));
    miniml_network_set(&s->layer, s->layer.parameters, 0, s->dense, NULL);
    memset(s->sums, 0, s->layer.size * sizeof(float));
    s->farthest = 0;

    const size_t capacity = s->input.mask.step;
    for (size_t first = 0; first < subset->count; first += capacity) {
        const miniml_batch batch = {subset, first, miniml_min(capacity, subset->count - first)};
        miniml_batch_load(&s->input, batch, &s->transform, &s->layer, 0, (miniml_noise){0},
                          s->workspace.team);
        miniml_layer_forward(&s->layer, 0, &s->input, &s->output, MINIML_ACTIVATION_LINEAR,
                             (miniml_dropout){0, 0}, s->workspace.team);
        weigh(s, batch, total_weight);
        miniml_layer_learn(&s->layer, 0, &s->input, &s->output.cells,
                           &(miniml_optimizer_step){.sums = s->sums}, &s->workspace);
    }

    miniml_network_get(&s->layer, s->sums, 0, s->dense, s->parts); /* the mean coordinates */
    kernels->copy(&(miniml_cells){s->image.values, s->axes + 1, s->width, s->image.stride},
                  s->dense, s->width);
    const float *mean = row_of(&s->image, s->axes).values;
    for (size_t i = 0; i < s->axes; i++) {
        float *row = row_of(&s->image, i).values;
        kernels->combine(row, row, mean, -s->parts[i], MINIML_ADD_MULTIPLE, s->width);
    }
}

/* Replaces the basis by the image of its best combinations, and returns what that gains. Taking
 * half the smallest variance off them all first makes the unwanted ones fade faster. */
static double improve(search *s) {
    const miniml_kernels *kernels = s->layer.kernels;
    const size_t n = s->axes;
    float *rotation = s->rotation.values;
    kernels->dots(&s->rotation, &s->basis, &s->image);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            s->vectors[i * n + j] = ((double)rotation[i * s->rotation.stride + j] +
                                     (double)rotation[j * s->rotation.stride + i]) /
                                    2;
    miniml_eigen(s->vectors, n, s->values, s->spare);
    const double shift = n < s->width ? fmax(s->values[n - 1], 0) / 2 : 0;
    for (size_t i = 0; i < n; i++) {
        float *row = row_of(&s->image, i).values;
        kernels->combine(row, row, row_of(&s->basis, i).values, (float)-shift, MINIML_ADD_MULTIPLE,
                         s->width);
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            rotation[i * s->rotation.stride + j] = (float)s->vectors[i * n + j];
    for (size_t column = 0; column < s->width; column += kernels->panel)
        kernels->multiply(&(miniml_block){.rows = n,
                                          .depth = n,
                                          .width = miniml_min(kernels->panel, s->width - column),
                                          .a = rotation,
                                          .a_row_step = s->rotation.stride,
                                          .a_depth_step = 1,
                                          .b = s->image.values + column,
                                          .b_step = s->image.stride,
                                          .c = s->basis.values + column,
                                          .c_step = s->basis.stride});

    double gain = 0;
    for (size_t i = 0; i < s->wanted && s->values[i] > 1e-7 * s->values[0]; i++) {
        const miniml_cells axis = row_of(&s->basis, i);
        const double along = s->values[i] - shift;
        gain += (square_of(s, &axis) - along * along) / s->values[i];
    }
    miniml_orthonormalize(kernels, &s->basis, s->key++, s->parts);
    return gain;
}

static double variance_left(const search *s) {
    const miniml_cells mean = row_of(&s->image, s->axes);
    const double variance = s->energy - square_of(s, &mean);
    double left = variance;
    for (size_t i = 0; i < s->wanted; i++)
        left -= s->values[i];
    return fmax(left, 0) + 5e-4 * variance; /* and what rounding may hide */
}

/* After the `first` rows, a gain only mends what they misjudged, and little of that survives a
 * pass. False if the rows are too large for floats. */
static bool converge(search *s, const miniml_subset *subset, bool first, size_t most_passes) {
    for (size_t pass = 1; pass <= most_passes; pass++) {
        multiply_by_covariance(s, subset);
        if (!s->layer.kernels->finite(s->image.values, (s->axes + 1) * s->image.stride))
            return false;
        const double gain = improve(s);
        s->left = first ? variance_left(s) : s->left;
        if (s->axes == s->width ||
            (first ? pass > 1 && gain <= TOLERANCE * s->left : gain <= 2 * TOLERANCE * s->left))
            break;
    }
    return true;
}

static bool run_search(search *s, const miniml_subset *few, const miniml_subset *subset) {
    miniml_orthonormalize(s->layer.kernels, &s->basis, s->key++, s->parts); /* random, from zeros */
    if (!converge(s, few, true, MAX_PASSES))
        return false;
    if (few->count == subset->count)
        return true;
    const miniml_subset more = miniml_subset_thin(subset, GROWTH * few->count, s->some_rows);
    return (more.count == subset->count || converge(s, &more, false, 1)) &&
           converge(s, subset, false, MAX_PASSES);
}

/* Makes the search's transform: the given one, centred, and shrunk so that rows are about 1 long.
 * Returns by how much; 0 if memory runs out. */
static float normalize_scaler(search *s, const miniml_subset *subset, miniml_team *team) {
    s->energy = 1; /* of tf-idf, but for empty rows */
    if (s->transform.kind == MINIML_SCALE_TFIDF)
        return 1;
    miniml_profile *profiles = miniml_subset_profile(subset, s->runtime, team);
    if (!profiles)
        return 0;
    miniml_transform_centre(&s->transform, profiles);
    double energy = 0;
    for (size_t c = 0; c < s->width; c++) {
        const double mean = profiles[c].mean - (double)s->transform.offsets[c];
        const double factor = (double)s->transform.factors[c];
        energy += (profiles[c].variance + mean * mean) * factor * factor;
    }
    miniml_release(profiles);
    const float shrink = energy > 1e-60 ? (float)fmax(1 / sqrt(energy), 1e-37) : 1;
    for (size_t c = 0; c < s->width; c++)
        s->transform.factors[c] *= shrink;
    return shrink;
}

/* Each axis gets the sign that makes its largest cell positive. */
static void report(const search *s, const miniml_transform *transform, float shrink,
                   miniml_components *components) {
    const float *mean = row_of(&s->image, s->axes).values;
    for (size_t c = 0; c < s->width; c++)
        components->mean[c] = mean[c] / shrink + (s->transform.offsets[c] - transform->offsets[c]) *
                                                     transform->factors[c];
    for (size_t i = 0; i < s->wanted; i++) {
        const float *axis = row_of(&s->basis, i).values;
        size_t largest = 0;
        double centre = 0;
        for (size_t c = 0; c < s->width; c++)
            largest = fabsf(axis[c]) > fabsf(axis[largest]) ? c : largest;
        for (size_t c = 0; c < s->width; c++) {
            components->axes[i * s->width + c] = axis[largest] < 0 ? 0 - axis[c] : axis[c];
            centre += (double)components->axes[i * s->width + c] * (double)components->mean[c];
        }
        components->centres[i] = (float)centre;
    }
    components->reach = s->farthest / shrink;
}

miniml_status miniml_components_find(miniml_components *components, const miniml_subset *subset,
                                     const miniml_transform *transform, size_t count, uint64_t seed,
                                     const miniml_runtime *runtime, miniml_team *team,
                                     miniml_error *error) {
    const size_t width = transform->width;
    search s = {
        .runtime = runtime, .wanted = count, .axes = axes_for(count, width), .width = width};
    s.key = (uint32_t)miniml_key(seed, MINIML_FOR_PCA, 0);
    const miniml_layer layer = {width, s.axes + 1, MINIML_ACTIVATION_LINEAR};
    miniml_arena arena = {NULL, 0};
    float shrink = 0;
    float *block =
        miniml_allocate(&runtime->allocator, miniml_times(count + 1, width + 1), sizeof(float));
    const size_t few_rows =
        s.axes < width ? miniml_min(subset->count, ROWS_PER_AXIS * s.axes) : subset->count;
    s.some_rows = miniml_allocate(&runtime->allocator, few_rows < subset->count ? few_rows : 0,
                                  GROWTH * sizeof(size_t));
    miniml_subset few = *subset;
    if (block && s.some_rows &&
        !miniml_transform_copy(&s.transform, transform, &runtime->allocator, NULL) &&
        !miniml_network_init(&s.layer, runtime, &layer, 1, NULL)) {
        few = miniml_subset_thin(subset, few_rows, s.some_rows);
        shrink = normalize_scaler(&s, &few, team);
        lay_out(&s, &arena, subset->count, team);
    }
    miniml_status status = MINIML_OK;
    if (shrink > 0 && miniml_arena_open(&arena, &runtime->allocator)) {
        lay_out(&s, &arena, subset->count, team);
        *components = (miniml_components){
            count, width, block, block + count * width, block + (count + 1) * width, 0};
        if (run_search(&s, &few, subset))
            report(&s, transform, shrink, components);
        else
            status = MINIML_FAIL(error, MINIML_ERROR_DATA, "some rows of x are too large for PCA");
    } else {
        status = MINIML_NO_MEMORY(error);
    }
    miniml_release(arena.memory);
    miniml_release(s.some_rows);
    miniml_release(s.layer.parameters);
    miniml_release(s.transform.offsets);
    miniml_release(status ? block : NULL);
    return status;
}
