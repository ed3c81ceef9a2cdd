#include "matrix/levels.h"

#include "base/memory.h"
#include "base/sort.h"

#include <math.h>

#define SAMPLED_CELLS ((size_t)1 << 20)
#define LEAST_ROWS 2048
#define PROBED_ROWS 64 /* enough to tell how many non-zeros a row has */

typedef struct cell {
    float value, weight;
} cell;

/* Some rows' non-zero cells, column by column. */
typedef struct gathering {
    miniml_subset rows;
    size_t columns;
    size_t *ends; /* of each column's cells */
    cell *cells;
    uint64_t *ranking; /* room to sort one column */
    miniml_level *levels;
} gathering;

/* miniml_subset_thin, for weighted rows too. */
static miniml_subset sample_of(const miniml_subset *subset, size_t count, size_t *rows) {
    miniml_subset sample = *subset;
    sample.weights = NULL;
    sample = miniml_subset_thin(&sample, count, rows);
    sample.weights = subset->weights;
    return sample;
}

/* Moves on the end of each non-zero cell's column, if there are ends, and stores the cell there, if
 * there is room. Returns how many there were. */
static size_t gather(const gathering *g) {
    size_t count = 0;
    for (size_t r = 0; r < g->rows.count; r++) {
        const miniml_row row = miniml_row_of(g->rows.matrix, miniml_subset_row(&g->rows, r));
        for (size_t i = 0; i < row.count && miniml_row_column(&row, i) < g->columns; i++) {
            if (row.values[i] == 0)
                continue;
            const size_t at = g->ends ? g->ends[miniml_row_column(&row, i)]++ : 0;
            if (g->cells)
                g->cells[at] = (cell){row.values[i], miniml_subset_weight(&g->rows, r)};
            count++;
        }
    }
    return count;
}

static void add_level(miniml_levels *levels, miniml_level *room, float value, double weight) {
    if (!(weight > 0))
        return;
    if (levels->count == 0 || room[levels->count - 1].value != value)
        room[levels->count++] = (miniml_level){value, 0};
    room[levels->count - 1].weight += weight;
    levels->weight += weight;
}

static miniml_levels levels_of(const gathering *g, const cell *cells, size_t count, double total) {
    double zeros = count < g->rows.count ? total : 0;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        zeros -= (double)cells[i].weight;
        if (!isnan(cells[i].value))
            g->ranking[known++] = miniml_sort_item(miniml_float_rank(cells[i].value), i);
    }
    miniml_sort(g->ranking, known);
    miniml_levels levels = {g->levels, 0, 0, total / (double)g->rows.count};
    size_t i = 0;
    for (int positive = 0; positive < 2; positive++) {
        for (; i < known; i++) {
            const cell next = cells[miniml_item_index(g->ranking[i])];
            if (next.value > 0 && !positive)
                break;
            add_level(&levels, g->levels, next.value, (double)next.weight);
        }
        add_level(&levels, g->levels, 0, positive ? 0 : zeros);
    }
    return levels;
}

static bool visit_sample(gathering *g, const miniml_allocator *allocator,
                         miniml_levels_visitor *visit, void *context) {
    g->ends = miniml_allocate_zeros(allocator, g->columns, sizeof *g->ends);
    g->ranking = miniml_allocate(allocator, g->rows.count, 2 * sizeof *g->ranking);
    g->levels = miniml_allocate(allocator, g->rows.count + 1, sizeof *g->levels);
    if (!g->ends || !g->ranking || !g->levels)
        return false;
    g->cells = miniml_allocate(allocator, gather(g), sizeof *g->cells);
    if (!g->cells)
        return false;
    for (size_t c = 0, start = 0; c < g->columns; c++) {
        const size_t count = g->ends[c];
        g->ends[c] = start;
        start += count;
    }
    gather(g);
    const double total = miniml_subset_total_weight(&g->rows);
    for (size_t c = 0, start = 0; c < g->columns; start = g->ends[c++]) {
        const miniml_levels levels = levels_of(g, g->cells + start, g->ends[c] - start, total);
        visit(context, c, &levels);
    }
    return true;
}

bool miniml_levels_visit(const miniml_subset *subset, size_t columns,
                         const miniml_allocator *allocator, miniml_levels_visitor *visit,
                         void *context) {
    size_t probed[PROBED_ROWS];
    gathering g = {.rows = sample_of(subset, PROBED_ROWS, probed), .columns = columns};
    const size_t wanted = miniml_max(LEAST_ROWS, SAMPLED_CELLS / (gather(&g) / g.rows.count + 1));
    size_t *rows = miniml_allocate(allocator, miniml_min(wanted, subset->count), sizeof *rows);
    if (!rows)
        return false;
    g.rows = sample_of(subset, wanted, rows);
    const bool visited = visit_sample(&g, allocator, visit, context);
    miniml_release(rows);
    miniml_release(g.ends);
    miniml_release(g.cells);
    miniml_release(g.ranking);
    miniml_release(g.levels);
    return visited;
}

size_t miniml_levels_quantile(const miniml_levels *levels, double share) {
    size_t i = 0;
    double reached = levels->at[0].weight;
    while (i + 1 < levels->count && reached < share * levels->weight)
        reached += levels->at[++i].weight;
    return i;
}
