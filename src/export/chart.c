#include "export/chart.h"

#include "text/utf8.h"

#include <math.h>
#include <string.h>

enum { PAGE_WIDTH = 840, PAGE_HEIGHT = 450, MOST_TICKS = 9, MOST_CHARACTERS = 24 };
enum { NAMES_SHIFT = 150 }; /* moves the legend's margin to the left, for the names of bars */
enum { LEFT = MINIML_CHART_LEFT, RIGHT = LEFT + MINIML_CHART_WIDTH };
enum { TOP = MINIML_CHART_TOP, BOTTOM = TOP + MINIML_CHART_HEIGHT };

const char *miniml_chart_colour(size_t colour) {
    static const char colours[MINIML_CHART_COLOURS + 1][8] = {
        "#1668b3", "#e8740c", "#14936b", "#cf2e4e", "#8156c0", "#7d5230", "#e070b8",
        "#b0a300", "#27b6d6", "#24303c", "#92b4f4", "#f7bd7a", "#86d48a", "#f59a94",
        "#c5a8e8", "#5b6b12", "#86155f", "#0b5c63", "#f2d21b", "#2a1fe0", "#b4b4b4"};
    return colours[miniml_min(colour, MINIML_CHART_COLOURS)];
}

/* ---- Marks ---- */

void miniml_chart_place(const miniml_chart *chart, const char *before, double pixels) {
    miniml_buffer_text(chart->out, before);
    miniml_buffer_double(chart->out, floor(pixels * 10 + 0.5) / 10);
}

/* What XML cannot hold at all becomes the replacement character. `most` is in letters' widths, of
 * which East Asian characters and emoji take two. */
static void put_escaped(miniml_buffer *out, const char *text, size_t most) {
    for (size_t count = 0; *text;) {
        uint32_t code;
        const size_t length = miniml_utf8_read(text, &code);
        count += length && code >= 0x2E80 ? 2 : 1;
        if (count > most) {
            miniml_buffer_text(out, "&#8230;");
            return;
        }
        if (!length || code < ' ' || code == 0xFFFE || code == 0xFFFF)
            miniml_buffer_text(out, "&#65533;");
        else if (code == '<' || code == '>' || code == '&')
            miniml_buffer_text(out, code == '<' ? "&lt;" : code == '>' ? "&gt;" : "&amp;");
        else
            miniml_buffer_add(out, text, length);
        text += length ? length : 1;
    }
}

static void put_text_element(const miniml_chart *chart, double x, double y, const char *attributes,
                             const char *text, size_t most) {
    miniml_chart_place(chart, "<text x=\"", x);
    miniml_chart_place(chart, "\" y=\"", y);
    miniml_buffer_format(chart->out, "\"%s%s>", *attributes ? " " : "", attributes);
    put_escaped(chart->out, text, most);
    miniml_buffer_text(chart->out, "</text>\n");
}

void miniml_chart_text(const miniml_chart *chart, double x, double y, const char *attributes,
                       const char *text) {
    put_text_element(chart, x, y, attributes, text, SIZE_MAX);
}

void miniml_chart_line(const miniml_chart *chart, double x1, double y1, double x2, double y2,
                       const char *attributes) {
    miniml_chart_place(chart, "<line x1=\"", x1);
    miniml_chart_place(chart, "\" y1=\"", y1);
    miniml_chart_place(chart, "\" x2=\"", x2);
    miniml_chart_place(chart, "\" y2=\"", y2);
    miniml_buffer_format(chart->out, "\" %s/>\n", attributes);
}

void miniml_chart_dot(const miniml_chart *chart, double x, double y, double radius, size_t colour) {
    miniml_chart_place(chart, "<circle cx=\"", x);
    miniml_chart_place(chart, "\" cy=\"", y);
    miniml_chart_place(chart, "\" r=\"", radius);
    miniml_buffer_format(chart->out, "\" fill=\"%s\"/>\n", miniml_chart_colour(colour));
}

void miniml_chart_label(const miniml_chart *chart, double x, double y, const char *attributes,
                        const char *text) {
    miniml_buffer_text(chart->out, "<g><title>");
    put_escaped(chart->out, text, 1000);
    miniml_buffer_text(chart->out, "</title>\n");
    put_text_element(chart, x, y, attributes, text, MOST_CHARACTERS);
    miniml_buffer_text(chart->out, "</g>\n");
}

void miniml_chart_legend(miniml_chart *chart, size_t colour, const char *text) {
    const double y = TOP + 8 + 17 * chart->legend_lines++;
    miniml_chart_dot(chart, RIGHT + 20, y, 5, colour);
    miniml_chart_label(chart, RIGHT + 31, y + 4, "", text);
}

/* ---- Axes ---- */

bool miniml_axis_cover(miniml_axis *axis, double value) {
    if (!(fabs(value) < 1e100))
        return false;
    axis->low = value < axis->low ? value : axis->low;
    axis->high = value > axis->high ? value : axis->high;
    return true;
}

static double stretched(const miniml_axis *axis, double value) {
    return axis->logarithmic ? log10(value) : value;
}

/* From 0 to 1, with a margin at each end. */
static double fraction_of(const miniml_axis *axis, double value) {
    const double low = stretched(axis, axis->low), high = stretched(axis, axis->high);
    return 0.03 + 0.94 * (stretched(axis, value) - low) / (high - low);
}

