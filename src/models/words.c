#include "models/words.h"

#include "base/maths.h"
#include "base/random.h"
#include "base/sort.h"

#define SPARSE_SHARE 64 /* rows sleep if they have at most one input in so many */
#define NARROWEST_SLEEPER 256
#define JUDGED_ROWS 256
#define FEW_ROWS 500
#define PRIOR_ROWS 0.5 /* with the classes of all rows, that join each word's */

/* The classic presets keep their textbook steps. */
static bool is_classic(const miniml_model *model) {
    return model->options.preset == MINIML_PRESET_CLASSIC_CLASSIFIER ||
           model->options.preset == MINIML_PRESET_CLASSIC_AUTOENCODER;
}

bool miniml_model_reads_words(const miniml_model *model) {
    return model->input.words > 0 && model->encoder_layers == 0 && !model->network.curves.inputs &&
           !is_classic(model);
}

double miniml_present_inputs(const miniml_model *model, const miniml_subset *sample) {
    const miniml_transform *input = &model->input;
    if (input->width < NARROWEST_SLEEPER || model->options.gaussian_noise > 0 ||
        is_classic(model) || miniml_model_follows_table_plan(model) || miniml_model_detects(model))
        return 0;
    const size_t rows = miniml_min(sample->count, JUDGED_ROWS);
    double present = 0;
    for (size_t r = 0; r < rows; r++) {
        const miniml_batch row = {sample, (size_t)((uint64_t)r * sample->count / rows), 1};
        present += (double)miniml_batch_entries(row, input) / (double)rows;
    }
    const bool sparse = present * SPARSE_SHARE <= (double)input->width;
    return sparse || miniml_model_reads_words(model) ? fmax(present, 1) : 0;
}

/* ---- The design ---- */

/* A linear model does best on words alone, but numbers beside them may need a bend. With many
 * classes, a hidden layer does nearly as well with far fewer weights. */
size_t miniml_words_width(const miniml_transform *input, size_t answers) {
    if (answers > 128)
        return 64;
    return answers > 48 || miniml_transform_numbers(input) > 0 ? 32 : 0;
}

/* Random weights from an input that training never sees would only be noise, so only those that
 * every row has get any. The next layer's tell the units apart, and a bias lets a ReLU start. */
bool miniml_start_asleep(const miniml_fit *fit, const miniml_network *member) {
    const miniml_model *model = fit->model;
    if (miniml_model_has_code(model) || model->options.initial_deviation >= 0 ||
        (fit->rows.count == 0 && !miniml_model_reads_words(model)) ||
        miniml_present_inputs(model, &fit->rows) == 0)
        return false;
    const miniml_transform *input = &model->input;
    const size_t place = (size_t)(member->parameters - model->network.parameters) / member->size;
    const uint64_t key =
        miniml_key(miniml_member_seed(model->options.seed, place), MINIML_FOR_WEIGHTS, 0);
    const double reach = sqrt(1 / fmax(1, (double)input->centred_count));
    for (size_t o = 0; member->depth > 1 && o < member->layers[0].outputs; o++) {
        miniml_network_biases(member, 0)[o] = 0.01F;
        for (size_t i = 0; i < input->centred_count; i++) {
            const double draw = (double)(miniml_random(miniml_random(key, o), i) >> 32) * 0x1p-31;
            *miniml_network_weight(member, 0, input->centred[i], o) = (float)(reach * (draw - 1));
        }
    }
    return true;
}

/* ---- How much each word tells ---- */

/* For one word: the weight of its rows in the class at hand, and in all the classes so far. */
typedef struct evidence {
    float in_class, total;
    float sum; /* of q log(q / prior) over the classes, less what that would be with no such rows */
} evidence;

static double x_log_x(double x) {
    return x * miniml_log(x);
}

/* `items` are the places of one class's rows. */
static void add_class(evidence *words, const miniml_subset *rows, const uint64_t *items,
                      size_t count, double total) {
    double prior = 0;
    for (size_t r = 0; r < count; r++) {
        const size_t place = miniml_item_index(items[r]);
        const miniml_row row = miniml_row_of(rows->matrix, miniml_subset_row(rows, place));
        const float weight = miniml_subset_weight(rows, place);
        prior += (double)weight / total;
        for (size_t i = 0; i < row.count; i++)
            words[miniml_row_column(&row, i)].in_class += row.values[i] != 0 ? weight : 0;
    }
    const double absent = prior * x_log_x(PRIOR_ROWS);
    for (size_t r = 0; r < count; r++) {
        const miniml_row row =
            miniml_row_of(rows->matrix, miniml_subset_row(rows, miniml_item_index(items[r])));
        for (size_t i = 0; i < row.count; i++) {
            evidence *word = &words[miniml_row_column(&row, i)];
            if (word->in_class == 0)
                continue;
            const double q = (double)word->in_class + PRIOR_ROWS * prior;
            word->sum += (float)(prior * x_log_x(q / prior) - absent);
            word->total += word->in_class;
            word->in_class = 0;
        }
    }
}

