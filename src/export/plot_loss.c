/* The loss history as a chart. Stages follow each other along one axis of epochs. */
#include "export/chart.h"
#include "models/model.h"
#include "text/sink.h"

#include <math.h>

enum { TRAINING, VALIDATION, BEST }; /* the series, and their colours */

static double loss_at(const miniml_summary *summary, size_t epoch, int series) {
    return series == TRAINING ? summary->history[epoch].loss
                              : summary->history[epoch].validation_loss;
}

static bool can_draw(const miniml_chart *chart, double loss) {
    return loss >= chart->y.low && loss <= chart->y.high;
}

static void put_point(const miniml_chart *chart, size_t epoch, double loss) {
    miniml_chart_place(chart, " ", miniml_chart_x(chart, (double)epoch + 1));
    miniml_chart_place(chart, ",", miniml_chart_y(chart, loss));
}

/* Of epochs that share a pixel, only the lowest and the highest loss are drawn. */
static void draw_curve(const miniml_chart *chart, const miniml_summary *summary, size_t begin,
                       size_t end, int series) {
    const size_t group = miniml_groups(summary->history_count, MINIML_CHART_WIDTH);
    size_t drawn = 0, last = 0;
    miniml_buffer_format(chart->out,
                         "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" "
                         "stroke-linejoin=\"round\" points=\"",
                         miniml_chart_colour((size_t)series));
    for (size_t first = begin; first < end; first += group) {
        size_t low = end, high = end;
        for (size_t i = first; i < miniml_min(first + group, end); i++) {
            const double loss = loss_at(summary, i, series);
            if (can_draw(chart, loss)) {
                low = low == end || loss < loss_at(summary, low, series) ? i : low;
                high = high == end || loss > loss_at(summary, high, series) ? i : high;
            }
        }
        if (low == end)
            continue;
        last = miniml_max(low, high);
        if (low != high)
            put_point(chart, miniml_min(low, high),
                      loss_at(summary, miniml_min(low, high), series));
        put_point(chart, last, loss_at(summary, last, series));
        drawn++;
    }
    miniml_buffer_text(chart->out, "\"/>\n");
    if (drawn == 1) /* a line of one point does not show */
        miniml_chart_dot(chart, miniml_chart_x(chart, (double)last + 1),
                         miniml_chart_y(chart, loss_at(summary, last, series)), 3, (size_t)series);
}

/* Rules off a stage, and names it if there is room. */
static void mark_stage(const miniml_chart *chart, const miniml_summary *summary, size_t begin,
                       size_t end) {
    const double left = miniml_chart_x(chart, (double)begin + 0.5);
    const double right = miniml_chart_x(chart, (double)end + 0.5);
    if (begin > 0)
        miniml_chart_line(chart, left, MINIML_CHART_TOP, left,
                          MINIML_CHART_TOP + MINIML_CHART_HEIGHT,
                          "stroke=\"#888\" stroke-dasharray=\"4 4\"");
    const size_t stage = summary->history[begin].stage;
    char name[48] = "all layers";
    if (stage < summary->encoder_layers)
        (void)snprintf(name, sizeof name, "%zu to %zu", summary->layers[stage].inputs,
                       summary->layers[stage].outputs);
    if (right - left >= 60)
        miniml_chart_text(chart, (left + right) / 2, MINIML_CHART_TOP - 7,
                          "text-anchor=\"middle\" font-size=\"11\" fill=\"#555\"", name);
}

/* `begin` is where the last stage starts. */
static void mark_best(miniml_chart *chart, const miniml_summary *summary, size_t begin) {
    const size_t epoch = begin + summary->best_epoch;
    if (summary->best_epoch == 0 || epoch > summary->history_count ||
        !can_draw(chart, loss_at(summary, epoch - 1, VALIDATION)))
        return;
    miniml_chart_dot(chart, miniml_chart_x(chart, (double)epoch),
                     miniml_chart_y(chart, loss_at(summary, epoch - 1, VALIDATION)), 4, BEST);
    miniml_chart_legend(chart, BEST, "best epoch");
}

static void draw_loss(miniml_buffer *out, const miniml_summary *summary) {
    miniml_chart chart = {out,
                          {"epoch", 1, (double)summary->history_count, false, true},
                          {"loss", HUGE_VAL, -HUGE_VAL, false, false},
                          0};
    bool validated = false;
    for (size_t i = 0; i < summary->history_count; i++) {
        miniml_axis_cover(&chart.y, loss_at(summary, i, TRAINING));
        validated |= miniml_axis_cover(&chart.y, loss_at(summary, i, VALIDATION));
    }
    chart.y.logarithmic = chart.y.low > 1e-90 && chart.y.high > 20 * chart.y.low;
    if (chart.y.logarithmic)
        chart.y.label = "loss (log scale)";

    char title[48];
    (void)snprintf(title, sizeof title, "Loss of the %s", miniml_kind_name(summary->kind));
    miniml_chart_open(&chart, title);
    miniml_chart_legend(&chart, TRAINING, "training loss");
    if (validated)
        miniml_chart_legend(&chart, VALIDATION, "validation loss");

    size_t begin = 0;
    for (size_t end = 1; end <= summary->history_count; end++) {
        const bool last = end == summary->history_count;
        if (!last && summary->history[end].stage == summary->history[begin].stage)
            continue;
        if (begin > 0 || !last)
            mark_stage(&chart, summary, begin, end);
        draw_curve(&chart, summary, begin, end, TRAINING);
        if (validated)
            draw_curve(&chart, summary, begin, end, VALIDATION);
        begin = last ? begin : end;
    }
    mark_best(&chart, summary, begin);
    miniml_chart_close(&chart);
}

miniml_status miniml_model_plot_loss(const miniml_model *model, const char *path,
                                     miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    if (model->summary.history_count == 0)
        return MINIML_FAIL(error, MINIML_ERROR_UNFITTED,
                           "the model has no loss history, as it has not finished an epoch");
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &model->runtime.allocator, error));
    draw_loss(&sink.out, &model->summary);
    return miniml_sink_close(&sink, MINIML_OK, error);
}
