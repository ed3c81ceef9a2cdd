/* Explanations as CSV. */
#include "export/explanation.h"

#include "export/chart.h"
#include "export/results.h"
#include "text/sink.h"

const char *miniml_share_name(const miniml_model *model, const miniml_share *share,
                              char room[MINIML_NUMBER_SIZE]) {
    const miniml_schema *schema = model->schema;
    const bool from_zero = schema && schema->column_count == 0 && schema->index_base == 0;
    if (share->name && *share->name)
        return share->name;
    (void)snprintf(room, MINIML_NUMBER_SIZE, "%zu", share->column + !from_zero);
    return room;
}

const char *miniml_explained_name(const miniml_model *model, size_t output,
                                  char room[MINIML_NUMBER_SIZE]) {
    const int *classes = model->head.classes;
    if (!miniml_is_supervised(model->head.kind))
        return "error";
    const char *name = classes ? miniml_model_label_name(model, classes[output])
                               : miniml_schema_target_name(model->schema, output);
    (void)snprintf(room, MINIML_NUMBER_SIZE, "%d", classes ? classes[output] : (int)output + 1);
    return name && *name ? name : room;
}

miniml_status miniml_explainer_check_used(const miniml_explainer *explainer, miniml_error *error) {
    MINIML_REQUIRE(explainer, error);
    if (!explainer->why.shares)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT, "the explainer has explained nothing yet");
    return MINIML_OK;
}

static void put_number(miniml_buffer *out, double value) {
    miniml_buffer_char(out, ',');
    miniml_buffer_float(out, (float)value);
}

static void put_share(miniml_buffer *out, const miniml_model *model, const miniml_share *share) {
    char room[MINIML_NUMBER_SIZE];
    miniml_csv_text(out, "", miniml_share_name(model, share, room));
    put_number(out, share->value);
}

miniml_status miniml_explainer_print(const miniml_explainer *explainer, FILE *stream,
                                     miniml_error *error) {
    MINIML_TRY(miniml_explainer_check_used(explainer, error));
    MINIML_REQUIRE(stream, error);
    const miniml_explanation *why = &explainer->why;
    miniml_sink sink;
    miniml_sink_attach(&sink, stream, &explainer->model->runtime.allocator);
    miniml_buffer_text(&sink.out, isnan(why->answer) ? "column,importance\n" : "column,share\n");
    for (size_t i = 0; i < why->count; i++) {
        put_share(&sink.out, explainer->model, &why->shares[i]);
        miniml_buffer_char(&sink.out, '\n');
    }
    return miniml_sink_close(&sink, MINIML_OK, error);
}

/* ---- Every row of a dataset ---- */

typedef struct listing {
    miniml_buffer *out;
    const miniml_explainer *explainer;
    const miniml_dataset *data;
} listing;

static void put_header(const listing *l) {
    const char *id = miniml_dataset_id_name(l->data);
    miniml_csv_text(l->out, "", id && *id ? id : "row");
    miniml_buffer_text(l->out, ",output,answer,typical,column,share");
    miniml_buffer_text(l->out, l->explainer->text_count > 0 ? ",words\n" : "\n");
}

/* One cell, such as "win (+0.31); call (+0.12)". */
static void put_words(const listing *l, size_t column) {
    const miniml_explanation *why = &l->explainer->why;
    char cell[MINIML_RANKED * (MINIML_WORD_SIZE + MINIML_NUMBER_SIZE + 8)] = "";
    size_t length = 0;
    for (const miniml_share *word = why->words; word < why->words + why->word_count; word++) {
        char figure[MINIML_NUMBER_SIZE];
        if (word->column == column)
            length += (size_t)snprintf(cell + length, sizeof cell - length, "%s%s (%s%s)",
                                       length ? "; " : "", word->name, word->value > 0 ? "+" : "",
                                       miniml_chart_figure(figure, word->value));
    }
    miniml_buffer_char(l->out, ',');
    miniml_csv_text(l->out, "", cell);
}

static void start_line(const listing *l, size_t row) {
    const miniml_explanation *why = &l->explainer->why;
    char room[MINIML_NUMBER_SIZE];
    if (miniml_dataset_id_name(l->data))
        miniml_csv_text(l->out, "", miniml_dataset_id(l->data, row));
    else
        miniml_buffer_unsigned(l->out, row + 1);
    miniml_buffer_char(l->out, ',');
    miniml_csv_text(l->out, "", miniml_explained_name(l->explainer->model, why->output, room));
    put_number(l->out, (double)why->answer);
    put_number(l->out, (double)why->typical);
    miniml_buffer_char(l->out, ',');
}

/* A row that is the typical one has no share, but still has a line. */
static bool put_row(void *context, size_t row) {
    const listing *l = context;
    const miniml_explanation *why = &l->explainer->why;
    if (row == 0 && (why->output == 0 || miniml_explained_outputs(l->explainer->model) == 1))
        put_header(l);
    for (size_t i = 0; i < miniml_max(why->count, 1); i++) {
        start_line(l, row);
        if (why->count > 0)
            put_share(l->out, l->explainer->model, &why->shares[i]);
        else
            miniml_buffer_text(l->out, ",0");
        if (l->explainer->text_count > 0)
            put_words(l, why->count > 0 ? why->shares[i].column : SIZE_MAX);
        miniml_buffer_char(l->out, '\n');
    }
    return !l->out->failure;
}

miniml_status miniml_explain_dataset(miniml_explainer *explainer, const miniml_dataset *data,
                                     FILE *rows, const miniml_explanation **why,
                                     miniml_error *error) {
    MINIML_REQUIRE(explainer, error);
    MINIML_REQUIRE(data, error);
    if (rows) {
        miniml_sink sink;
        miniml_sink_attach(&sink, rows, &explainer->model->runtime.allocator);
        listing l = {&sink.out, explainer, data};
        MINIML_TRY(miniml_sink_close(
            &sink, miniml_explainer_rank(explainer, data, put_row, &l, error), error));
    } else {
        MINIML_TRY(miniml_explainer_rank(explainer, data, NULL, NULL, error));
    }
    if (why)
        *why = &explainer->why;
    return MINIML_OK;
}
