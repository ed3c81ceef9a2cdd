/* The design and plan that an automatic fit chooses for a table. docs/tables.md says why. */
#include "models/fit.h"

#include "base/memory.h"

#define WIDEST_TABLE 2048
#define NARROWEST_SIGNAL 48 /* pixels or channels, below which a table's design does as well */
#define SAMPLED_ROWS 256
#define FEWEST_TO_SPLIT 20 /* rows; of fewer, as in a truth table, none can be spared */
#define LEAST_FAN_IN 32
#define HELD_OUT_ROWS 4000 /* a member's most */

/* ---- What is a table ---- */

/* Sums over some scaled rows. */
typedef struct texture {
    double cells, nonzeros;
    double squares, neighbours; /* of each cell with itself, and with the next */
} texture;

static bool find_texture(texture *t, const miniml_model *model, const miniml_subset *rows) {
    const size_t width = model->input.width;
    size_t sampled[SAMPLED_ROWS];
    miniml_subset some = {rows->matrix, rows->rows, rows->count, NULL};
    some = miniml_subset_thin(&some, SAMPLED_ROWS, sampled);
    float *cells = miniml_allocate(&model->runtime.allocator, miniml_padded(width), sizeof *cells);
    *t = (texture){(double)some.count * (double)width, 0, 0, 0};
    for (size_t r = 0; cells && r < some.count; r++) {
        const miniml_row row = miniml_row_of(some.matrix, miniml_subset_row(&some, r));
        miniml_transform_apply(&model->input, model->runtime.kernels, &row, cells, NULL);
        for (size_t c = 0; c < width; c++) {
            t->nonzeros += cells[c] != 0;
            t->squares += (double)cells[c] * (double)cells[c];
            t->neighbours += c + 1 < width ? (double)cells[c] * (double)cells[c + 1] : 0;
        }
    }
    miniml_release(cells);
    return cells != NULL;
}

miniml_status miniml_is_table(const miniml_model *model, const miniml_subset *rows, bool *is_table,
                              miniml_error *error) {
    const miniml_transform *input = &model->input;
    const bool may_be_signal =
        input->kind == MINIML_SCALE_SHARED && input->width >= NARROWEST_SIGNAL;
    *is_table =
        input->kind != MINIML_SCALE_NONE && input->words == 0 && input->width <= WIDEST_TABLE;
    if (!*is_table || !may_be_signal)
        return MINIML_OK;
    texture t;
    if (!find_texture(&t, model, rows))
        return MINIML_NO_MEMORY(error);
    /* In pixels and spectra, neighbours go together. Counts are mostly zeros. */
    *is_table = t.neighbours < 0.3 * t.squares && t.nonzeros > 0.1 * t.cells;
    return MINIML_OK;
}

bool miniml_model_follows_table_plan(const miniml_model *model) {
    return model->network.curves.inputs > 0 ||
           (miniml_options_choose_layers(&model->options) && model->encoder_layers == 0 &&
            model->network.depth == MINIML_TABLE_LAYERS + 1);
}

/* ---- The plan ---- */

double miniml_table_validation(const miniml_model *model, size_t rows) {
    if (rows < FEWEST_TO_SPLIT && model->options.patience == 0)
        return 0;
    return fmin(0.1, HELD_OUT_ROWS / (double)rows);
}

/* A category column has many inputs, but only one of them is on. */
static double fan_in_of(const miniml_network *network, size_t index) {
    const miniml_curves *curves = &network->curves;
    if (index > 0 || curves->inputs == 0)
        return fmax((double)network->layers[index].inputs, LEAST_FAN_IN);
    return fmax(1.2 * (double)curves->count + 0.25 * (double)(curves->inputs - curves->count),
                LEAST_FAN_IN);
}

double miniml_table_deviation(const miniml_network *network, size_t index) {
    return sqrt(1 / fan_in_of(network, index));
}

void miniml_plan_table(miniml_plan *plan, const miniml_model *model, size_t rows, bool streams) {
    const miniml_network *network = &model->network;
    if (plan->batch == 0)
        plan->batch = (size_t)miniml_clamp((double)rows / 24, 32, 256) / 16 * 16;
    /* A noisy table stops early, so a long plan costs only the tables that gain by it. */
    if (plan->epochs == 0) {
        plan->epochs = (size_t)fmax(miniml_clamp(3e6 / (double)rows, 20, 90),
                                    miniml_epochs_for(4500, rows, plan->batch));
        if (plan->patience == 0) {
            plan->patience = miniml_groups(plan->epochs, 25);
            plan->patience_growth = 0.5;
        }
    }
    if (plan->schedule == MINIML_AUTO)
        plan->schedule = MINIML_SCHEDULE_CONSTANT;
    miniml_settle(&plan->rate, streams ? 0.001 : 0.007);
    miniml_settle(&plan->momentum, 0.8);
    miniml_settle(&plan->weight_decay, streams ? 0 : 0.4);
    plan->decay_steps = 500;
    plan->variance_decay = 0.99;
    plan->warm_up = streams ? 0 : 45;
    plan->averaging = streams ? 0 : 0.05;
    plan->smoothing = 0.02;
    plan->calibrates =
        model->head.class_count > 0 && model->options.loss == MINIML_LOSS_CROSS_ENTROPY;
    for (size_t i = 0; i < network->depth; i++)
        plan->rates.layers[i] = (float)(sqrt(128 / fan_in_of(network, i)));
    plan->rates.rises = 5;
    plan->rates.rise_decay = 1.5F;
    plan->rates.gates = 12;
    plan->rates.gate_decay = 0.3F;
}
