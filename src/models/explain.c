/* Shares by the file's own columns: of one row, and their mean size over a dataset. */
#include "models/explain.h"

#include "base/sort.h"
#include "models/check.h"
#include "models/record.h"

#define MOST_BLENDED 32 /* categories; each costs a row about as much as a column does */

/* ---- Making an explainer ---- */

static bool has_table(const miniml_model *model) {
    return model->schema && model->schema->column_count > 0;
}

/* Returns the bytes that it took from `memory`, which may be NULL to learn only that. */
static size_t lay_out(miniml_explainer *e, const miniml_model *model, void *memory) {
    miniml_arena arena = {memory, 0};
    const size_t width = model->input.width;
    miniml_arena_take(&arena, 1, sizeof *e);
    e->model = model;
    e->column_count = has_table(model) ? model->schema->slot_count : width;
    e->columns = miniml_arena_take(&arena, e->column_count, sizeof *e->columns);
    e->shares = miniml_arena_take(&arena, e->column_count, sizeof *e->shares);
    e->places = miniml_arena_take(&arena, e->column_count, sizeof *e->places);
    e->column_of = miniml_arena_take(&arena, width, sizeof *e->column_of);
    e->typical_cells = miniml_arena_take(&arena, width, sizeof *e->typical_cells);
    e->text_count = has_table(model) ? miniml_schema_count(model->schema, MINIML_ROLE_WORDS) : 0;
    e->text_columns = miniml_arena_take(&arena, e->text_count, sizeof *e->text_columns);
    e->texts = miniml_arena_take(&arena, e->text_count, sizeof *e->texts);
    e->word_totals = miniml_arena_take(&arena, e->text_count ? width : 0, sizeof *e->word_totals);
    miniml_explainer_take(e, &arena);
    return arena.used;
}

static void find_columns(miniml_explainer *e) {
    const miniml_schema *schema = e->model->schema;
    for (size_t c = 0, texts = 0; c < e->column_count; c++) {
        if (!has_table(e->model)) {
            e->columns[c].column = e->column_of[c] = (uint32_t)c;
            continue;
        }
        const size_t place = schema->slots[c];
        const miniml_column *column = &schema->columns[place];
        e->columns[c] = (miniml_share){place, miniml_names_string(&schema->names, place), 0};
        for (size_t i = 0; i < column->width; i++)
            e->column_of[column->input + i] = (uint32_t)c;
        if (column->role == MINIML_ROLE_WORDS)
            e->text_columns[texts++] = place;
    }
}

/* Only a category of more than half the rows is centred, and so known to be the commonest. A model
 * has seldom seen a row with none, so the next best is an even blend, if that is cheap. */
static void find_typical_category(float *cells, const float *offsets, size_t count) {
    bool has_majority = false;
    for (size_t i = 0; i < count; i++) {
        cells[i] = offsets[i] > 0.5F ? 1.0F : 0.0F;
        has_majority |= offsets[i] > 0.5F;
    }
    for (size_t i = 0; !has_majority && count <= MOST_BLENDED && i < count; i++)
        cells[i] = 1 / (float)count;
}

/* Numbers are at their fills or, with none, at the centre of their scaling. There are no words. */
static void find_typical(miniml_explainer *e) {
    const miniml_transform *input = &e->model->input;
    const size_t numbers = miniml_transform_numbers(input);
    memcpy(e->typical_cells, input->fills ? input->fills : input->offsets, numbers * sizeof(float));
    for (size_t c = 0; has_table(e->model) && c < e->column_count; c++) {
        const miniml_column *column = miniml_schema_slot(e->model->schema, c);
        if (column->role == MINIML_ROLE_CATEGORY)
            find_typical_category(e->typical_cells + column->input, input->offsets + column->input,
                                  column->width);
    }
}

miniml_status miniml_explainer_create(miniml_explainer **explainer, const miniml_model *model,
                                      miniml_error *error) {
    MINIML_REQUIRE_OUT(explainer, error);
    MINIML_TRY(miniml_model_check_fitted(model, error));
    miniml_explainer measured;
    miniml_explainer *e =
        miniml_allocate_zeros(&model->runtime.allocator, lay_out(&measured, model, NULL), 1);
    if (!e)
        return MINIML_NO_MEMORY(error);
    lay_out(e, model, e);
    find_columns(e);
    find_typical(e);
    const miniml_matrix typical = {.runtime = model->runtime,
                                   .rows = 1,
                                   .columns = model->input.width,
                                   .values = e->typical_cells};
    if (!miniml_explainer_run(e, &typical, 0)) {
        miniml_release(e);
        return MINIML_FAIL(error, MINIML_ERROR_DATA,
                           "the model's answer overflows even for a typical row");
    }
    miniml_explainer_anchor(e);
    *explainer = e;
    return MINIML_OK;
}

