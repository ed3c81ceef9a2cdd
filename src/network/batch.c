#include "network/batch.h"

#include "base/random.h"

#include <string.h>

#define LOADED_ROWS 8 /* a line of each word of the mask, so that no two threads write one */

typedef struct load_job {
    const miniml_activations *activations;
    miniml_batch batch;
    const miniml_transform *transform;
    const miniml_kernels *kernels;
    miniml_noise noise;
    bool marks;
    bool refused[MINIML_MAX_THREADS];
} load_job;

static void disturb(const miniml_activations *activations, const miniml_kernels *kernels,
                    miniml_noise noise, miniml_patch patch) {
    const size_t width = activations->cells.width;
    const miniml_cells cells =
        miniml_cells_part(&activations->cells, patch.row, patch.rows, patch.column, patch.width);
    if (noise.gaussian > 0)
        kernels->jitter(&cells,
                        (miniml_draw){~noise.key, (uint32_t)(patch.row * width), (uint32_t)width},
                        noise.gaussian);
    if (noise.masking > 0)
        miniml_dropout_apply(kernels, &cells, (miniml_dropout){noise.masking, noise.key}, patch,
                             width, noise.keeps_sum ? 1 / (1 - noise.masking) : 1);
}

void miniml_activations_disturb(miniml_activations *activations, const miniml_kernels *kernels,
                                miniml_noise noise) {
    disturb(activations, kernels, noise,
            (miniml_patch){0, activations->cells.rows, 0, activations->cells.width});
    if (activations->marked)
        kernels->mark(&activations->cells, activations->mask);
    miniml_activations_settle(activations, kernels, activations->marked);
}

/* Masking noise for a sparse row, which is applied only around its marked cells. */
static void disturb_marked(const load_job *job, size_t row) {
    const miniml_activations *activations = job->activations;
    for (size_t column = 0; column < activations->cells.width; column += MINIML_WORD)
        if (activations->mask.words[column / MINIML_WORD * activations->mask.step + row])
            disturb(activations, job->kernels, job->noise,
                    (miniml_patch){row, 1, column,
                                   miniml_min(MINIML_WORD, activations->cells.width - column)});
}

static bool load_row(const load_job *job, size_t r) {
    const miniml_activations *activations = job->activations;
    const miniml_subset *subset = job->batch.subset;
    const miniml_row row =
        miniml_row_of(subset->matrix, miniml_subset_row(subset, job->batch.first + r));
    float *cells = activations->cells.values + r * activations->cells.stride;
    if (!job->transform) {
        memset(cells, 0, miniml_padded(activations->cells.width) * sizeof *cells);
        miniml_row_expand(&row, activations->cells.width, cells);
        return job->kernels->finite(row.values, row.count);
    }
    const miniml_mask mask = {activations->mask.words + r, activations->mask.step};
    const bool finite = miniml_transform_apply(job->transform, job->kernels, &row, cells,
                                               activations->sparse ? &mask : NULL);
    if (finite && activations->sparse && job->noise.masking > 0)
        disturb_marked(job, r);
    return finite;
}

/* Shuffled rows lie anywhere in memory, where the CPU cannot guess them. */
static void fetch_row(const miniml_subset *subset, size_t i) {
    const miniml_row row = miniml_row_of(subset->matrix, subset->rows[i]);
    for (size_t j = 0; j < miniml_min(row.count + MINIML_LINE - 1, 1024); j += MINIML_LINE) {
        miniml_prefetch(row.values, j);
        if (row.sparse)
            miniml_prefetch(row.indexes, j);
    }
}

static void load_rows(void *context, size_t begin, size_t end, size_t member) {
    load_job *job = context;
    const miniml_activations *activations = job->activations;
    const miniml_subset *subset = job->batch.subset;
    const bool scattered =
        subset->rows && subset->count * activations->cells.width > MINIML_CACHED_FLOATS;
    const size_t lead =
        scattered ? 2 + 1024 / activations->cells.width : 0; /* rows to fetch ahead */
    const size_t first = begin * LOADED_ROWS;
    const size_t rows = miniml_min(end * LOADED_ROWS, job->batch.count) - first;
    for (size_t r = first; r < first + rows; r++) {
        if (scattered && job->batch.first + r + lead < subset->count)
            fetch_row(subset, job->batch.first + r + lead);
        if (!load_row(job, r))
            job->refused[member] = true;
    }
    if (activations->sparse)
        return;
    if (job->noise.masking > 0 || job->noise.gaussian > 0)
        disturb(activations, job->kernels, job->noise,
                (miniml_patch){first, rows, 0, activations->cells.width});
    if (job->marks) {
        const miniml_cells cells =
            miniml_cells_part(&activations->cells, first, rows, 0, activations->cells.width);
        job->kernels->mark(&cells,
                           (miniml_mask){activations->mask.words + first, activations->mask.step});
    }
}