double miniml_chart_x(const miniml_chart *chart, double value) {
    return LEFT + MINIML_CHART_WIDTH * fraction_of(&chart->x, value);
}

double miniml_chart_y(const miniml_chart *chart, double value) {
    return BOTTOM - MINIML_CHART_HEIGHT * fraction_of(&chart->y, value);
}

/* Gives a range to an axis that has no data, or data that is all but constant. */
static void settle_range(miniml_axis *axis) {
    if (axis->low > axis->high)
        axis->low = axis->high = 0;
    const double size = fabs(axis->high);
    if (axis->high - axis->low > 1e-5 * size + 1e-100)
        return;
    const double margin = axis->whole || size < 1e-90 ? 1 : 1e-3 * size;
    axis->low -= margin;
    axis->high += margin;
}

/* The double nearest to digits x 10^exponent, which therefore prints as just those digits. */
static double decimal(long digits, int exponent) {
    char text[MINIML_NUMBER_SIZE];
    double value = 0;
    miniml_parse_double(text, text + snprintf(text, sizeof text, "%lde%d", digits, exponent), '.',
                        &value);
    return value;
}

const char *miniml_chart_figure(char text[MINIML_NUMBER_SIZE], double value) {
    const int exponent = value == 0 ? 0 : (int)floor(log10(fabs(value))) - 2;
    miniml_print_double(text, decimal(lround(value / decimal(1, exponent)), exponent));
    return text;
}

static void draw_tick(const miniml_chart *chart, const miniml_axis *axis, double value) {
    static const char grid[] = "stroke=\"#e4e4e4\"";
    const double fraction = fraction_of(axis, value);
    if (fraction < 0 || fraction > 1)
        return;
    char text[MINIML_NUMBER_SIZE];
    miniml_print_double(text, value);
    if (axis == &chart->x) {
        const double x = miniml_chart_x(chart, value);
        miniml_chart_line(chart, x, TOP, x, BOTTOM, grid);
        miniml_chart_text(chart, x, BOTTOM + 17, "text-anchor=\"middle\"", text);
    } else {
        const double y = miniml_chart_y(chart, value);
        miniml_chart_line(chart, LEFT, y, RIGHT, y, grid);
        miniml_chart_text(chart, LEFT - 6, y + 4, "text-anchor=\"end\"", text);
    }
}

/* At 1, 2 and 5 times each power of ten or, if there are many, at every few powers. */
static void draw_log_ticks(const miniml_chart *chart, const miniml_axis *axis) {
    const int first = (int)floor(log10(axis->low)), last = (int)ceil(log10(axis->high));
    const int stride = 1 + (last - first) / MOST_TICKS;
    for (int exponent = first; exponent <= last; exponent += stride) {
        draw_tick(chart, axis, decimal(1, exponent));
        if (last - first <= 4) {
            draw_tick(chart, axis, decimal(2, exponent));
            draw_tick(chart, axis, decimal(5, exponent));
        }
    }
}

/* At the multiples of a step of 1, 2, 5 or 10 times a power of ten. */
static void draw_even_ticks(const miniml_chart *chart, const miniml_axis *axis) {
    const double least = fmax((axis->high - axis->low) / (MOST_TICKS - 1), axis->whole ? 1 : 0);
    const int exponent = (int)floor(log10(least));
    const double leading = least / decimal(1, exponent);
    const long digit = leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10;
    const double step = decimal(digit, exponent);
    for (long i = (long)floor(axis->low / step); i <= (long)ceil(axis->high / step); i++)
        draw_tick(chart, axis, decimal(i * digit, exponent));
}

static void draw_axis(const miniml_chart *chart, miniml_axis *axis) {
    settle_range(axis);
    if (axis->logarithmic)
        draw_log_ticks(chart, axis);
    else
        draw_even_ticks(chart, axis);
}

void miniml_chart_open(miniml_chart *chart, const char *title) {
    const int edge = chart->y.label ? 0 : -NAMES_SHIFT;
    miniml_buffer_format(chart->out,
                         "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                         "viewBox=\"%d 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" "
                         "fill=\"#222\">\n"
                         "<rect x=\"%d\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                         PAGE_WIDTH, PAGE_HEIGHT, edge, PAGE_WIDTH, PAGE_HEIGHT, edge);
    miniml_chart_text(chart, LEFT, 26, "font-size=\"16\"", title);

    draw_axis(chart, &chart->x);
    if (chart->y.label) {
        draw_axis(chart, &chart->y);
        miniml_chart_text(chart, -(TOP + BOTTOM) / 2.0, 16,
                          "text-anchor=\"middle\" transform=\"rotate(-90)\"", chart->y.label);
    }
    miniml_buffer_format(
        chart->out,
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#888\"/>\n",
        LEFT, TOP, MINIML_CHART_WIDTH, MINIML_CHART_HEIGHT);
    miniml_chart_text(chart, (LEFT + RIGHT) / 2.0, BOTTOM + 40, "text-anchor=\"middle\"",
                      chart->x.label);
}

void miniml_chart_close(miniml_chart *chart) {
    miniml_buffer_text(chart->out, "</svg>\n");
}
