/* The training loop's arithmetic, against logistic regression in float64. */
#include "support/numbers.h"
#include "support/problem.h"

#define INPUTS 5
#define PLAIN                                                                                      \
    "classifier layers=none scale=none shuffle=no validation=0 gaussian_noise=0 masking_noise=0 "

/* The last parameter is the bias. */
typedef struct learner {
    double parameters[INPUTS + 1], first[INPUTS + 1], second[INPUTS + 1];
    double steps;
} learner;

static learner learner_at(const miniml_model *model) {
    const float *parameters = layer_of(model, 0, NULL);
    learner made = {{0}, {0}, {0}, 0};
    for (size_t i = 0; i <= INPUTS; i++)
        made.parameters[i] = (double)parameters[i];
    return made;
}

/* Returns the rows' summed loss, and gives their mean gradient. */
static double gradient_of(const learner *l, const problem *p, size_t first, size_t count,
                          double gradient[INPUTS + 1]) {
    double loss = 0;
    memset(gradient, 0, sizeof l->parameters);
    for (size_t r = first; r < first + count; r++) {
        const float *row = p->cells + r * INPUTS;
        double sum = l->parameters[INPUTS];
        for (size_t i = 0; i < INPUTS; i++)
            sum += l->parameters[i] * (double)row[i];
        const double chance = 1 / (1 + exp(-sum));
        loss -= log(p->labels[r] > 0 ? chance : 1 - chance);
        for (size_t i = 0; i <= INPUTS; i++)
            gradient[i] +=
                (chance - (p->labels[r] > 0)) * (i < INPUTS ? (double)row[i] : 1) / (double)count;
    }
    return loss;
}

static void take_step(learner *l, const miniml_options *o, const double *gradient, double rows) {
    l->steps++;
    for (size_t i = 0; i <= INPUTS; i++) {
        const double weight = i < INPUTS ? l->parameters[i] : 0; /* no penalty touches a bias */
        const double g = gradient[i] + o->l2 * weight / rows;
        double direction = 0;
        if (o->optimizer == MINIML_OPTIMIZER_ADAMW) {
            l->first[i] = o->momentum * l->first[i] + (1 - o->momentum) * g;
            l->second[i] = 0.999 * l->second[i] + 0.001 * g * g;
            direction = l->first[i] / (1 - pow(o->momentum, l->steps)) /
                        (sqrt(l->second[i] / (1 - pow(0.999, l->steps))) + 1e-8);
        } else {
            l->first[i] = o->momentum * l->first[i] + g;
            direction =
                o->optimizer == MINIML_OPTIMIZER_SGD ? l->first[i] : g + o->momentum * l->first[i];
        }
        l->parameters[i] -= o->rate * (direction + o->weight_decay * weight);
    }
}

static const char *const recipes[] = {
    PLAIN "optimizer=sgd momentum=0 l2=0 weight_decay=0 batch=full",
    PLAIN "optimizer=sgd momentum=0.8 l2=3 weight_decay=0 batch=16",
    PLAIN "optimizer=nesterov momentum=0.8 l2=0 weight_decay=0.3 batch=1",
    PLAIN "optimizer=adamw momentum=0.9 l2=0 weight_decay=0 batch=16",
    PLAIN "optimizer=adamw momentum=0.5 l2=3 weight_decay=0.3 batch=7",
};

START_TEST(each_optimizer_follows_its_textbook_rule) {
    const problem p = new_problem(50, INPUTS, 2, 0, 3);
    miniml_model *model = new_model(recipes[_i]);
    change_options(model, "rate=0.05 schedule=constant epochs=8");
    ASSERT_OK(prepare_model(model, &p, &error));
    learner l = learner_at(model);
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));

    miniml_options options;
    miniml_model_get_options(model, &options);
    const size_t batch = miniml_min(options.batch, p.rows);
    for (size_t epoch = 0; epoch < options.epochs; epoch++) {
        double loss = 0;
        for (size_t i = 0; i < INPUTS; i++)
            loss += options.l2 * l.parameters[i] * l.parameters[i] / 2;
        for (size_t first = 0; first < p.rows; first += batch) {
            double gradient[INPUTS + 1];
            loss += gradient_of(&l, &p, first, miniml_min(batch, p.rows - first), gradient);
            take_step(&l, &options, gradient, (double)p.rows);
        }
        ASSERT_NEAR(miniml_model_summary(model)->history[epoch].loss, loss / (double)p.rows, 1e-5);
    }
    for (size_t i = 0; i <= INPUTS; i++)
        ASSERT_NEAR(layer_of(model, 0, NULL)[i], l.parameters[i], 2e-5);
}
END_TEST

/* With plain gradient descent, a step's length gives its rate away. */
static double next_rate(miniml_model *model, const problem *p) {
    const learner before = learner_at(model);
    double gradient[INPUTS + 1];
    gradient_of(&before, p, 0, p->rows, gradient);
    ASSERT_OK(fit_partly(model, p, &error));
    const learner after = learner_at(model);
    double moved = 0;
    double square = 0;
    for (size_t i = 0; i <= INPUTS; i++) {
        moved += (before.parameters[i] - after.parameters[i]) * gradient[i];
        square += gradient[i] * gradient[i];
    }
    return moved / square;
}

