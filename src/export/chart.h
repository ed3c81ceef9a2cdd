/* The frame of an SVG chart: title, axes, grid and legend. Its user draws the marks. */
#ifndef MINIML_EXPORT_CHART_H
#define MINIML_EXPORT_CHART_H

#include "text/buffer.h"
#include "text/number.h"

/* The plotting area, in pixels from the top left. */
enum { MINIML_CHART_LEFT = 80, MINIML_CHART_WIDTH = 560 };
enum { MINIML_CHART_TOP = 56, MINIML_CHART_HEIGHT = 340 };

#define MINIML_CHART_COLOURS 20 /* and as many lines fit in the legend, with one to spare */

typedef struct miniml_axis {
    const char *label;
    double low, high; /* the data's range; start them as HUGE_VAL and -HUGE_VAL */
    bool logarithmic;
    bool whole; /* ticks only at whole numbers */
} miniml_axis;

typedef struct miniml_chart {
    miniml_buffer *out;
    miniml_axis x, y; /* with no label for `y`, there are names in its place, and no legend */
    int legend_lines;
} miniml_chart;

/* Widens an axis to `value`, and says whether that is a number that can be drawn. */
bool miniml_axis_cover(miniml_axis *axis, double value);

/* Draws the frame, once both axes cover their data. */
void miniml_chart_open(miniml_chart *chart, const char *title);
void miniml_chart_close(miniml_chart *chart);

/* A value's place on the page. */
double miniml_chart_x(const miniml_chart *chart, double value);
double miniml_chart_y(const miniml_chart *chart, double value);

/* Writes a finite number to three significant digits, and returns `text`. */
const char *miniml_chart_figure(char text[MINIML_NUMBER_SIZE], double value);

/* Writes `before`, and then a place to a tenth of a pixel. */
void miniml_chart_place(const miniml_chart *chart, const char *before, double pixels);

/* `text` may be anything. `attributes` is markup, or "". */
void miniml_chart_text(const miniml_chart *chart, double x, double y, const char *attributes,
                       const char *text);
/* The same for a margin: long text is cut short, and whole in its tool tip. */
void miniml_chart_label(const miniml_chart *chart, double x, double y, const char *attributes,
                        const char *text);
void miniml_chart_line(const miniml_chart *chart, double x1, double y1, double x2, double y2,
                       const char *attributes);
void miniml_chart_dot(const miniml_chart *chart, double x, double y, double radius, size_t colour);
void miniml_chart_legend(miniml_chart *chart, size_t colour, const char *text);

/* Grey from MINIML_CHART_COLOURS on. */
const char *miniml_chart_colour(size_t colour);

#endif