/* The Kullback-Leibler divergence of the classes of a word's rows from those of all rows. */
static double divergence(const evidence *word) {
    const double rows = (double)word->total + PRIOR_ROWS;
    if (word->total == 0)
        return 0;
    return fmax(0, ((double)word->sum + x_log_x(PRIOR_ROWS) - x_log_x(rows)) / rows);
}

static void weigh(miniml_transform *input, const miniml_examples *examples, evidence *words,
                  uint64_t *items) {
    const miniml_subset *rows = &examples->x;
    const double total = miniml_subset_total_weight(rows);
    for (size_t r = 0; r < rows->count; r++)
        items[r] = miniml_sort_item(examples->classes[miniml_subset_row(rows, r)], r);
    miniml_sort(items, rows->count);
    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        while (end < rows->count && miniml_item_rank(items[end]) == miniml_item_rank(items[first]))
            end++;
        add_class(words, rows, items + first, end - first, total);
    }
    /* So few rows say little against a word, and a stream may yet have much to learn from it. */
    const double doubt = miniml_power(fmin(1, FEW_ROWS / total), 2);
    const double least = 0.04 + 0.3 * doubt, unseen = 0.2 + 0.8 * doubt;
    for (size_t c = miniml_transform_numbers(input); c < input->width; c++) {
        const double seen = (double)words[c].total;
        const double told = (double)input->factors[c] * (divergence(&words[c]) + least);
        input->factors[c] = (float)(sqrt(told) * (seen + unseen) / (seen + 1));
    }
}

/* Held-out labels must have no say, and each member holds out different ones. */
miniml_status miniml_weigh_words(miniml_fit *fit, miniml_error *error) {
    miniml_model *model = fit->model;
    const miniml_examples *examples = &fit->trainer.splits->training;
    if (!miniml_model_reads_words(model) || !examples->classes ||
        model->options.scale != MINIML_AUTO ||
        (model->network.members > 1 && examples->x.count < fit->rows.count))
        return MINIML_OK;
    const miniml_allocator *allocator = &model->runtime.allocator;
    evidence *words = miniml_allocate_zeros(allocator, model->input.width, sizeof *words);
    uint64_t *items = miniml_allocate(allocator, examples->x.count, 2 * sizeof *items);
    const bool allocated = words && items;
    if (allocated)
        weigh(&model->input, examples, words, items);
    miniml_release(words);
    miniml_release(items);
    return allocated ? MINIML_OK : MINIML_NO_MEMORY(error);
}

/* ---- The plan ---- */

/* Damping makes a rare word's step follow the size of its gradient, as in plain SGD, while a common
 * word's slows as in AdamW. */
void miniml_plan_words(miniml_plan *plan, const miniml_model *model, size_t rows, bool streams) {
    const bool linear = model->network.depth == 1;
    const bool classifies = model->head.class_count > 0;
    const double length = fmax(1, plan->present / 50); /* a page needs fewer epochs than a line */
    if (plan->schedule == MINIML_AUTO)
        plan->schedule = streams ? MINIML_SCHEDULE_CONSTANT : MINIML_SCHEDULE_DECAY;
    if (plan->batch == 0)
        plan->batch = (size_t)32;
    if (plan->epochs == 0)
        plan->epochs = (size_t)miniml_clamp(600 / sqrt((double)rows * length), 5, 30);
    miniml_settle(&plan->rate, streams ? (linear ? 0.05 : 0.003) : linear ? 0.35 : 0.02);
    miniml_settle(&plan->momentum, 0);
    miniml_settle(&plan->masking_noise, classifies && !streams ? linear ? 0.1 : 0.2 : 0);
    miniml_settle(&plan->dropout, streams ? 0 : 0.1);
    plan->damping = streams ? 0.008 : linear ? 0.14 : 0.03;
    plan->smoothing = 0.05;
}