void miniml_explainer_free(miniml_explainer *explainer) {
    miniml_release(explainer);
}

/* ---- One row ---- */

/* Most shares take one comparison, where a sort could take longer than 50 predictions. */
void miniml_shares_lead(miniml_share *shares, size_t done, size_t count) {
    for (size_t i = done; i < count; i++) {
        const miniml_share share = shares[i];
        size_t place = miniml_min(i, MINIML_RANKED);
        for (; place > 0 && fabs(shares[place - 1].value) < fabs(share.value); place--)
            shares[place == MINIML_RANKED ? i : place] = shares[place - 1];
        if (place < MINIML_RANKED)
            shares[place] = share;
    }
}

static void gather_columns(miniml_explainer *e) {
    size_t count = 0;
    for (size_t i = 0; i < e->changed_count; i++) {
        const uint32_t input = e->changed[i], column = e->column_of[input];
        if (!e->places[column]) {
            e->shares[count] = e->columns[column];
            e->places[column] = (uint32_t)++count;
        }
        e->shares[e->places[column] - 1].value += (double)e->parts[input];
    }
    for (size_t i = 0; i < e->changed_count; i++)
        e->places[e->column_of[e->changed[i]]] = 0;
    e->why.shares = e->shares;
    e->why.count = count;
}

static miniml_status refuse_row(const miniml_explainer *e, const miniml_matrix *x, size_t number,
                                miniml_error *error) {
    const miniml_row row = miniml_row_of(x, number);
    MINIML_TRY(
        miniml_cells_check_row(miniml_transform_rules(&e->model->input), &row, "x", number, error));
    return MINIML_FAIL(error, MINIML_ERROR_DATA,
                       "row %zu of x is too large for this model: its shares overflow", number);
}

/* Takes a row's text from the file that it came from, if that was kept. */
static void take_texts(miniml_explainer *e, const miniml_matrix *x, size_t row) {
    const miniml_dataset *data = e->text_count ? miniml_dataset_behind(x) : NULL;
    for (size_t t = 0; t < e->text_count; t++) {
        const size_t slot = e->model->schema->columns[e->text_columns[t]].slot;
        const char *text = data && slot < data->schema->slot_count
                               ? miniml_dataset_words(data, row, data->schema->slots[slot])
                               : NULL;
        e->texts[t] = miniml_text_of(text ? text : "");
    }
}

/* Explains an answer of the row that was last run, leaving the shares in no order. */
static bool explain_answer(miniml_explainer *e, const miniml_matrix *x, size_t row, int output) {
    const miniml_head *head = &e->model->head;
    size_t chosen = (size_t)output;
    if (output == MINIML_AUTO)
        chosen = head->class_count > 2 ? miniml_head_decide(head, e->answers)
                                       : (size_t)(head->class_count == 2);
    if (!miniml_explainer_divide(e, chosen))
        return false;
    e->why = (miniml_explanation){
        chosen, e->answers[chosen], e->typical_answers[chosen], NULL, 0, e->words, 0};
    gather_columns(e);
    const miniml_row cells = miniml_row_of(x, row);
    if (e->text_count > 0)
        miniml_explainer_name_words(e, &cells);
    return true;
}

static miniml_status explain_one(miniml_explainer *e, const miniml_matrix *x, size_t row,
                                 int output, const miniml_explanation **why, miniml_error *error) {
    const miniml_head *head = &e->model->head;
    const size_t outputs = miniml_is_supervised(head->kind) ? miniml_head_answers(head) : 1;
    if (output != MINIML_AUTO && (output < 0 || (size_t)output >= outputs))
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "output is %d, but must be MINIML_AUTO or from 0 to %zu", output,
                           outputs - 1);
    if (!miniml_explainer_run(e, x, row) || !explain_answer(e, x, row, output))
        return refuse_row(e, x, row, error);
    miniml_shares_lead(e->shares, 0, e->why.count);
    if (why)
        *why = &e->why;
    return MINIML_OK;
}

miniml_status miniml_explain_row(miniml_explainer *explainer, const miniml_matrix *x, size_t row,
                                 int output, const miniml_explanation **why, miniml_error *error) {
    MINIML_REQUIRE(explainer, error);
    MINIML_TRY(miniml_check_inputs(explainer->model, x, error));
    MINIML_TRY(miniml_matrix_check_place(x, row, 0, error));
    take_texts(explainer, x, row);
    return explain_one(explainer, x, row, output, why, error);
}

