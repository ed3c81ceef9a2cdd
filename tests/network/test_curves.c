/* Curves and gates: their values against a direct sum, and their gradients against differences. */
#include "support/numbers.h"
#include "support/problem.h"

#include "models/model.h"
#include "network/step.h"

#define ROWS 45

/* Columns of many values, of four, and of two, which get no curves. */
static problem mixed_table(size_t columns) {
    const problem p = new_problem(ROWS, columns, 2, 0.1F, columns);
    for (size_t at = 0; at < ROWS * columns; at++)
        if (at % columns % 3)
            p.cells[at] = floorf(p.cells[at] * (at % columns % 3 == 1 ? 3.99F : 1.99F));
    return p;
}

static const size_t widths[] = {1, 3, 16, 25, 53};

static miniml_model *curved_model(const problem *p, const miniml_kernels *kernels) {
    miniml_model *model = fitted_model(
        "regressor layers=7 activation=tanh curves=yes epochs=2 validation=0", p->data);
    model->network.kernels = kernels;
    ASSERT_THAT(model->network.curves.count > 0);
    /* Open gates and strong weights, so that the gradients stand clear of rounding. */
    uint64_t state = 1;
    for (size_t at = 0; at < model->network.size; at++)
        if (model->network.parameters[at] != 0)
            model->network.parameters[at] = random_between(&state, -0.5F, 0.5F);
    return model;
}

/* Runs the rows through, and returns their summed loss. */
static double run(miniml_pass *pass, const problem *p, float *gradient) {
    const miniml_examples examples = {.x = {p->x, NULL, ROWS, NULL}, .y = p->y};
    miniml_step step = {.row_weight = 1, .rates = &(miniml_rates){.layers = {1, 1}}};
    step.optimizer.sums = gradient;
    return gradient ? miniml_pass_run(pass, &examples, 0, ROWS, &step)
                    : ROWS * miniml_pass_measure(pass, &examples);
}

static void open_pass(miniml_pass *pass, miniml_objective *objective, const miniml_model *model) {
    *objective = (miniml_objective){
        .network = &model->network, .input = &model->input, .head = &model->head};
    ASSERT_THAT(miniml_pass_init(pass, objective, ROWS, 0, &model->runtime.allocator, NULL));
}

static double curve_at(const miniml_network *network, size_t curve, size_t index, double x) {
    const miniml_ramps ramps = miniml_curves_ramps(&network->curves);
    const float *rises = network->parameters + network->rises_at;
    double height = 0;
    for (size_t k = 0, at = index; k < MINIML_RAMPS; k++, at += ramps.stride) {
        const double from = (double)ramps.knots[at], to = (double)ramps.knots[at + ramps.stride];
        if (to > from)
            height += (double)rises[curve * MINIML_RAMPS * ramps.stride + at] *
                      (fmin(fmax((x - from) / (to - from), 0), 1) - (double)ramps.means[at]);
    }
    return height;
}

static void check_features(const miniml_model *model, const miniml_cells *features,
                           const problem *p) {
    const miniml_network *network = &model->network;
    const miniml_curves *curves = &network->curves;
    const float *scaled = results_of(model, MINIML_OUTPUT_SCALED, p->x);
    for (size_t r = 0; r < ROWS; r++) {
        for (size_t f = 0; f < features->width; f++) {
            const bool curved = f >= p->columns;
            const size_t index = (f - p->columns) % curves->count;
            const double z = (double)scaled[r * p->columns + (curved ? curves->columns[index] : f)];
            const double x = z / sqrt(1 + z * z / 36);
            const double wanted =
                curved ? curve_at(network, (f - p->columns) / curves->count, index, x) : x;
            ASSERT_NEAR(*cell_at(features, r, f),
                        wanted * (double)network->parameters[network->gates_at + f], 2e-4);
        }
    }
}

START_TEST(features_are_gated_sums_of_ramps) {
    const problem p = mixed_table(widths[_i]);
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        const miniml_model *model = curved_model(&p, kernels);
        miniml_objective objective;
        miniml_pass pass;
        open_pass(&pass, &objective, model);
        run(&pass, &p, NULL);
        check_features(model, &pass.activations[0].cells, &p);
        miniml_release(pass.memory);
    }
}
END_TEST

START_TEST(rises_and_gates_have_the_gradients_of_finite_differences) {
    const problem p = mixed_table(widths[_i]);
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        const miniml_model *model = curved_model(&p, kernels);
        const miniml_network *network = &model->network;
        float *gradient =
            miniml_allocate_zeros(&model->runtime.allocator, network->size, sizeof *gradient);
        miniml_objective objective;
        miniml_pass pass;
        open_pass(&pass, &objective, model);
        const double loss = run(&pass, &p, gradient);
        size_t telling = 0;
        for (size_t at = network->rises_at; at < network->size; at++) {
            const float kept = network->parameters[at], step = 0.02F;
            if (kept == 0) { /* padding, or a ramp that a column of few values does not use */
                ASSERT_THAT(gradient[at] == 0);
                continue;
            }
            network->parameters[at] = kept + step;
            const double above = run(&pass, &p, NULL);
            network->parameters[at] = kept - step;
            const double slope = (above - run(&pass, &p, NULL)) / (2 * (double)step);
            network->parameters[at] = kept;
            describe_case("Parameter %zu on %s.", at - network->rises_at, kernels->name);
            ASSERT_NEAR(gradient[at], slope, 0.01 * fabs(slope) + 2e-5 * (loss + 10));
            telling += fabs(slope) > 2e-4 * (loss + 10);
        }
        ASSERT_THAT(telling > network->curves.count);
        miniml_release(pass.memory);
        miniml_release(gradient);
    }
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("curves", NULL);
    suite_add_loop(suite, features_are_gated_sums_of_ramps, MINIML_COUNT(widths));
    suite_add_loop(suite, rises_and_gates_have_the_gradients_of_finite_differences,
                   MINIML_COUNT(widths));
    return suite;
}
