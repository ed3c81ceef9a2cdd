/* A sample of a long column's rows gives a window that all but surely holds the median. One pass
 * counts the cells below the window and gathers the few inside, and the median is selected among
 * those. A short column, or one whose window missed, is gathered whole. */
#include "read/medians.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

#define GROUP_COLUMNS ((size_t)32) /* gathered side by side, so that memory is read in order */
#define TILE_ROWS ((size_t)64)
#define LONG_COLUMN ((size_t)4096)
#define CELLS_A_THREAD ((size_t)1 << 17)

typedef struct median_job {
    const miniml_matrix *cells;
    const size_t *gaps;
    float *medians;        /* NaN until found */
    size_t group;          /* columns in one */
    size_t sample, margin; /* rows in the sample, or 0; and those on each side of its median */
    size_t room;           /* keys that a column may gather, not counting a last tile */
    uint32_t *keys;        /* members x group x (room + TILE_ROWS) */
} median_job;

typedef struct key_window {
    uint32_t low, high;
    size_t below, to_low, to_high; /* keys below `low`, up to `low`, and up to `high` */
    uint32_t *inside;              /* those strictly between */
    size_t count;
} key_window;

/* Keys sort as their floats do, with the gaps last. */
static uint32_t key_of(const float *cell) {
    uint32_t bits;
    memcpy(&bits, cell, sizeof bits);
    return bits ^ ((0 - (bits >> 31)) | 0x80000000);
}

