#include "network/batch.h"

#include <string.h>

#define LOADED_ROWS 8 /* a line of each word of the mask, so that no two threads write one */

typedef struct load_job {
    const miniml_units *units;
    miniml_batch batch;
    const miniml_scaler *scaler;
    const miniml_kernels *kernels;
    miniml_noise noise;
    bool marks;
    bool refused[MINIML_MAX_THREADS];
} load_job;

static void disturb(const miniml_units *units, const miniml_kernels *kernels, miniml_noise noise,
                    miniml_patch patch) {
    const size_t width = units->cells.width;
    const miniml_cells cells =
        miniml_cells_part(&units->cells, patch.row, patch.rows, patch.column, patch.width);
    if (noise.gaussian > 0)
        kernels->jitter(&cells,
                        (miniml_draw){~noise.key, (uint32_t)(patch.row * width), (uint32_t)width},
                        noise.gaussian);
    if (noise.masking > 0)
        miniml_dropout_apply(kernels, &cells, (miniml_dropout){noise.masking, noise.key}, patch,
                             width, noise.keeps_sum ? 1 / (1 - noise.masking) : 1);
}

void miniml_units_disturb(miniml_units *units, const miniml_kernels *kernels, miniml_noise noise) {
    disturb(units, kernels, noise, (miniml_patch){0, units->cells.rows, 0, units->cells.width});
    if (units->marked)
        kernels->mark(&units->cells, units->mask);
    miniml_units_settle(units, kernels, units->marked);
}

/* Masking noise for a row with gaps, which is applied only around its marked cells. */
static void disturb_marked(const load_job *job, size_t row) {
    const miniml_units *units = job->units;
    for (size_t column = 0; column < units->cells.width; column += MINIML_WORD)
        if (units->mask.words[column / MINIML_WORD * units->mask.step + row])
            disturb(units, job->kernels, job->noise,
                    (miniml_patch){row, 1, column,
                                   miniml_min(MINIML_WORD, units->cells.width - column)});
}

static bool load_row(const load_job *job, size_t r) {
    const miniml_units *units = job->units;
    const miniml_sample *sample = job->batch.sample;
    const miniml_row row =
        miniml_row_of(sample->matrix, miniml_sample_row(sample, job->batch.first + r));
    float *cells = units->cells.values + r * units->cells.stride;
    if (!job->scaler) {
        memset(cells, 0, miniml_padded(units->cells.width) * sizeof *cells);
        miniml_row_expand(&row, units->cells.width, cells);
        return job->kernels->finite(row.values, row.count);
    }
    const miniml_mask mask = {units->mask.words + r, units->mask.step};
    const bool finite =
        miniml_scaler_apply(job->scaler, job->kernels, &row, cells, units->gaps ? &mask : NULL);
    if (finite && units->gaps && job->noise.masking > 0)
        disturb_marked(job, r);
    return finite;
}

/* Shuffled rows lie anywhere in memory, where the CPU cannot guess them. */
static void fetch_row(const miniml_sample *sample, size_t i) {
    const miniml_row row = miniml_row_of(sample->matrix, sample->rows[i]);
    for (size_t j = 0; j < miniml_min(row.count + MINIML_LINE - 1, 1024); j += MINIML_LINE)
        miniml_prefetch(row.values, j);
}

static void load_rows(void *context, size_t begin, size_t end, size_t member) {
    load_job *job = context;
    const miniml_units *units = job->units;
    const miniml_sample *sample = job->batch.sample;
    const bool scattered =
        sample->rows && sample->count * units->cells.width > MINIML_CACHED_FLOATS;
    const size_t lead = scattered ? 2 + 1024 / units->cells.width : 0; /* rows to fetch ahead */
    const size_t first = begin * LOADED_ROWS;
    const size_t rows = miniml_min(end * LOADED_ROWS, job->batch.count) - first;
    for (size_t r = first; r < first + rows; r++) {
        if (scattered && job->batch.first + r + lead < sample->count)
            fetch_row(sample, job->batch.first + r + lead);
        if (!load_row(job, r))
            job->refused[member] = true;
    }
    if (units->gaps)
        return;
    if (job->noise.masking > 0 || job->noise.gaussian > 0)
        disturb(units, job->kernels, job->noise,
                (miniml_patch){first, rows, 0, units->cells.width});
    if (job->marks) {
        const miniml_cells cells =
            miniml_cells_part(&units->cells, first, rows, 0, units->cells.width);
        job->kernels->mark(&cells, (miniml_mask){units->mask.words + first, units->mask.step});
    }
}

bool miniml_batch_load(miniml_units *units, miniml_batch batch, const miniml_scaler *scaler,
                       const miniml_network *network, size_t layer, miniml_noise noise,
                       miniml_team *team) {
    const bool narrow = miniml_layer_is_narrow(&network->layers[layer]);
    const size_t width = units->cells.width;
    units->cells.rows = batch.count;
    units->gaps = batch.sample->matrix->starts && scaler && !narrow && noise.gaussian == 0;
    team = team ? miniml_team_for(team, 32 * (double)batch.count * (double)width) : NULL;
    const size_t members = team ? miniml_team_size(team) : 1;

    load_job job;
    job.units = units;
    job.batch = batch;
    job.scaler = scaler;
    job.kernels = network->kernels;
    job.noise = noise;
    job.marks = !narrow && miniml_worth_marking(width);
    for (size_t m = 0; m < members; m++)
        job.refused[m] = false;
    miniml_team_run(team, miniml_groups(batch.count, LOADED_ROWS), load_rows, &job);
    miniml_units_settle(units, job.kernels, units->gaps || job.marks);
    for (size_t m = 0; m < members; m++)
        if (job.refused[m])
            return false;
    return true;
}