/* ---- As lists ---- */

size_t miniml_batch_entries(miniml_batch batch, const miniml_transform *transform) {
    size_t entries = batch.count * transform->centred_count;
    for (size_t r = batch.first; r < batch.first + batch.count; r++) {
        const miniml_row row =
            miniml_row_of(batch.subset->matrix, miniml_subset_row(batch.subset, r));
        for (size_t i = 0; i < row.count; i++)
            entries += row.values[i] != 0;
    }
    return entries;
}

/* Masks one row's list, and returns what is left. Where there are words, only they are masked. */
static size_t mask_list(uint32_t *columns, float *values, size_t count,
                        const miniml_transform *transform, miniml_noise noise, size_t row) {
    const uint64_t key = miniml_random(noise.key, row);
    const uint32_t limit = (uint32_t)((double)noise.masking * (double)UINT32_MAX);
    const float gain = transform->words ? 1 / (1 - noise.masking) : 1;
    size_t kept = 0;
    while (transform->words && kept < count && columns[kept] < miniml_transform_numbers(transform))
        kept++;
    for (size_t i = kept; i < count; i++) {
        columns[kept] = columns[i];
        values[kept] = values[i] * gain;
        kept += miniml_random(key, i) >> 32 >= limit;
    }
    return kept;
}

static bool load_lists(miniml_activations *activations, miniml_batch batch,
                       const miniml_transform *transform, miniml_noise noise) {
    const miniml_lists lists = activations->lists;
    const miniml_subset *subset = batch.subset;
    activations->marked = activations->sparse = false;
    lists.starts[0] = 0;
    for (size_t r = 0; r < batch.count; r++) {
        if (subset->rows && batch.first + r + 2 < subset->count)
            fetch_row(subset, batch.first + r + 2);
        const miniml_row row =
            miniml_row_of(subset->matrix, miniml_subset_row(subset, batch.first + r));
        uint32_t *columns = lists.columns + lists.starts[r];
        float *values = lists.values + lists.starts[r];
        size_t count = miniml_transform_list(transform, &row, columns, values);
        if (count == SIZE_MAX) {
            memset(lists.starts, 0, (batch.count + 1) * sizeof *lists.starts);
            return false;
        }
        if (noise.masking > 0)
            count = mask_list(columns, values, count, transform, noise, r);
        lists.starts[r + 1] = lists.starts[r] + count;
    }
    return true;
}

/* Lays lists over the memory of the cells and their mask, if the batch is sparse enough. */
static bool lay_lists(miniml_activations *activations, miniml_batch batch,
                      const miniml_transform *transform) {
    const size_t width = activations->cells.width;
    const size_t room = batch.count * width / MINIML_LISTED_SHARE;
    if (!batch.subset->matrix->starts || width <= MINIML_WORD ||
        miniml_batch_entries(batch, transform) >= room)
        return false;
    activations->lists =
        (miniml_lists){(void *)activations->mask.words, (void *)(activations->cells.values + room),
                       activations->cells.values};
    return true;
}

/* ---- Either way ---- */

bool miniml_batch_load(miniml_activations *activations, miniml_batch batch,
                       const miniml_transform *transform, const miniml_network *network,
                       size_t layer, miniml_noise noise, miniml_team *team) {
    const bool skips = !miniml_layer_is_narrow(&network->layers[layer]) && !network->curves.inputs;
    const size_t width = activations->cells.width;
    activations->cells.rows = batch.count;
    if (activations->may_list)
        activations->listed =
            transform && !network->curves.inputs && lay_lists(activations, batch, transform);
    if (activations->listed)
        return load_lists(activations, batch, transform, noise);

    activations->sparse = batch.subset->matrix->starts && transform && skips && noise.gaussian == 0;
    team = team ? miniml_team_for(team, 32 * (double)batch.count * (double)width) : NULL;
    const size_t members = team ? miniml_team_size(team) : 1;

    load_job job;
    job.activations = activations;
    job.batch = batch;
    job.transform = transform;
    job.kernels = network->kernels;
    job.noise = noise;
    job.marks = skips && width >= MINIML_MARKED_WIDTH;
    for (size_t m = 0; m < members; m++)
        job.refused[m] = false;
    miniml_team_run(team, miniml_groups(batch.count, LOADED_ROWS), load_rows, &job);
    miniml_activations_settle(activations, job.kernels, activations->sparse || job.marks);
    for (size_t m = 0; m < members; m++)
        if (job.refused[m])
            return false;
    return true;
}