static double value_of(uint32_t key) {
    const uint32_t bits = key >> 31 ? key ^ 0x80000000 : ~key;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The key that sorting would put at `rank`. Each round deals the keys' range into bins and moves
 * the right bin's keys to the front, so no order of them is slow. */
static uint32_t select_key(uint32_t *keys, size_t count, size_t rank) {
    for (;;) {
        uint32_t low = UINT32_MAX, high = 0, sizes[256];
        for (size_t i = 0; i < count; i++) {
            low = keys[i] < low ? keys[i] : low;
            high = keys[i] > high ? keys[i] : high;
        }
        if (low == high)
            return low;
        const size_t bins = miniml_min(MINIML_COUNT(sizes), 4 * miniml_min(count, 64));
        unsigned shift = 0, bin = 0;
        while ((high - low) >> shift >= bins)
            shift++;
        memset(sizes, 0, bins * sizeof *sizes);
        for (size_t i = 0; i < count; i++)
            sizes[(keys[i] - low) >> shift]++;
        while (rank >= sizes[bin])
            rank -= sizes[bin++];
        for (size_t i = 0, kept = 0; kept < sizes[bin]; i++) {
            const uint32_t key = keys[i];
            if ((key - low) >> shift == bin) {
                keys[i] = keys[kept];
                keys[kept++] = key;
            }
        }
        count = sizes[bin];
    }
}

static void narrow_windows(const median_job *job, key_window *windows, size_t first, size_t width) {
    const miniml_matrix *cells = job->cells;
    const size_t step = cells->rows / job->sample;
    for (size_t i = 0; i < job->sample; i++) {
        const float *row = cells->values + miniml_sampled_row(i, step) * cells->stride + first;
        for (size_t column = 0; column < width; column++)
            windows[column].inside[i] = key_of(&row[column]);
    }
    for (size_t column = 0; column < width; column++) {
        key_window *window = &windows[column];
        const uint64_t numbers = cells->rows - job->gaps[first + column];
        const size_t middle = (size_t)(numbers * job->sample / cells->rows / 2);
        if (middle >= job->margin)
            window->low = select_key(window->inside, job->sample, middle - job->margin);
        window->high = select_key(window->inside, job->sample, middle + job->margin);
    }
}

static void gather_column(key_window *window, const float *cell, size_t rows) {
    key_window own = *window;
    for (size_t row = 0; row < rows; row++) {
        const uint32_t key = key_of(&cell[row * GROUP_COLUMNS]);
        own.below += key < own.low;
        own.to_low += key <= own.low;
        own.to_high += key <= own.high;
        own.inside[own.count] = key;
        own.count += (key > own.low) & (key < own.high);
    }
    *window = own;
}

static void gather(const median_job *job, key_window *windows, size_t first, size_t width) {
    const miniml_matrix *cells = job->cells;
    float tile[TILE_ROWS * GROUP_COLUMNS]; /* a plain copy waits for many rows at once */
    for (size_t start = 0; start < cells->rows; start += TILE_ROWS) {
        const size_t rows = miniml_min(TILE_ROWS, cells->rows - start);
        for (size_t row = 0; row < rows; row++)
            memcpy(tile + row * GROUP_COLUMNS,
                   cells->values + (start + row) * cells->stride + first, width * sizeof *tile);
        for (size_t i = 0; i < width; i++)
            if (windows[i].count <= job->room)
                gather_column(&windows[i], tile + i, rows);
    }
}

/* NaN if the window missed. */
static double value_at(const key_window *window, size_t rank) {
    if (rank < window->below || rank >= window->to_high)
        return NAN;
    if (rank < window->to_low)
        return value_of(window->low);
    if (rank >= window->to_low + window->count)
        return value_of(window->high);
    return value_of(select_key(window->inside, window->count, rank - window->to_low));
}

static float median_in(const median_job *job, const key_window *window, size_t column) {
    const size_t numbers = job->cells->rows - job->gaps[column];
    if (!numbers)
        return 0;
    if (window->count > job->room)
        return NAN;
    const double lower = value_at(window, (numbers - 1) / 2);
    const double median = numbers % 2 ? lower : (lower + value_at(window, numbers / 2)) / 2;
    return median == 0 ? 0 : (float)median;
}

static void find_in_groups(void *context, size_t begin, size_t end, size_t member) {
    const median_job *job = context;
    const miniml_matrix *cells = job->cells;
    for (size_t first = begin * job->group; first < end * job->group; first += job->group) {
        const size_t width = miniml_min(job->group, cells->columns - first);
        key_window windows[GROUP_COLUMNS];
        for (size_t i = 0; i < width; i++)
            windows[i] = (key_window){.high = UINT32_MAX,
                                      .inside = job->keys + (member * job->group + i) *
                                                                (job->room + TILE_ROWS)};
        if (job->sample)
            narrow_windows(job, windows, first, width);
        gather(job, windows, first, width);
        for (size_t i = 0; i < width; i++)
            job->medians[first + i] = median_in(job, &windows[i], first + i);
    }
}

static bool run_job(median_job *job, miniml_team *team) {
    const size_t columns = miniml_team_size(team) * job->group;
    job->keys = miniml_allocate(&job->cells->runtime.allocator,
                                miniml_times(columns, job->room + TILE_ROWS), sizeof *job->keys);
    if (!job->keys)
        return false;
    miniml_team_run(team, miniml_groups(job->cells->columns, job->group), find_in_groups, job);
    miniml_release(job->keys);
    return true;
}

bool miniml_find_medians(const miniml_matrix *cells, const size_t *gaps, float *medians) {
    const miniml_runtime *runtime = &cells->runtime;
    const size_t useful = miniml_groups(cells->rows * cells->columns, CELLS_A_THREAD);
    miniml_team *team = miniml_team_start(&runtime->allocator, runtime->threads,
                                          miniml_min(useful, cells->columns));
    const size_t members = miniml_team_size(team);
    const size_t rounds = miniml_groups(cells->columns, GROUP_COLUMNS * members);

    median_job job = {.cells = cells,
                      .gaps = gaps,
                      .group = miniml_groups(cells->columns, rounds * members),
                      .room = cells->rows};
    job.medians = medians;
    if (cells->rows >= LONG_COLUMN) {
        job.sample = cells->rows / miniml_max(16, cells->rows / 8192);
        job.margin = (size_t)(2 * sqrt((double)job.sample)); /* four standard deviations */
        job.room = miniml_max(job.sample, cells->rows / job.sample * job.margin * 3);
    }
    bool fine = run_job(&job, team);
    miniml_team_stop(team);

    for (size_t i = 0; fine && i < cells->columns; i++) {
        if (!isnan(medians[i]))
            continue;
        miniml_matrix column = *cells;
        column.values += i;
        column.columns = 1;
        median_job whole = {.cells = &column,
                            .gaps = gaps + i,
                            .medians = medians + i,
                            .group = 1,
                            .room = cells->rows};
        fine = run_job(&whole, NULL);
    }
    return fine;
}
