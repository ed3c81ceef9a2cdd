/* CSV, .npy, JSON and SVG. */
#include "support/sample_models.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "text/json.h"

#include <math.h>
#include <stdlib.h>

static const char odd_table[] = "name,a,=b,kind\n"
                                "=1+1,1,2,-1\n"
                                "\"x,\"\"y\"\"\",2,1,-cmd\n"
                                "-5,3,5,</text>&\x01\n"
                                "@sum,4,0,-1\n";

static miniml_dataset *data;

static miniml_model *odd_model(miniml_preset preset) {
    miniml_options options;
    miniml_options_init(&options, preset);
    options.id = "name";
    options.target = preset == MINIML_PRESET_REGRESSOR ? "a,=b" : "kind";
    options.categorical = "kind";
    return model_of_table(&data, odd_table, &options);
}

static void release(miniml_model *model) {
    miniml_model_free(model);
    miniml_dataset_free(data);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

#define ASSERT_HAS(text, part) ck_assert_msg(strstr(text, part), "no %s in %.1500s", part, text)

static char *results(const miniml_model *model, miniml_output output, const char *name) {
    ASSERT_OK(miniml_model_write_results(model, output, data, scratch_path(name), &error));
    return file_contents(scratch_path(name), NULL);
}

/* ---- CSV and .npy ---- */

START_TEST(a_matrix_is_written_exactly) {
    const float values[] = {-1, 0.1F, 1e-30F, NAN};
    const size_t starts[] = {0, 2, 3};
    const uint32_t indexes[] = {0, 2, 1};
    miniml_matrix *matrix;
    ASSERT_OK(miniml_matrix_view_sparse(&matrix, starts, indexes, values, 2, 3, NULL, &error));
    ASSERT_OK(miniml_matrix_write(matrix, scratch_path("m.csv"), &error));
    ck_assert_str_eq(file_contents(scratch_path("m.csv"), NULL), "-1,0,0.1\n0,1e-30,0\n");

    size_t size;
    ASSERT_OK(miniml_matrix_write(matrix, scratch_path("m.npy"), &error));
    const char *npy = file_contents(scratch_path("m.npy"), &size);
    ck_assert_uint_eq(size, 128 + 6 * 4);
    ASSERT_HAS(npy + 10, "'shape': (2, 3)");
    ck_assert_mem_eq(npy + 127, "\n\0\0\x80\xBF\0\0\0\0", 9);
    miniml_matrix_free(matrix);

    ASSERT_OK(miniml_matrix_view(&matrix, values + 3, 1, 1, 1, NULL, &error));
    ASSERT_FAILS(miniml_matrix_write(matrix, scratch_path("m.csv"), &error), MINIML_ERROR_DATA, "");
    miniml_matrix_free(matrix);
}
END_TEST

START_TEST(labels_and_ids_stay_text) {
    miniml_model *model = odd_model(MINIML_PRESET_CLASSIFIER);
    for (size_t label = 0; label < 3; label++) {
        static const char *const cells[] = {"-1", "'-cmd", "</text>&\x01"};
        float biases[3] = {0};
        biases[label] = 9;
        ASSERT_OK(miniml_model_set_layer(model, 1, (const float[6]){0}, biases, &error));
        char wanted[200];
        snprintf(wanted, sizeof wanted,
                 "name,kind\n'=1+1,%s\n\"x,\"\"y\"\"\",%s\n-5,%s\n'@sum,%s\n", cells[label],
                 cells[label], cells[label], cells[label]);
        ck_assert_str_eq(results(model, MINIML_OUTPUT_CLASS, "out.csv"), wanted);
    }
    const char *npy = results(model, MINIML_OUTPUT_CLASS, "out.npy");
    ASSERT_HAS(npy + 10, "'<i4', 'fortran_order': False, 'shape': (4,)");
    ck_assert_mem_eq(npy + 128, "\2\0\0\0\2\0\0\0", 8);
    ASSERT_HAS(results(model, MINIML_OUTPUT_ANSWER, "out"),
               "name,probability_-1,probability_-cmd,");
    ASSERT_FAILS(
        miniml_model_write_results(model, MINIML_OUTPUT_ERROR, data, scratch_path("no"), &error),
        MINIML_ERROR_ARGUMENT, "");
    release(model);
}
END_TEST

START_TEST(columns_are_named) {
    miniml_model *model = odd_model(MINIML_PRESET_AUTOENCODER);
    const char *codes = results(model, MINIML_OUTPUT_ANSWER, "out");
    ASSERT_HAS(codes, "name,code_1,code_2,kind\n'=1+1,");
    ASSERT_HAS(codes, ",'-cmd\n-5,");
    ASSERT_HAS(results(model, MINIML_OUTPUT_RECONSTRUCTION, "out"), "name,a,'=b\n");
    ASSERT_HAS(results(model, MINIML_OUTPUT_ERROR, "out"), "name,error\n");
    ASSERT_HAS(results(model, MINIML_OUTPUT_RAW, "out"), "name,output_1,output_2\n");
    miniml_model *other = golden_model("pca", NULL);
    ck_assert(miniml_model_print_results(other, MINIML_OUTPUT_ANSWER, data, stdout, NULL));
    miniml_model_free(other);
    release(model);

    model = odd_model(MINIML_PRESET_REGRESSOR);
    ASSERT_HAS(results(model, MINIML_OUTPUT_ANSWER, "out"), "name,a,'=b\n");
    release(model);
}
END_TEST

START_TEST(many_rows_are_the_same_as_one_run) {
    enum { ROWS = 900000 }; /* more than one block */
    miniml_model *model = sample_model(37);
    miniml_matrix *x = sample_rows(ROWS), *whole;
    ASSERT_OK(miniml_dataset_view(&data, x, NULL, NULL, NULL, &error));
    ASSERT_OK(miniml_model_run(&whole, model, MINIML_OUTPUT_SCALED, x, &error));
    char *npy = results(model, MINIML_OUTPUT_SCALED, "out.npy");
    miniml_order_words(npy + 128, ROWS * SAMPLE_INPUTS);
    ck_assert(memcmp(npy + 128, (const char *)miniml_matrix_row(whole, 0),
                     ROWS * SAMPLE_INPUTS * sizeof(float)) == 0);
    release(model);
    miniml_matrix_free(whole);
    miniml_matrix_free(x);
}
END_TEST

/* ---- JSON ---- */

START_TEST(json_has_the_summary_names_and_options) {
    miniml_model *model = odd_model(MINIML_PRESET_CLASSIFIER);
    FILE *stream = fopen(scratch_path("out"), "w");
    ASSERT_OK(miniml_model_print_json(model, stream, &error));
    size_t size;
    const char *text = file_contents(scratch_path("out"), &size);
    miniml_json *root;
    ASSERT_OK(miniml_json_parse(&root, text, size, &(miniml_allocator){0}, &error));
    ck_assert_uint_eq(miniml_json_member(root, "history")->count, 2);
    ASSERT_HAS(text, "{\"kind\":\"classifier\",");
    ASSERT_HAS(text, "\"input_names\":[\"a\",\"=b\"],\"label_names\":[\"-1\",\"-cmd\","
                     "\"</text>&\\u0001\"],\"target_names\":[\"kind\"]");
    ASSERT_HAS(text, "\"epochs\":\"2\"");
    miniml_release(root);

    ASSERT_OK(miniml_model_print_results(model, MINIML_OUTPUT_CLASS, data, stream, &error));
    ck_assert_str_eq(file_contents(scratch_path("out"), NULL) + size,
                     results(model, MINIML_OUTPUT_CLASS, "again"));
    fclose(stream);
    release(model);
}
END_TEST

/* ---- SVG ---- */

static const char *checked_chart(size_t most_bytes) {
    size_t size;
    const char *svg = file_contents(scratch_path("out.svg"), &size);
    ck_assert_uint_lt(size, most_bytes);
    ck_assert_uint_eq(occurrences(svg, "<text "), occurrences(svg, "</text>"));
    ck_assert(!strstr(svg, "nan") && !strstr(svg, "inf") && !strchr(svg, 1));
    ck_assert_str_eq(svg + size - 7, "</svg>\n");
    return svg;
}

/* Of a made-up history in two stages, where each loss is `ratio` times the one before. */
static const char *loss_chart(size_t epochs, double first, double ratio) {
    miniml_model *model = sample_model(40);
    ASSERT_FAILS(miniml_model_plot_loss(model, scratch_path("out.svg"), &error),
                 MINIML_ERROR_UNFITTED, "no loss history");
    miniml_epoch *history = miniml_allocate(&model->runtime.allocator, epochs, sizeof *history);
    for (size_t i = 0; i < epochs; i++) {
        const double loss = first * pow(ratio, (double)i);
        history[i] = (miniml_epoch){i >= epochs / 2, loss, i % 7 == 3 ? (double)NAN : loss};
    }
    model->summary.history = history;
    model->summary.history_count = epochs;
    model->summary.best_epoch = 1;
    ASSERT_OK(miniml_model_plot_loss(model, scratch_path("out.svg"), &error));
    miniml_model_free(model);
    return checked_chart(50000);
}

START_TEST(the_loss_chart_suits_any_history) {
    const char *svg = loss_chart(10, 1, 0.9);
    ck_assert_uint_eq(occurrences(svg, "<polyline"), 4);
    const char *parts[] = {">epoch<", ">loss<",   ">training loss<", ">validation loss<",
                           ">0.5<",   ">5 to 3<", ">all layers<",    ">best epoch<"};
    for (size_t i = 0; i < MINIML_COUNT(parts); i++)
        ASSERT_HAS(svg, parts[i]);
    ASSERT_HAS(loss_chart(10, 1, 0.5), ">0.02<");
    ASSERT_HAS(loss_chart(300000, 1, 0.9999), "(log scale)");
    ASSERT_HAS(loss_chart(1, 0.25, 1), "r=\"3\"");
    ASSERT_HAS(loss_chart(5, 0, 1), ">0<");
    ASSERT_HAS(loss_chart(20, 1e-200, 1e40), "<polyline");
    ck_assert_ptr_null(strstr(loss_chart(3, (double)NAN, 1), "validation"));
}
END_TEST

START_TEST(the_code_chart_names_its_labels) {
    miniml_model *model = odd_model(MINIML_PRESET_AUTOENCODER);
    ASSERT_OK(miniml_model_plot_codes(model, data, scratch_path("out.svg"), &error));
    const char *svg = checked_chart(10000);
    ck_assert_uint_eq(occurrences(svg, "r=\"3\""), 4);
    ck_assert_uint_eq(occurrences(svg, "r=\"5\""), 3);
    ASSERT_HAS(svg, ">&lt;/text&gt;&amp;&#65533;</text>");
    miniml_model_free(model);

    model = sample_model(0);
    ASSERT_FAILS(miniml_model_plot_codes(model, data, scratch_path("out.svg"), &error),
                 MINIML_ERROR_ARGUMENT, "no codes");
    release(model);
}
END_TEST

START_TEST(many_codes_and_labels_make_a_bounded_chart) {
    enum { ROWS = 200000 };
    static int labels[ROWS];
    for (int i = 0; i < ROWS; i++)
        labels[i] = i % 30;
    miniml_model *model = sample_model(_i ? 44 : 48); /* a code of one number, and of two */
    miniml_matrix *x = sample_rows(ROWS);
    ASSERT_OK(miniml_dataset_view(&data, x, labels, NULL, NULL, &error));
    ASSERT_OK(miniml_model_plot_codes(model, data, scratch_path("out.svg"), &error));
    const char *svg = checked_chart(1200000);
    ASSERT_HAS(svg, _i ? ">row<" : ">code 2<");
    ASSERT_HAS(svg, "(other or none)");
    release(model);
    miniml_matrix_free(x);
}
END_TEST

START_TEST(the_bar_chart_names_its_columns) {
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_REGRESSOR);
    miniml_model *model = model_of_table(
        &data, "</text>&\x01,a name that is far too long for the margin,y\n1,5,1\n2,3,4\n4,4,2\n",
        &options);
    miniml_explainer *explainer;
    ASSERT_OK(miniml_explainer_create(&explainer, model, &error));
    ASSERT_OK(miniml_explain_dataset(explainer, data, NULL, NULL, &error));
    ASSERT_OK(miniml_explainer_plot(explainer, scratch_path("out.svg"), &error));
    const char *svg = checked_chart(10000);
    ck_assert_uint_eq(occurrences(svg, "<rect "), 2 + 2);
    ASSERT_HAS(svg, ">&lt;/text&gt;&amp;&#65533;</text>");
    ASSERT_HAS(svg, ">a name that is far too l&#8230;</text>");
    ASSERT_HAS(svg, "long for the margin</title>");

    ASSERT_OK(miniml_explain_row(explainer, data->contents.inputs, 0, 0, NULL, &error));
    ASSERT_OK(miniml_explainer_plot(explainer, scratch_path("out.svg"), &error));
    ASSERT_HAS(checked_chart(10000), ">From a typical ");
    miniml_explainer_free(explainer);
    release(model);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("reports", a_matrix_is_written_exactly, labels_and_ids_stay_text,
                         columns_are_named, many_rows_are_the_same_as_one_run,
                         json_has_the_summary_names_and_options, the_loss_chart_suits_any_history,
                         the_code_chart_names_its_labels, the_bar_chart_names_its_columns);
    suite_add_loop(suite, many_codes_and_labels_make_a_bounded_chart, 2);
    return suite;
}
