/* The two classic presets, which follow fixed recipes, and the default that is to beat them. */
#include "support/numbers.h"
#include "support/problem.h"

#define REFERENCE "tests/models/classic_bp/"
#define TUMOURS "examples/data/breast_cancer/"

typedef struct tumours {
    miniml_dataset *train, *test;
} tumours;

static tumours read_tumours(void) {
    const miniml_options options = parsed_options("classifier classes=malignant,benign");
    tumours data = {NULL, NULL};
    ASSERT_OK(miniml_dataset_read(&data.train, TUMOURS "train.csv", &options, &error));
    ASSERT_OK(miniml_dataset_read_like(&data.test, TUMOURS "test.csv", data.train, NULL, &error));
    return (tumours){hold_dataset(data.train), hold_dataset(data.test)};
}

static const float *read_numbers(const char *path, size_t count) {
    float *numbers = held_memory(count, sizeof *numbers);
    char *text = file_contents(path, NULL);
    text = *text == 's' ? strchr(text, '\n') + 1 : text;
    for (size_t i = 0; i < count; i++, text++) {
        ASSERT_THAT(*text);
        numbers[i] = strtof(text, &text);
    }
    return numbers;
}

START_TEST(the_classic_classifier_reproduces_its_float64_run) {
    const size_t column = (size_t)_i;
    const tumours data = read_tumours();
    const miniml_contents *train = miniml_dataset_contents(data.train);
    miniml_model *model =
        new_model(column ? "classic-classifier activation=tanh scale=standard warm_start=yes"
                         : "classic-classifier warm_start=yes");
    ASSERT_OK(miniml_classifier_prepare(miniml_model_classifier(model), train->inputs,
                                        train->labels, &error));
    ASSERT_OK(miniml_model_set_layer(
        model, 0, read_numbers(REFERENCE "initial_hidden_weights.csv", 3000), NULL, &error));
    ASSERT_OK(miniml_model_set_layer(
        model, 1, read_numbers(REFERENCE "initial_output_weights.csv", 100), NULL, &error));
    ASSERT_OK(miniml_model_fit(model, data.train, NULL, &error));

    const miniml_summary *summary = miniml_model_summary(model);
    const float *losses = read_numbers(REFERENCE "loss.csv", 2 * 100);
    const float *wanted = read_numbers(REFERENCE "test_outputs.csv", 2 * 114);
    const float *outputs =
        results_of(model, MINIML_OUTPUT_RAW, miniml_dataset_contents(data.test)->inputs);
    ck_assert(summary->history_count == 100 && summary->validation_rows == 0);
    for (size_t i = 0; i < 100; i++)
        ASSERT_NEAR(summary->history[i].loss, losses[2 * i + column], 1e-4);
    for (size_t r = 0; r < 114; r++)
        ASSERT_NEAR(outputs[r], wanted[2 * r + column], 1e-4);
    ASSERT_NEAR(scores_of(model, data.test).accuracy * 114, column ? 110 : 108, 1e-9);
}
END_TEST

START_TEST(the_default_classifier_gets_110_tumours_as_the_median_of_ten_seeds) {
    const tumours data = read_tumours();
    size_t good_seeds = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        miniml_options options = parsed_options("classifier");
        options.seed = seed;
        miniml_model *model = model_with(&options);
        ASSERT_OK(miniml_model_fit(model, data.train, NULL, &error));
        good_seeds += scores_of(model, data.test).accuracy * 114 > 109.5;
    }
    ck_assert_uint_ge(good_seeds, 6);
}
END_TEST

static void check_first_weights(const char *settings, double deviation) {
    const problem p = new_problem(10, 100, 2, 0, 1);
    miniml_model *model = new_model(settings);
    ASSERT_OK(prepare_model(model, &p, &error));
    const float *parameters = layer_of(model, 0, NULL);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < 100 * 100; i++) {
        sum += (double)parameters[i];
        squares += pow((double)parameters[i], 2);
    }
    ASSERT_NEAR(sum / 1e4, 0, 0.04 * deviation);
    ASSERT_NEAR(sqrt(squares / 1e4), deviation, 0.03 * deviation);
    for (size_t i = 0; i < 100; i++)
        ASSERT_NEAR(parameters[100 * 100 + i], 0, 0);
    ASSERT_SAME_BITS(results_of(model, MINIML_OUTPUT_SCALED, p.x), p.cells, 10 * 100);
}

START_TEST(the_classics_start_from_small_weights_on_unscaled_inputs) {
    check_first_weights("classic-classifier", 0.1);
    check_first_weights("classic-autoencoder layers=100", 0.0001);
}
END_TEST

/* ---- The classic autoencoder ---- */

static int cancel_after_pretraining(void *context, const miniml_progress *progress) {
    (void)context;
    return progress->stage + 2 == progress->stage_count && progress->epoch == progress->epoch_count;
}

