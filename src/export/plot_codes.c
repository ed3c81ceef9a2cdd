/* The first two columns of the codes as a scatter chart, coloured by label. */
#include "base/memory.h"
#include "export/chart.h"
#include "export/results.h"
#include "text/number.h"
#include "text/sink.h"

#include <math.h>
#include <string.h>

/* With more rows than FEW_ROWS, each square of CELL pixels gets one dot at most. That bounds the
 * file and, unlike a sample, keeps every outlier. */
enum { FEW_ROWS = 5000, CELL = 3 };
enum { CELLS_ACROSS = MINIML_CHART_WIDTH / CELL + 1, CELLS_DOWN = MINIML_CHART_HEIGHT / CELL + 1 };

typedef struct scatter {
    miniml_chart chart;
    const miniml_dataset *data;
    size_t rows, width;
    float (*points)[2];
    bool *taken;                           /* for each square */
    size_t examples[MINIML_CHART_COLOURS]; /* a row of each label that has a colour, in order */
    size_t colours;
    bool others; /* some rows have no label, or one that has no colour */
} scatter;

/* A code of one number is plotted against its row's. */
static bool keep_point(void *context, size_t row, const float *code) {
    scatter *s = context;
    s->points[row][0] = s->width > 1 ? code[0] : (float)(row + 1);
    s->points[row][1] = code[s->width > 1];
    miniml_axis_cover(&s->chart.x, (double)s->points[row][0]);
    miniml_axis_cover(&s->chart.y, (double)s->points[row][1]);
    return true;
}

/* Visits every row once, in an order that mixes a file that is sorted by label. The step is a prime
 * above any number of rows. */
static size_t mixed_row(const scatter *s, size_t turn) {
    return (size_t)(turn * UINT64_C(2654435761) % s->rows);
}

/* "" if the row has none. */
static const char *label_of(const scatter *s, size_t row, char room[MINIML_NUMBER_SIZE]) {
    if (miniml_dataset_target_text_name(s->data))
        return miniml_dataset_target_text(s->data, row);
    if (!s->data->contents.labels)
        return "";
    (void)snprintf(room, MINIML_NUMBER_SIZE, "%d", s->data->contents.labels[row]);
    return room;
}

static size_t colour_of(const scatter *s, const char *label) {
    char room[MINIML_NUMBER_SIZE];
    for (size_t i = 0; i < s->colours; i++)
        if (strcmp(label, label_of(s, s->examples[i], room)) == 0)
            return i;
    return s->colours ? MINIML_CHART_COLOURS : 0;
}

static bool goes_before(const char *a, const char *b) {
    const char *a_end = a + strlen(a), *b_end = b + strlen(b);
    double x, y;
    if (miniml_parse_double(a, a_end, '.', &x) == a_end &&
        miniml_parse_double(b, b_end, '.', &y) == b_end)
        return x < y;
    return strcmp(a, b) < 0;
}

/* The labels that turn up first get the colours, and those tend to be the common ones. */
static void choose_colours(scatter *s) {
    for (size_t turn = 0; turn < s->rows; turn++) {
        char room[MINIML_NUMBER_SIZE], other[MINIML_NUMBER_SIZE];
        const char *label = label_of(s, mixed_row(s, turn), room);
        if (colour_of(s, label) < s->colours)
            continue;
        if (!*label || s->colours == MINIML_CHART_COLOURS) {
            s->others = true;
            continue;
        }
        size_t at = s->colours++;
        for (; at > 0 && goes_before(label, label_of(s, s->examples[at - 1], other)); at--)
            s->examples[at] = s->examples[at - 1];
        s->examples[at] = mixed_row(s, turn);
    }
}

static void draw_dots(scatter *s) {
    miniml_buffer_text(s->chart.out, "<g fill-opacity=\"0.75\">\n");
    for (size_t turn = 0; turn < s->rows; turn++) {
        const size_t row = mixed_row(s, turn);
        const double x = miniml_chart_x(&s->chart, (double)s->points[row][0]);
        const double y = miniml_chart_y(&s->chart, (double)s->points[row][1]);
        bool *taken = &s->taken[(size_t)(y - MINIML_CHART_TOP) / CELL * CELLS_ACROSS +
                                (size_t)(x - MINIML_CHART_LEFT) / CELL];
        if (*taken && s->rows > FEW_ROWS)
            continue;
        *taken = true;
        char room[MINIML_NUMBER_SIZE];
        miniml_chart_dot(&s->chart, x, y, s->rows > 1000 ? 2 : 3,
                         colour_of(s, label_of(s, row, room)));
    }
    miniml_buffer_text(s->chart.out, "</g>\n");
}

static miniml_status draw_codes(scatter *s, const miniml_model *model, miniml_error *error) {
    const bool line = s->width == 1;
    s->chart.x = (miniml_axis){line ? "row" : "code 1", HUGE_VAL, -HUGE_VAL, false, line};
    s->chart.y = (miniml_axis){line ? "code 1" : "code 2", HUGE_VAL, -HUGE_VAL, false, false};
    if (!s->points || !s->taken)
        return MINIML_NO_MEMORY(error);
    MINIML_TRY(miniml_results_each(model, MINIML_OUTPUT_ANSWER, s->data, keep_point, s, error));
    choose_colours(s);

    char text[48];
    (void)snprintf(text, sizeof text, "Codes of %zu row%s", s->rows, s->rows == 1 ? "" : "s");
    miniml_chart_open(&s->chart, text);
    draw_dots(s);
    for (size_t i = 0; i < s->colours; i++)
        miniml_chart_legend(&s->chart, i, label_of(s, s->examples[i], text));
    if (s->colours && s->others)
        miniml_chart_legend(&s->chart, MINIML_CHART_COLOURS, "(other or none)");
    miniml_chart_close(&s->chart);
    return MINIML_OK;
}

miniml_status miniml_model_plot_codes(const miniml_model *model, const miniml_dataset *data,
                                      const char *path, miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(data, error);
    if (!miniml_model_autoencoder(model) && !miniml_model_pca(model))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "a %s has no codes to plot",
                           miniml_kind_name(model->summary.kind));

    const miniml_allocator *allocator = &model->runtime.allocator;
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, allocator, error));
    scatter s = {.chart.out = &sink.out, .data = data, .rows = data->contents.inputs->rows};
    s.width = miniml_model_width(model, MINIML_OUTPUT_ANSWER);
    s.points = miniml_allocate(allocator, s.rows, sizeof *s.points);
    s.taken = miniml_allocate_zeros(allocator, CELLS_ACROSS * CELLS_DOWN, sizeof *s.taken);
    const miniml_status status = draw_codes(&s, model, error);
    miniml_release(s.points);
    miniml_release(s.taken);
    return miniml_sink_close(&sink, status, error);
}
