/* See tests/crosscheck/migrating. It works in the current folder. */
#include "advice.h"

#include <floatfann.h>
#include <math.h>
#include <string.h>

enum { ROWS = 400, MOST_WIDTH = 40, NETWORKS = 300 };

static miniml_error error;
static char scratch[1 << 20];
static double worst;

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("FAILED line %d: %s: %s\n", __LINE__, #condition, error.message);               \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

static unsigned short seed[3] = {1, 2, 3};

/* In place of FANN's own, which seeds rand afresh for each network. */
void fann_seed_rand(void) {}

static float between(double low, double high) {
    return (float)(low + (high - low) * erand48(seed));
}

static unsigned below(unsigned limit) {
    return (unsigned)nrand48(seed) % limit;
}

/* Columns of different sizes and centres. */
static struct fann_train_data *random_rows(unsigned inputs, unsigned outputs, float spread) {
    struct fann_train_data *data = fann_create_train(ROWS, inputs, outputs);
    for (unsigned r = 0; r < ROWS; r++) {
        for (unsigned i = 0; i < inputs; i++)
            data->input[r][i] = between(-1, 1) * (1 + spread * i) + 100 * spread * (i % 3);
        for (unsigned i = 0; i < outputs; i++)
            data->output[r][i] = between(-1, 1) * (1 + spread) + spread * i;
    }
    return data;
}

static struct fann *random_network(int sparse) {
    static const int functions[] = {FANN_LINEAR, FANN_SIGMOID, FANN_SIGMOID_SYMMETRIC};
    unsigned widths[5], count = 2 + below(4);
    for (unsigned i = 0; i < count; i++)
        widths[i] = 1 + below(below(2) ? 4 : MOST_WIDTH);
    struct fann *net = fann_create_sparse_array(sparse ? 0.5F : 1, count, widths);
    fann_randomize_weights(net, -0.5F, 0.5F);
    for (unsigned i = 1; i < count; i++) {
        fann_set_activation_function_layer(net, functions[below(3)], i);
        for (unsigned j = 0; j < widths[i]; j++)
            fann_set_activation_steepness(net, between(0.1, 1), i, j);
    }
    return net;
}

/* Both libraries load the file, and miniml's model then goes through a file of its own. */
static void compare(const struct fann_train_data *data, int scaled) {
    struct fann *net = fann_create_from_file("saved.net");
    miniml_model *imported = NULL, *model = NULL;
    EXPECT(!load_fann(&imported, "saved.net", &error));
    EXPECT(!miniml_model_save(imported, "model", &error));
    EXPECT(!miniml_model_load(&model, "model", NULL, &error));
    for (unsigned r = 0; r < ROWS; r++) {
        float input[MOST_WIDTH], ours[MOST_WIDTH];
        EXPECT(!run_fann(model, data->input[r], ours, scratch));
        memcpy(input, data->input[r], data->num_input * sizeof *input);
        if (scaled)
            fann_scale_input(net, input);
        float *theirs = fann_run(net, input);
        if (scaled)
            fann_descale_output(net, theirs);
        for (unsigned i = 0; i < data->num_output; i++)
            worst = fmax(worst, fabs(ours[i] - theirs[i]) / fmax(1, fabs(theirs[i])));
        EXPECT(worst < 1e-5);
    }
    miniml_model_free(model);
    miniml_model_free(imported);
    fann_destroy(net);
}

static void check_random_network(int sparse, int scaled) {
    struct fann *net = random_network(sparse);
    struct fann_train_data *data =
        random_rows(fann_get_num_input(net), fann_get_num_output(net), scaled);
    if (scaled)
        fann_set_scaling_params(net, data, between(-1, 0), 1, between(-1, 0), 1);
    fann_save(net, "saved.net");
    compare(data, scaled);
    fann_destroy_train(data);
    fann_destroy(net);
}

static void expect_refusal(const char *cause) {
    miniml_model *model = NULL;
    EXPECT(load_fann(&model, "saved.net", &error) && strstr(error.message, cause));
}

static void check_refusals(void) {
    struct fann *net = fann_create_shortcut(3, 2, 2, 1);
    fann_save(net, "saved.net");
    expect_refusal("shortcut");
    fann_destroy(net);

    net = fann_create_standard(3, 2, 2, 1);
    fann_save_to_fixed(net, "saved.net");
    expect_refusal("fixed-point");
    for (int function = FANN_THRESHOLD; function <= FANN_COS; function++) {
        fann_set_activation_function_hidden(net, function);
        fann_save(net, "saved.net");
        if (function != FANN_SIGMOID && function != FANN_SIGMOID_SYMMETRIC)
            expect_refusal(FANN_ACTIVATIONFUNC_NAMES[function]);
    }
    fann_destroy(net);
}

/* A network trained with FANN's defaults is refused, and imported after the page's advice. */
static void check_trained_classifier(void) {
    struct fann_train_data *data = random_rows(2, 1, 0);
    for (unsigned r = 0; r < ROWS; r++)
        data->output[r][0] = data->input[r][0] * data->input[r][1] > 0;
    struct fann *net = fann_create_standard(3, 2, 8, 1);
    fann_train_on_data(net, data, 300, 0, 0);
    fann_save(net, "saved.net");
    expect_refusal("FANN_SIGMOID_STEPWISE");
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_save(net, "saved.net");

    miniml_model *model = NULL;
    EXPECT(!miniml_model_import(&model, "saved.net", NULL, 0, NULL, &error));
    for (unsigned r = 0; r < ROWS; r++) {
        float raw = 0, chance = 0;
        EXPECT(
            !miniml_model_run_row(model, MINIML_OUTPUT_RAW, data->input[r], &raw, scratch, &error));
        EXPECT(!chance_of_one(model, data->input[r], &chance, scratch) && chance == raw);
        EXPECT(fabs(raw - *fann_run(net, data->input[r])) < 1e-4); /* its weights are huge */
    }
    miniml_model_free(model);
    fann_destroy(net);
    fann_destroy_train(data);
}

static void check_lightgbm_advice(void) {
    static double cells[ROWS][2];
    int labels[ROWS];
    for (int r = 0; r < ROWS; r++) {
        cells[r][0] = between(0, 1000);
        cells[r][1] = between(0, 1);
        labels[r] = cells[r][0] / 1000 > cells[r][1];
    }
    miniml_model *model = NULL;
    float high = 0, low = 1;
    EXPECT(!fit_arrays(&model, *cells, ROWS, 2, labels, NULL, &error));
    EXPECT(miniml_model_scratch_size(model) <= sizeof scratch);
    EXPECT(!chance_of_one(model, (const float[]){800, 0.2F}, &high, scratch) && high > 0.9);
    EXPECT(!chance_of_one(model, (const float[]){200, 0.8F}, &low, scratch) && low < 0.1);
    miniml_model_free(model);
}

int main(void) {
    for (int i = 0; i < NETWORKS; i++)
        check_random_network(i % 2, i / 2 % 2);
    check_refusals();
    check_trained_classifier();
    check_lightgbm_advice();
    printf("%d networks agree with FANN to %.2g\n", NETWORKS, worst);
    return EXIT_SUCCESS;
}