START_TEST(a_decaying_rate_warms_up_to_its_peak_and_falls_in_a_line_to_zero) {
    enum { STEPS = 100 };
    const problem p = new_problem(50, INPUTS, 2, 0, 3);
    miniml_model *model = new_model(recipes[0]);
    change_options(model, "rate=0.05 schedule=decay epochs=100");
    ASSERT_OK(prepare_model(model, &p, &error));
    double rates[STEPS];
    size_t peak = 0;
    for (size_t step = 0; step < STEPS; step++) {
        rates[step] = next_rate(model, &p);
        peak = rates[step] > rates[peak] ? step : peak;
    }
    ck_assert(peak > 0 && peak < STEPS / 4);
    for (size_t step = 0; step < STEPS; step++)
        ASSERT_NEAR(rates[step],
                    step <= peak ? 0.05 * (double)(step + 1) / (double)(peak + 1)
                                 : 0.05 * (double)(STEPS - step) / (double)(STEPS - peak),
                    1e-4);
    const double past_the_plan = next_rate(model, &p);
    ck_assert(past_the_plan >= 0 && past_the_plan < rates[STEPS - 2]);
}
END_TEST

START_TEST(partial_fits_keep_a_constant_rate_by_default) {
    const problem p = new_problem(50, INPUTS, 2, 0, 3);
    miniml_model *model = new_model(recipes[0]);
    change_options(model, "rate=0.05 epochs=5");
    ASSERT_OK(prepare_model(model, &p, &error));
    for (size_t step = 0; step < 10; step++)
        ASSERT_NEAR(next_rate(model, &p), 0.05, 1e-4);
}
END_TEST

/* At a rate too small to move the weights, an epoch's loss depends only on the rows that it saw. */
START_TEST(a_shuffled_epoch_visits_each_row_once) {
    const problem p = new_problem(50, INPUTS, 2, 0, 3);
    const miniml_model *model =
        fitted_model(PLAIN "shuffle=yes rate=1e-20 l2=0 batch=8 epochs=3", p.data);
    const learner l = learner_at(model);
    double gradient[INPUTS + 1];
    for (size_t epoch = 0; epoch < 3; epoch++)
        ASSERT_NEAR(miniml_model_summary(model)->history[epoch].loss,
                    gradient_of(&l, &p, 0, p.rows, gradient) / 50, 1e-6);
    ck_assert(weight_distance(fitted_model(PLAIN "batch=8 epochs=1 shuffle=yes", p.data),
                              fitted_model(PLAIN "batch=8 epochs=1", p.data)) > 0);
}
END_TEST

/* An autoencoder that starts as the identity has the noise itself for its error. */
static const miniml_summary *noisy_identity(const problem *p, const char *noise) {
    const float identity[] = {1, 0, 0, 1};
    miniml_model *model = new_model("autoencoder layers=2 scale=none pretrain=none validation=0 "
                                    "l2=0 gaussian_noise=0 rate=1e-20 epochs=2 warm_start=yes");
    change_options(model, noise);
    ASSERT_OK(prepare_model(model, p, &error));
    for (size_t layer = 0; layer < 2; layer++)
        ASSERT_OK(miniml_model_set_layer(model, layer, identity, NULL, &error));
    ASSERT_OK(miniml_model_fit(model, p->data, NULL, &error));
    ASSERT_NEAR(miniml_model_summary(model)->score, 0, 1e-12); /* noise is for training only */
    return miniml_model_summary(model);
}

START_TEST(noise_spoils_the_input_afresh_each_epoch_and_leaves_the_target_clean) {
    const problem p = new_problem(10000, 2, 2, 0, 3);
    double square = 0;
    for (size_t at = 0; at < 2 * p.rows; at++)
        square += pow((double)p.cells[at], 2) / (double)p.rows;
    const miniml_summary *summary =
        noisy_identity(&p, _i ? "gaussian_noise=0.5" : "masking_noise=0.25");
    const double wanted = (_i ? 2 * 0.5 * 0.5 : 0.25 * square) / 2;
    ASSERT_NEAR(summary->history[0].loss, wanted, 0.06 * wanted);
    ASSERT_NEAR(summary->history[1].loss, wanted, 0.06 * wanted);
    ck_assert(fabs(summary->history[0].loss - summary->history[1].loss) > 1e-6);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("train", a_decaying_rate_warms_up_to_its_peak_and_falls_in_a_line_to_zero,
              partial_fits_keep_a_constant_rate_by_default, a_shuffled_epoch_visits_each_row_once);
    suite_add_loop(suite, each_optimizer_follows_its_textbook_rule, MINIML_COUNT(recipes));
    suite_add_loop(suite, noise_spoils_the_input_afresh_each_epoch_and_leaves_the_target_clean, 2);
    return suite;
}
