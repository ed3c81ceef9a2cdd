/* Explanations of tables whose true causes are known, by plain models and by table models. */
#include "support/support.h"

#include <math.h>
#include <string.h>

enum { ROWS = 800 };
enum { BIG, SMALL, LEFT, RIGHT, COLOUR, CAUSES, TWIN = CAUSES, SHAPE, NOISE, COLUMNS };
enum { VALUE, TWO_CLASSES, THREE_CLASSES, TARGET_KINDS };

static const char *const names[COLUMNS] = {"big",    "small", "left",  "right",
                                           "colour", "twin",  "shape", "noise"};

static double truth[ROWS][COLUMNS]; /* each column's part of each row's value */

typedef struct study {
    miniml_dataset *data;
    miniml_model *model;
    miniml_explainer *explainer;
} study;

/* `left` and `right` act only as a product. `twin` follows `big`, but does nothing itself. */
static void write_row(FILE *file, uint64_t *state, double *parts, int kind) {
    static const char *const colours[] = {"red", "green", "blue"};
    double x[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++)
        x[c] = (double)random_between(state, -1, 1);
    const size_t colour = random_below(state, 3);
    parts[BIG] = 4 * x[BIG];
    parts[SMALL] = 1.5 * x[SMALL];
    parts[LEFT] = parts[RIGHT] = 3 * x[LEFT] * x[RIGHT];
    parts[COLOUR] = 2 * ((double)colour - 1);
    const double y = parts[BIG] + parts[SMALL] + parts[LEFT] + parts[RIGHT] + parts[COLOUR];
    fprintf(file, "%.3f,%.3f,%.3f,%.3f,%s,%.3f,%c,%.3f,", 50 + 10 * x[BIG], x[SMALL], x[LEFT],
            x[RIGHT], colours[colour], x[BIG] + x[TWIN] / 2, (int)('a' + random_below(state, 4)),
            x[NOISE]);
    if (kind == VALUE)
        fprintf(file, "%.3f\n", 100 + y);
    else
        fprintf(file, "%d\n", kind == TWO_CLASSES ? y > 0 : (y > -1.5) + (y > 1.5));
}

static study begin(int kind, bool table) {
    FILE *file = fopen(scratch_path("causes.csv"), "w");
    uint64_t state = 11;
    for (size_t c = 0; c < COLUMNS; c++)
        fprintf(file, "%s,", names[c]);
    fputs("y\n", file);
    for (size_t row = 0; row < ROWS; row++)
        write_row(file, &state, truth[row], kind);
    ck_assert_int_eq(fclose(file), 0);

    study s;
    miniml_options options;
    miniml_options_init(&options,
                        kind == VALUE ? MINIML_PRESET_REGRESSOR : MINIML_PRESET_CLASSIFIER);
    ASSERT_OK(miniml_options_set(&options, "layers", "32,32", &error));
    options.curves = table;
    options.members = table ? 2 : 1;
    options.epochs = 40;
    options.batch = 32;
    options.rate = 0.01;
    options.threads = 1;
    ASSERT_OK(miniml_dataset_read(&s.data, scratch_path("causes.csv"), &options, &error));
    ASSERT_OK(miniml_model_create(&s.model, &options, &error));
    ASSERT_OK(miniml_model_fit(s.model, s.data, NULL, &error));
    ASSERT_OK(miniml_explainer_create(&s.explainer, s.model, &error));
    return s;
}

static void end(study *s) {
    miniml_explainer_free(s->explainer);
    miniml_model_free(s->model);
    miniml_dataset_free(s->data);
}

static void explain(const study *s, size_t row, int output, double shares[COLUMNS]) {
    const miniml_explanation *why;
    ASSERT_OK(miniml_explain_row(s->explainer, miniml_dataset_contents(s->data)->inputs, row,
                                 output, &why, &error));
    memset(shares, 0, COLUMNS * sizeof *shares);
    for (size_t i = 0; i < why->count; i++)
        shares[why->shares[i].column] = why->shares[i].value;
}

START_TEST(the_causes_come_first) {
    study s = begin(_i / 2, _i % 2);
    const miniml_explanation *why;
    ASSERT_OK(miniml_explain_dataset(s.explainer, s.data, NULL, &why, &error));
    ck_assert_uint_eq(why->count, COLUMNS);
    ck_assert_uint_eq(why->shares[0].column, BIG);
    ck_assert_uint_eq(why->shares[1].column, COLOUR);
    for (size_t i = 0; i < COLUMNS; i++) {
        const miniml_share *share = &why->shares[i];
        ck_assert_str_eq(share->name, names[share->column]);
        ck_assert_msg((i < CAUSES) == (share->column < CAUSES), "%s is at %zu", share->name, i);
        if (share->column > TWIN)
            ck_assert_double_lt(share->value, why->shares[0].value / 8);
    }
    end(&s);
}
END_TEST

START_TEST(a_regressor_s_shares_are_the_true_parts) {
    study s = begin(VALUE, _i);
    double shares[COLUMNS], misses[COLUMNS] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        explain(&s, row, MINIML_AUTO, shares);
        for (size_t c = 0; c < COLUMNS; c++)
            misses[c] += fabs(shares[c] - truth[row][c]) / ROWS;
    }
    /* The causes' mean sizes are from 0.75 to 2. With no gates, a model leans on the twin too. */
    for (size_t c = 0; c < COLUMNS; c++)
        ck_assert_msg(misses[c] < (_i ? 0.2 : 0.4), "%s is out by %g", names[c], misses[c]);
    end(&s);
}
END_TEST

/* A part that is clearly positive raises the highest class, and lowers the lowest. Of those two,
 * the one that the row is far from has no probability to gain or lose. */
START_TEST(a_classifier_s_shares_point_the_right_way) {
    const int kind = TWO_CLASSES + _i / 2;
    study s = begin(kind, _i % 2);
    double shares[COLUMNS];
    size_t clear = 0, right = 0;
    for (size_t row = 0; row < ROWS; row++) {
        double y = 0;
        for (size_t c = 0; c < CAUSES; c++)
            y += truth[row][c];
        const int highest = kind == TWO_CLASSES ? MINIML_AUTO : 2;
        explain(&s, row, y > 0 ? highest : 0, shares);
        for (size_t c = 0; c < CAUSES; c++) {
            const double part = fabs(truth[row][c]) > 1 ? truth[row][c] : 0;
            clear += part != 0;
            right += shares[c] * part * y > 0;
        }
    }
    ck_assert_double_gt((double)right, 0.95 * (double)clear);
    end(&s);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_of("explain causes", (const TTest *const[]){NULL});
    suite_add_loop(suite, the_causes_come_first, (size_t)2 * TARGET_KINDS);
    suite_add_loop(suite, a_regressor_s_shares_are_the_true_parts, 2);
    suite_add_loop(suite, a_classifier_s_shares_point_the_right_way, 4);
    return suite;
}
