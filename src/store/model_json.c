#include "store/model_json.h"

#include "base/memory.h"
#include "models/options.h"
#include "store/model_file.h"
#include "text/sink.h"

#include <string.h>

/* ---- Plain structs, each described once for both directions ---- */

typedef enum field_type {
    FIELD_END,
    FIELD_OPTIONAL, /* marks that those after it may be absent */
    FIELD_INT,
    FIELD_SIZE,
    FIELD_COUNTER,
    FIELD_DOUBLE,
    FIELD_WORD
} field_type;

typedef struct field {
    char key[24];
    field_type type;
    size_t offset;
    char words[20]; /* for FIELD_WORD, an int: the option whose words spell it */
} field;

#define FIELD(owner, member, type)                                                                 \
    { #member, type, offsetof(owner, member), "" }
#define WORD(owner, member, option)                                                                \
    { #member, FIELD_WORD, offsetof(owner, member), option }
#define OPTIONAL_FIELDS                                                                            \
    { "", FIELD_OPTIONAL, 0, "" }
#define END                                                                                        \
    { "", FIELD_END, 0, "" }

static const field layer_fields[] = {FIELD(miniml_layer, inputs, FIELD_SIZE),
                                     FIELD(miniml_layer, outputs, FIELD_SIZE),
                                     WORD(miniml_layer, activation, "output_activation"), END};

static const field epoch_fields[] = {FIELD(miniml_epoch, stage, FIELD_SIZE),
                                     FIELD(miniml_epoch, loss, FIELD_DOUBLE),
                                     FIELD(miniml_epoch, validation_loss, FIELD_DOUBLE), END};

static const field stage_fields[] = {FIELD(miniml_stage, inputs, FIELD_SIZE),
                                     FIELD(miniml_stage, code, FIELD_SIZE),
                                     FIELD(miniml_stage, error_before, FIELD_DOUBLE),
                                     FIELD(miniml_stage, error_after, FIELD_DOUBLE), END};

static const field shape_fields[] = {WORD(miniml_summary, scale, "scale"),
                                     FIELD(miniml_summary, inputs, FIELD_SIZE),
                                     FIELD(miniml_summary, encoder_layers, FIELD_SIZE),
                                     OPTIONAL_FIELDS,
                                     FIELD(miniml_summary, members, FIELD_SIZE),
                                     FIELD(miniml_summary, curves, FIELD_INT),
                                     FIELD(miniml_summary, curved_inputs, FIELD_SIZE),
                                     END};

static const field fit_fields[] = {FIELD(miniml_summary, training_rows, FIELD_SIZE),
                                   FIELD(miniml_summary, validation_rows, FIELD_SIZE),
                                   FIELD(miniml_summary, batch, FIELD_SIZE),
                                   FIELD(miniml_summary, rate, FIELD_DOUBLE),
                                   WORD(miniml_summary, pretrain, "pretrain"),
                                   FIELD(miniml_summary, best_epoch, FIELD_SIZE),
                                   FIELD(miniml_summary, score, FIELD_DOUBLE),
                                   FIELD(miniml_summary, pca_error, FIELD_DOUBLE),
                                   OPTIONAL_FIELDS,
                                   FIELD(miniml_summary, baseline, FIELD_DOUBLE),
                                   FIELD(miniml_summary, rare_label, FIELD_INT),
                                   FIELD(miniml_summary, rare_recall, FIELD_DOUBLE),
                                   FIELD(miniml_summary, rare_average_precision, FIELD_DOUBLE),
                                   FIELD(miniml_summary, threshold, FIELD_DOUBLE),
                                   FIELD(miniml_summary, encoder_rate, FIELD_DOUBLE),
                                   END};

static const field checkpoint_fields[] = {FIELD(miniml_checkpoint, step, FIELD_COUNTER),
                                          FIELD(miniml_checkpoint, planned_steps, FIELD_COUNTER),
                                          FIELD(miniml_checkpoint, rows_seen, FIELD_COUNTER),
                                          FIELD(miniml_checkpoint, loss_sum, FIELD_DOUBLE),
                                          FIELD(miniml_checkpoint, best_loss, FIELD_DOUBLE),
                                          FIELD(miniml_checkpoint, ceiling, FIELD_DOUBLE),
                                          OPTIONAL_FIELDS,
                                          FIELD(miniml_checkpoint, fingerprint, FIELD_COUNTER),
                                          END};

static const char pause_words[][12] = {"none", "partial", "fit", "pretraining"};

/* ---- Writing ---- */

static void write_fields(miniml_json_writer *json, const field *fields, const void *item) {
    for (; fields->type != FIELD_END; fields++) {
        const void *value = (const char *)item + fields->offset;
        if (fields->type == FIELD_SIZE)
            miniml_json_put_unsigned(json, fields->key, *(const size_t *)value);
        else if (fields->type == FIELD_COUNTER)
            miniml_json_put_unsigned(json, fields->key, *(const uint64_t *)value);
        else if (fields->type == FIELD_DOUBLE)
            miniml_json_put_double(json, fields->key, *(const double *)value);
        else if (fields->type == FIELD_INT)
            miniml_json_put_int(json, fields->key, *(const int *)value);
        else if (fields->type == FIELD_WORD)
            miniml_json_put_string(json, fields->key,
                                   miniml_options_word(fields->words, *(const int *)value));
    }
}

static void write_items(miniml_json_writer *json, const char *key, const field *fields,
                        const void *items, size_t count, size_t size) {
    miniml_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        miniml_json_open(json, NULL, '{');
        write_fields(json, fields, (const char *)items + i * size);
        miniml_json_close(json, '}');
    }
    miniml_json_close(json, ']');
}

static void write_variances(miniml_json_writer *json, const miniml_summary *summary) {
    if (!summary->variances)
        return;
    miniml_json_open(json, "variances", '[');
    for (size_t i = 0; i < summary->layers[0].outputs; i++)
        miniml_json_put_double(json, NULL, summary->variances[i]);
    miniml_json_close(json, ']');
    miniml_json_put_double(json, "total_variance", summary->total_variance);
}

void miniml_summary_write(miniml_json_writer *json, const miniml_model *model) {
    const miniml_summary *summary = &model->summary;
    miniml_json_put_string(json, "kind", miniml_kind_name(summary->kind));
    write_fields(json, shape_fields, summary);
    write_items(json, "layers", layer_fields, summary->layers, summary->layer_count,
                sizeof(miniml_layer));
    miniml_json_open(json, "classes", '[');
    for (size_t i = 0; i < summary->class_count; i++)
        miniml_json_put_int(json, NULL, summary->classes[i]);
    miniml_json_close(json, ']');

    write_fields(json, fit_fields, summary);
    miniml_json_open(json, "thresholds", '[');
    for (size_t i = 0; i < MINIML_COUNT(summary->thresholds); i++)
        miniml_json_put_double(json, NULL, summary->thresholds[i]);
    miniml_json_close(json, ']');
    write_variances(json, summary);
    write_items(json, "stages", stage_fields, summary->stages, summary->stage_count,
                sizeof(miniml_stage));
    write_items(json, "history", epoch_fields, summary->history, summary->history_count,
                sizeof(miniml_epoch));
}

/* Automatic layers are the preset's, and are left out since version 1 has no word for them. */
void miniml_options_write(miniml_json_writer *json, const miniml_model *model) {
    char text[MINIML_OPTION_TEXT_SIZE];
    for (size_t i = 0; miniml_options_name(i); i++)
        if (miniml_options_text(&model->options, i, text) &&
            (strcmp(miniml_options_name(i), "layers") != 0 || strcmp(text, "auto") != 0))
            miniml_json_put_string(json, miniml_options_name(i), text);
}

void miniml_checkpoint_write(miniml_json_writer *json, const miniml_model *model) {
    miniml_json_put_string(json, "pause", pause_words[model->checkpoint.pause]);
    write_fields(json, checkpoint_fields, &model->checkpoint);
}

typedef const char *name_source(const miniml_model *model, size_t index);

static const char *class_name(const miniml_model *model, size_t index) {
    return miniml_model_label_name(model, model->summary.classes[index]);
}

static const char *target_name(const miniml_model *model, size_t index) {
    return miniml_schema_target_name(model->schema, index);
}

static void write_names(miniml_json_writer *json, const char *key, const miniml_model *model,
                        name_source *name, size_t count) {
    if (!count || !name(model, 0)) {
        miniml_json_put_string(json, key, NULL);
        return;
    }
    miniml_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        miniml_json_put_string(json, NULL, name(model, i));
    miniml_json_close(json, ']');
}

void miniml_model_describe(miniml_buffer *out, const miniml_model *model) {
    const miniml_summary *summary = &model->summary;
    miniml_json_writer json = {out, false};
    miniml_json_open(&json, NULL, '{');
    miniml_summary_write(&json, model);
    write_names(&json, "input_names", model, miniml_model_input_name, summary->inputs);
    write_names(&json, "label_names", model, class_name, summary->class_count);
    write_names(&json, "target_names", model, target_name,
                summary->class_count ? 1 : model->head.target.width);
    miniml_json_open(&json, "options", '{');
    miniml_options_write(&json, model);
    miniml_json_close(&json, '}');
    miniml_json_close(&json, '}');
}

miniml_status miniml_model_print_json(const miniml_model *model, FILE *stream,
                                      miniml_error *error) {
    MINIML_TRY(miniml_model_check_fitted(model, error));
    MINIML_REQUIRE(stream, error);
    miniml_sink sink;
    miniml_sink_attach(&sink, stream, &model->runtime.allocator);
    miniml_model_describe(&sink.out, model);
    miniml_buffer_char(&sink.out, '\n');
    return miniml_sink_close(&sink, MINIML_OK, error);
}

/* ---- Reading ---- */

#define BAD_FIELD(error, key)                                                                      \
    MINIML_FAIL(error, MINIML_ERROR_FORMAT, "its \"%s\" is missing or makes no sense", key)

static bool spells(const miniml_json *value, const char *word) {
    return miniml_json_string(value) && strcmp(value->text, word) == 0;
}

static bool read_word(const miniml_json *value, const char *option, int *result) {
    for (*result = 0; miniml_options_word(option, *result); ++*result)
        if (spells(value, miniml_options_word(option, *result)))
            return true;
    return false;
}

static miniml_status read_fields(const miniml_json *object, const field *fields, void *item,
                                 miniml_error *error) {
    for (bool optional = false; fields->type != FIELD_END; fields++) {
        const miniml_json *value = miniml_json_member(object, fields->key);
        optional = optional || fields->type == FIELD_OPTIONAL;
        if (fields->type == FIELD_OPTIONAL || (optional && !value))
            continue;
        void *result = (char *)item + fields->offset;
        const bool read = fields->type == FIELD_SIZE      ? miniml_json_size(value, result)
                          : fields->type == FIELD_COUNTER ? miniml_json_unsigned(value, result)
                          : fields->type == FIELD_INT     ? miniml_json_int(value, result)
                          : fields->type == FIELD_DOUBLE  ? miniml_json_double(value, result)
                                                          : read_word(value, fields->words, result);
        if (!read)
            return BAD_FIELD(error, fields->key);
    }
    return MINIML_OK;
}

static miniml_status read_items(const miniml_json *array, const field *fields, void *items,
                                size_t size, miniml_error *error) {
    char *item = items;
    for (const miniml_json *object = array->first; object; object = object->next, item += size)
        MINIML_TRY(read_fields(object, fields, item, error));
    return MINIML_OK;
}

static miniml_status find_array(const miniml_json **array, const miniml_json *object,
                                const char *key, size_t most, miniml_error *error) {
    *array = miniml_json_array(miniml_json_member(object, key));
    return *array && (*array)->count <= most ? MINIML_OK : BAD_FIELD(error, key);
}

static miniml_status read_classes(int *classes, const miniml_json *array, miniml_error *error) {
    size_t i = 0;
    for (const miniml_json *label = array->first; label; label = label->next, i++)
        if (!miniml_json_int(label, &classes[i]) || (i > 0 && classes[i] <= classes[i - 1]))
            return BAD_FIELD(error, "classes");
    return MINIML_OK;
}

static miniml_status read_shape(miniml_model *model, const miniml_json *object, size_t most_weights,
                                miniml_error *error) {
    const miniml_json *layer_list, *class_list;
    miniml_layer layers[MINIML_MAX_DEPTH] = {{0, 0, 0}};
    miniml_summary shape = {.members = 1};
    if (!spells(miniml_json_member(object, "kind"), miniml_kind_name(model->summary.kind)))
        return BAD_FIELD(error, "kind");
    MINIML_TRY(read_fields(object, shape_fields, &shape, error));
    MINIML_TRY(find_array(&class_list, object, "classes", SIZE_MAX, error));
    MINIML_TRY(find_array(&layer_list, object, "layers", MINIML_MAX_DEPTH, error));
    MINIML_TRY(read_items(layer_list, layer_fields, layers, sizeof *layers, error));

    size_t weights = 0;
    for (size_t i = 0; i < layer_list->count; i++)
        weights = miniml_plus(weights, miniml_times(layers[i].inputs, layers[i].outputs));
    miniml_curves curves = {.inputs = shape.inputs,
                            .count = shape.curves ? shape.curved_inputs : 0};
    weights = miniml_plus(weights, miniml_times(curves.count, 2 * MINIML_RAMPS));
    if (layer_list->count == 0 || shape.members - 1 >= MINIML_MAX_MEMBERS ||
        miniml_times(weights, shape.members) - 1 >= most_weights || curves.count > curves.inputs ||
        curves.inputs > layers[0].inputs || miniml_curves_features(&curves) != layers[0].inputs)
        return BAD_FIELD(error, "layers");
    if (shape.curves &&
        !miniml_curves_init(&curves, curves.inputs, curves.count, &model->runtime.allocator))
        return MINIML_NO_MEMORY(error);
    const miniml_architecture architecture = {
        layers,      layer_list->count, shape.encoder_layers,         class_list->count,
        shape.scale, shape.members,     shape.curves ? &curves : NULL};
    const miniml_status status = miniml_model_shape(model, &architecture, error);
    miniml_release(curves.knots);
    MINIML_TRY(status);
    return read_classes(model->head.classes, class_list, error);
}

/* Stages come in order, and the best epoch is one of the last stage's. */
static bool history_is_sound(const miniml_summary *summary) {
    for (size_t i = 0; i < summary->history_count; i++)
        if (summary->history[i].stage > MINIML_MAX_LAYERS ||
            (i > 0 && summary->history[i].stage < summary->history[i - 1].stage))
            return false;
    return summary->best_epoch <= summary->history_count;
}

static miniml_status read_history(miniml_model *model, const miniml_json *object,
                                  miniml_error *error) {
    const miniml_json *stage_list, *epoch_list;
    MINIML_TRY(find_array(&stage_list, object, "stages", MINIML_MAX_LAYERS + 1, error));
    MINIML_TRY(find_array(&epoch_list, object, "history", SIZE_MAX, error));

    const miniml_allocator *allocator = &model->runtime.allocator;
    miniml_summary *summary = &model->summary;
    miniml_stage *stages = miniml_allocate(allocator, stage_list->count, sizeof *stages);
    miniml_epoch *history = miniml_allocate(allocator, epoch_list->count, sizeof *history);
    summary->stages = stages;
    summary->stage_count = stage_list->count;
    summary->history = history;
    summary->history_count = epoch_list->count;
    if (!stages || !history)
        return MINIML_NO_MEMORY(error);
    MINIML_TRY(read_items(stage_list, stage_fields, stages, sizeof *stages, error));
    MINIML_TRY(read_items(epoch_list, epoch_fields, history, sizeof *history, error));
    return history_is_sound(summary) ? MINIML_OK : BAD_FIELD(error, "history");
}

/* Only a PCA has them, and not one that was saved by 0.1.0. */
static miniml_status read_variances(miniml_model *model, const miniml_json *object,
                                    miniml_error *error) {
    miniml_summary *summary = &model->summary;
    if (summary->kind != MINIML_KIND_PCA || !miniml_json_member(object, "variances"))
        return MINIML_OK;
    const size_t count = summary->layers[0].outputs;
    const miniml_json *list;
    MINIML_TRY(find_array(&list, object, "variances", count, error));
    double *variances = miniml_allocate(&model->runtime.allocator, count, sizeof *variances);
    summary->variances = variances;
    if (!variances)
        return MINIML_NO_MEMORY(error);
    const miniml_json *item = list->first;
    for (size_t i = 0; i < count; i++, item = item->next)
        if (!item || !miniml_json_double(item, &variances[i]))
            return BAD_FIELD(error, "variances");
    if (!miniml_json_double(miniml_json_member(object, "total_variance"), &summary->total_variance))
        return BAD_FIELD(error, "total_variance");
    return MINIML_OK;
}

miniml_status miniml_summary_read(miniml_model *model, const miniml_json *object,
                                  size_t most_weights, miniml_error *error) {
    miniml_summary *summary = &model->summary;
    MINIML_TRY(read_shape(model, object, most_weights, error));
    MINIML_TRY(read_fields(object, fit_fields, summary, error));
    model->training_rows = summary->training_rows;
    if (summary->class_count > 0 && !isnan(summary->threshold)) {
        if (summary->class_count != 2 || !(summary->threshold > 0 && summary->threshold <= 1))
            return BAD_FIELD(error, "threshold");
        model->head.threshold = (float)summary->threshold;
    }

    const miniml_json *list;
    MINIML_TRY(find_array(&list, object, "thresholds", MINIML_COUNT(summary->thresholds), error));
    const miniml_json *threshold = list->first;
    for (size_t i = 0; i < MINIML_COUNT(summary->thresholds); i++, threshold = threshold->next)
        if (!threshold || !miniml_json_double(threshold, &summary->thresholds[i]))
            return BAD_FIELD(error, "thresholds");
    MINIML_TRY(read_variances(model, object, error));
    return read_history(model, object, error);
}

/* An option that the file lacks keeps its preset's default, and one that we lack is passed over, so
 * options can be added without a new format version. */
miniml_status miniml_options_read(miniml_options *options, const miniml_json *object,
                                  miniml_error *error) {
    int preset;
    if (!read_word(miniml_json_member(object, "preset"), "preset", &preset))
        return BAD_FIELD(error, "preset");
    miniml_options_init(options, (miniml_preset)preset);

    char text[MINIML_OPTION_TEXT_SIZE];
    for (size_t i = 0; miniml_options_name(i); i++) {
        const miniml_json *value = miniml_json_member(object, miniml_options_name(i));
        if (!value || !miniml_options_text(options, i, text))
            continue;
        if (!miniml_json_string(value))
            return BAD_FIELD(error, value->key);
        MINIML_TRY(miniml_options_set(options, value->key, value->text, error));
    }
    return MINIML_OK;
}

miniml_status miniml_checkpoint_read(miniml_model *model, const miniml_json *object, bool averages,
                                     miniml_error *error) {
    miniml_checkpoint *checkpoint = &model->checkpoint;
    for (int pause = MINIML_PAUSE_PARTIAL; pause <= MINIML_PAUSE_PRETRAIN; pause++)
        if (spells(miniml_json_member(object, "pause"), pause_words[pause]))
            checkpoint->pause = pause;
    if (checkpoint->pause == MINIML_PAUSE_NONE)
        return BAD_FIELD(error, "pause");
    MINIML_TRY(read_fields(object, checkpoint_fields, checkpoint, error));

    bool wanted[MINIML_STATE_ARRAYS];
    for (size_t i = 0; i < MINIML_STATE_ARRAYS; i++)
        wanted[i] = i < miniml_pause_arrays(checkpoint->pause, averages);
    return miniml_checkpoint_provide(checkpoint, wanted, miniml_network_floats(&model->network),
                                     &model->runtime.allocator)
               ? MINIML_OK
               : MINIML_NO_MEMORY(error);
}