miniml_status miniml_explain_record(miniml_explainer *explainer, const miniml_record *record,
                                    int output, const miniml_explanation **why,
                                    miniml_error *error) {
    MINIML_REQUIRE(explainer, error);
    miniml_row row;
    MINIML_TRY(miniml_record_row(record, &row, error));
    if (record->model != explainer->model)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the record and the explainer were made for different models");
    for (size_t t = 0; t < explainer->text_count; t++) {
        const miniml_value *value = &record->values[explainer->text_columns[t]];
        explainer->texts[t] =
            value->state == MINIML_VALUE_KNOWN ? value->as.words : miniml_text_of("");
    }
    size_t starts[2] = {0, row.count};
    const miniml_matrix x = {.rows = 1,
                             .columns = explainer->model->input.width,
                             .values = miniml_unconst(row.values),
                             .starts = row.sparse ? starts : NULL,
                             .indexes = miniml_unconst(row.indexes)};
    return explain_one(explainer, &x, 0, output, why, error);
}

/* ---- A dataset ---- */

typedef struct ranking {
    miniml_explainer *explainer;
    double *totals; /* for each column */
    uint64_t *items;
    miniml_share *unsorted;
} ranking;

static void sort_shares(const ranking *r) {
    miniml_share *shares = r->explainer->shares;
    const size_t count = r->explainer->why.count;
    memcpy(r->unsorted, shares, count * sizeof *shares);
    for (size_t i = 0; i < count; i++)
        r->items[i] = miniml_sort_item(~miniml_float_rank((float)fabs(shares[i].value)), i);
    miniml_sort(r->items, count);
    for (size_t i = 0; i < count; i++)
        shares[i] = r->unsorted[miniml_item_index(r->items[i])];
}

/* Several targets count alike, each in the units that it was trained in. */
static void add_sizes(const ranking *r, double weight) {
    const miniml_explainer *e = r->explainer;
    const size_t outputs = miniml_explained_outputs(e->model);
    if (outputs > 1)
        weight *= fabs((double)e->model->head.target.factors[e->why.output]) / (double)outputs;
    for (size_t i = 0; i < e->why.count; i++)
        r->totals[e->shares[i].column] += weight * fabs(e->shares[i].value);
}

static miniml_status rank_columns(const ranking *r, const miniml_contents *data,
                                  miniml_explanation_taker *take, void *context,
                                  miniml_error *error) {
    miniml_explainer *e = r->explainer;
    const miniml_subset rows = miniml_all_rows(data);
    const size_t outputs = miniml_explained_outputs(e->model);
    const double total = miniml_subset_total_weight(&rows);
    bool going = true;
    for (size_t row = 0; going && row < rows.count; row++) {
        take_texts(e, rows.matrix, row);
        if (!miniml_explainer_run(e, rows.matrix, row))
            return refuse_row(e, rows.matrix, row, error);
        for (size_t output = 0; going && output < outputs; output++) {
            if (!explain_answer(e, rows.matrix, row, outputs > 1 ? (int)output : MINIML_AUTO))
                return refuse_row(e, rows.matrix, row, error);
            add_sizes(r, (rows.weights ? (double)rows.weights[row] : 1) / total);
            if (take) {
                sort_shares(r);
                going = take(context, row);
            }
        }
    }
    for (size_t c = 0; c < e->column_count; c++) {
        e->shares[c] = e->columns[c];
        e->shares[c].value = r->totals[e->columns[c].column];
    }
    e->why = (miniml_explanation){0, NAN, NAN, e->shares, e->column_count, e->words, 0};
    sort_shares(r);
    return MINIML_OK;
}

miniml_status miniml_explainer_rank(miniml_explainer *explainer, const miniml_dataset *data,
                                    miniml_explanation_taker *take, void *context,
                                    miniml_error *error) {
    const miniml_model *model = explainer->model;
    MINIML_TRY(miniml_schema_agree(model->schema, data->schema, false, error));
    MINIML_TRY(miniml_check_inputs(model, data->contents.inputs, error));
    MINIML_TRY(miniml_check_weights(&data->contents, error));
    const miniml_allocator *allocator = &model->runtime.allocator;
    const size_t count = explainer->column_count;
    const size_t places = has_table(model) ? model->schema->column_count : count;
    const ranking r = {explainer, miniml_allocate_zeros(allocator, places, sizeof *r.totals),
                       miniml_allocate(allocator, count, 2 * sizeof *r.items),
                       miniml_allocate(allocator, count, sizeof *r.unsorted)};
    miniml_status status;
    if (r.totals && r.items && r.unsorted)
        status = rank_columns(&r, &data->contents, take, context, error);
    else
        status = MINIML_NO_MEMORY(error);
    miniml_release(r.totals);
    miniml_release(r.items);
    miniml_release(r.unsorted);
    return status;
}
