/* A radix selection: each pass over the rows counts the next digit of the cells that share the
 * median's digits so far, and the counts give the median's next digit. */
#include "formats/medians.h"

#include "base/memory.h"

#include <string.h>

#define GROUP_COLUMNS ((size_t)64) /* counted side by side, so that rows are read along */
#define CELLS_A_THREAD ((size_t)1 << 17)

typedef struct median_job {
    const miniml_matrix *cells;
    const size_t *gaps;
    float *medians;
    size_t group;     /* columns in one */
    unsigned bits;    /* in a digit */
    size_t bins;      /* for each column: one a digit, and a last for all other cells */
    uint32_t *counts; /* members x group x bins */
} median_job;

typedef struct column_group {
    size_t first, width;
    uint32_t *counts;
    uint32_t found[GROUP_COLUMNS]; /* the lower middle cell's key, with 0 for the digits to come */
    uint32_t above[GROUP_COLUMNS]; /* the least key that is known to be greater */
    size_t rank[GROUP_COLUMNS];    /* of that cell, among those that share its digits so far */
} column_group;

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

/* Counts the digit from bit `shift` up. A key less `found` is below `digits` x 2^shift just if it
 * shares the digits so far. The last pass also looks for the next key past those. */
static void count_digits(const median_job *job, column_group *group, unsigned shift,
                         uint32_t digits) {
    const size_t width = group->width, bins = job->bins;
    uint32_t places[GROUP_COLUMNS];
    memset(group->counts, 0, width * bins * sizeof *group->counts);
    for (size_t row = 0; row < job->cells->rows; row++) {
        const float *cells = job->cells->values + row * job->cells->stride + group->first;
        for (size_t i = 0; i < width; i++) {
            const uint32_t digit = (key_of(&cells[i]) - group->found[i]) >> shift;
            places[i] = digit < digits ? digit : digits;
        }
        for (size_t i = 0; i < width; i++)
            group->counts[i * bins + places[i]]++;
        for (size_t i = 0; !shift && i < width; i++) {
            const uint32_t key = key_of(&cells[i]);
            const uint32_t past = key >= group->found[i] + digits ? key : UINT32_MAX;
            group->above[i] = past < group->above[i] ? past : group->above[i];
        }
    }
}

static void choose_digits(const median_job *job, column_group *group, unsigned shift,
                          uint32_t digits) {
    for (size_t i = 0; i < group->width; i++) {
        const uint32_t *counts = group->counts + i * job->bins;
        uint32_t digit = 0;
        while (group->rank[i] >= counts[digit])
            group->rank[i] -= counts[digit++];
        uint32_t next = digit + (group->rank[i] + 1 == counts[digit]);
        while (!shift && next < digits && !counts[next])
            next++;
        if (!shift && next < digits)
            group->above[i] = group->found[i] + next;
        group->found[i] += digit << shift;
    }
}

static void find_in_groups(void *context, size_t begin, size_t end, size_t member) {
    const median_job *job = context;
    for (size_t index = begin; index < end; index++) {
        column_group group = {.first = index * job->group,
                              .counts = job->counts + member * job->group * job->bins};
        group.width = miniml_min(job->group, job->cells->columns - group.first);
        const size_t *gaps = job->gaps + group.first, rows = job->cells->rows;
        for (size_t i = 0; i < group.width; i++) {
            group.rank[i] = (miniml_max(rows - gaps[i], 1) - 1) / 2;
            group.above[i] = UINT32_MAX;
        }
        for (unsigned left = 32; left;) {
            const unsigned bits = left < job->bits ? left : job->bits;
            left -= bits;
            count_digits(job, &group, left, (uint32_t)1 << bits);
            choose_digits(job, &group, left, (uint32_t)1 << bits);
        }
        for (size_t i = 0; i < group.width; i++) {
            const uint32_t upper = (rows - gaps[i]) % 2 ? group.found[i] : group.above[i];
            const double median = (value_of(group.found[i]) + value_of(upper)) / 2;
            job->medians[group.first + i] = gaps[i] == rows || median == 0 ? 0 : (float)median;
        }
    }
}

bool miniml_find_medians(const miniml_matrix *cells, const size_t *gaps, float *medians) {
    const miniml_runtime *runtime = &cells->runtime;
    const size_t useful = miniml_groups(cells->rows * cells->columns, CELLS_A_THREAD);
    miniml_team *team = miniml_team_start(&runtime->allocator, runtime->threads,
                                          miniml_min(useful, cells->columns));
    const size_t members = miniml_team_size(team);
    const size_t rounds = miniml_groups(cells->columns, GROUP_COLUMNS * members);

    /* Longer digits take fewer passes, but have more counts to clear. */
    median_job job = {.cells = cells, .gaps = gaps, .bits = cells->rows < 64 ? 4 : 8};
    if (cells->rows >= 4096)
        job.bits = 11;
    job.medians = medians;
    job.group = miniml_groups(cells->columns, rounds * members);
    job.bins = ((size_t)1 << job.bits) + 1;
    job.counts =
        miniml_allocate(&runtime->allocator, members * job.group * job.bins, sizeof *job.counts);
    const bool fine = job.counts != NULL;
    if (fine)
        miniml_team_run(team, miniml_groups(cells->columns, job.group), find_in_groups, &job);
    miniml_team_stop(team);
    miniml_release(job.counts);
    return fine;
}