START_TEST(the_classic_autoencoder_unrolls_layer_by_layer) {
    static const size_t widths[] = {40, 70, 20, 3};
    const problem p = new_problem(250, widths[0], 2, 0.5F, 1);
    miniml_options options = parsed_options("classic-autoencoder layers=70,20,3");
    options.progress = cancel_after_pretraining;
    miniml_model *model = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "cancelled");
    const miniml_summary *summary = miniml_model_summary(model);
    ck_assert(summary->layer_count == 6 && summary->encoder_layers == 3);

    for (size_t i = 0; i < 3; i++) {
        const size_t inputs = widths[i];
        const size_t outputs = widths[i + 1];
        const float *encoder = layer_of(model, i, NULL);
        const float *decoder = layer_of(model, 5 - i, NULL);
        const float *biases = i ? layer_of(model, i - 1, NULL) + widths[i - 1] * inputs
                                : held_memory(inputs, sizeof(float));
        for (size_t at = 0; at < inputs * outputs; at++)
            ASSERT_NEAR(decoder[at % inputs * outputs + at / inputs], encoder[at], 0);
        ASSERT_SAME_BITS(decoder + inputs * outputs, biases, inputs);
        ck_assert(encoder[inputs * outputs] != 0);
        ck_assert_int_eq(summary->layers[i].activation,
                         i == 2 ? MINIML_ACTIVATION_LINEAR : MINIML_ACTIVATION_SIGMOID);
        ck_assert_int_eq(summary->layers[5 - i].activation,
                         i == 0 ? MINIML_ACTIVATION_LINEAR : MINIML_ACTIVATION_SIGMOID);
    }
}
END_TEST

/* A stage's weights start near 0, so its first error is the mean square of what it is given. */
START_TEST(each_classic_stage_learns_the_clean_linear_code_before_it) {
    const problem p = new_problem(250, 40, 2, 0.5F, 1);
    miniml_options options = parsed_options("classic-autoencoder layers=20,3");
    options.progress = cancel_after_pretraining;
    miniml_model *model = model_with(&options);
    ASSERT_FAILS(miniml_model_fit(model, p.data, NULL, &error), MINIML_CANCELLED, "cancelled");
    const float *encoder = layer_of(model, 0, NULL);
    double squares[2] = {0, 0};
    for (size_t at = 0; at < p.rows * 40; at++)
        squares[0] += pow((double)p.cells[at], 2) / (double)p.rows;
    for (size_t at = 0; at < p.rows * 20; at++) {
        double code = (double)encoder[20 * 40 + at % 20];
        for (size_t c = 0; c < 40; c++)
            code += (double)encoder[at % 20 * 40 + c] * (double)p.cells[at / 20 * 40 + c];
        squares[1] += code * code / (double)p.rows;
    }
    for (size_t i = 0; i < 2; i++)
        ASSERT_NEAR(miniml_model_summary(model)->stages[i].error_before, squares[i],
                    1e-4 * squares[i]);
}
END_TEST

START_TEST(the_classic_autoencoder_reports_every_stage_and_unties_its_halves) {
    const problem p = new_problem(250, 40, 2, 0.5F, 1);
    const miniml_model *model = fitted_model("classic-autoencoder layers=20,3", p.data);
    const miniml_summary *summary = miniml_model_summary(model);
    const size_t shapes[][2] = {{40, 20}, {20, 3}, {40, 3}};
    ck_assert(summary->stage_count == 3 && summary->history_count == 90);
    ck_assert(summary->validation_rows == 0 && summary->batch == 100 && summary->best_epoch == 30);
    for (size_t i = 0; i < 90; i++)
        ASSERT_THAT(summary->history[i].stage == i / 30);
    for (size_t i = 0; i < 3; i++) {
        const miniml_stage *stage = &summary->stages[i];
        ck_assert(stage->inputs == shapes[i][0] && stage->code == shapes[i][1]);
        ck_assert_double_lt(stage->error_after, stage->error_before);
    }
    ASSERT_NEAR(summary->stages[2].error_after, scores_of(model, p.data).reconstruction_error,
                1e-6);
    ck_assert(layer_of(model, 0, NULL)[0] != layer_of(model, 3, NULL)[0]);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("classic", the_default_classifier_gets_110_tumours_as_the_median_of_ten_seeds,
              the_classics_start_from_small_weights_on_unscaled_inputs,
              the_classic_autoencoder_unrolls_layer_by_layer,
              each_classic_stage_learns_the_clean_linear_code_before_it,
              the_classic_autoencoder_reports_every_stage_and_unties_its_halves);
    suite_add_loop(suite, the_classic_classifier_reproduces_its_float64_run, 2);
    return suite;
}
