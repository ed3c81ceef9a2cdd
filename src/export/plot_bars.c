/* An explanation as a chart: a bar for each of its largest shares. */
#include "export/chart.h"
#include "export/explanation.h"
#include "text/sink.h"

enum { MOST_BARS = 20, THICKEST_ROW = 34 };
enum { UP = 0, DOWN = 1 }; /* colours */

/* Its figure stands to the right of both the bar and the zero line, where there is always room. */
static void draw_bar(const miniml_chart *chart, double y, double height, const char *name,
                     double value) {
    const double left = miniml_chart_x(chart, fmin(value, 0));
    const double right = miniml_chart_x(chart, fmax(value, 0));
    char figure[MINIML_NUMBER_SIZE];
    miniml_chart_place(chart, "<rect x=\"", left);
    miniml_chart_place(chart, "\" y=\"", y - height / 2);
    miniml_chart_place(chart, "\" width=\"", right - left);
    miniml_chart_place(chart, "\" height=\"", height);
    miniml_buffer_format(chart->out, "\" fill=\"%s\"/>\n",
                         miniml_chart_colour(value < 0 ? DOWN : UP));
    miniml_chart_label(chart, MINIML_CHART_LEFT - 6, y + 4, "text-anchor=\"end\"", name);
    miniml_chart_figure(figure, value);
    miniml_chart_text(chart, right + 5, y + 4, "font-size=\"11\" fill=\"#555\"", figure);
}

static const char *answer_word(const miniml_model *model) {
    if (model->head.kind == MINIML_KIND_REGRESSOR)
        return "prediction";
    return model->head.class_count ? "probability" : "error";
}

static void draw_bars(miniml_buffer *out, const miniml_model *model,
                      const miniml_explanation *why) {
    const bool of_dataset = isnan(why->answer);
    const size_t count = miniml_min(why->count, of_dataset ? MOST_BARS : MINIML_RANKED);
    char title[96], label[96], answer[MINIML_NUMBER_SIZE], typical[MINIML_NUMBER_SIZE];
    if (of_dataset) {
        (void)snprintf(title, sizeof title, "Columns that matter to the %s",
                       miniml_kind_name((int)model->head.kind));
    } else {
        miniml_chart_figure(answer, (double)why->answer);
        miniml_chart_figure(typical, (double)why->typical);
        (void)snprintf(title, sizeof title, "From a typical %s to %s", typical, answer);
    }
    (void)snprintf(label, sizeof label, "%s the %s",
                   of_dataset ? "mean size of the column's push on" : "push on",
                   answer_word(model));

    miniml_chart chart = {out, {label, 0, 0, false, false}, {NULL, 0, 0, false, false}, 0};
    for (size_t i = 0; i < count; i++)
        miniml_axis_cover(&chart.x, why->shares[i].value);
    chart.x.high += (chart.x.high - chart.x.low) / 10; /* for a figure */
    miniml_chart_open(&chart, title);

    const double row = fmin(THICKEST_ROW, (MINIML_CHART_HEIGHT - 8.0) / fmax((double)count, 1));
    for (size_t i = 0; i < count; i++)
        draw_bar(&chart, MINIML_CHART_TOP + 4 + row * ((double)i + 0.5), 0.7 * row,
                 miniml_share_name(model, &why->shares[i], answer), why->shares[i].value);
    if (count < why->count) {
        (void)snprintf(label, sizeof label, "the largest %zu of %zu", count, why->count);
        miniml_chart_text(&chart, MINIML_CHART_LEFT + MINIML_CHART_WIDTH, MINIML_CHART_TOP - 7,
                          "text-anchor=\"end\" font-size=\"11\" fill=\"#555\"", label);
    }
    miniml_chart_close(&chart);
}

miniml_status miniml_explainer_plot(const miniml_explainer *explainer, const char *path,
                                    miniml_error *error) {
    MINIML_TRY(miniml_explainer_check_used(explainer, error));
    miniml_sink sink;
    MINIML_TRY(miniml_sink_open(&sink, path, &explainer->model->runtime.allocator, error));
    draw_bars(&sink.out, explainer->model, &explainer->why);
    return miniml_sink_close(&sink, MINIML_OK, error);
}
