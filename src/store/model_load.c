#include "store/model_file.h"

#include "base/memory.h"
#include "models/options.h"
#include "models/thresholds.h"
#include "store/model_json.h"
#include "store/schema_json.h"

#include <string.h>

enum { ANY_KIND = -1 };

/* The metadata's strings that hold JSON. The first two must be there. */
enum { SUMMARY, OPTIONS, SCHEMA, CHECKPOINT, OBJECT_COUNT };
static const char object_keys[OBJECT_COUNT][12] = {"summary", "options", "schema", "checkpoint"};

typedef struct loading {
    miniml_options host; /* the caller's */
    int kind;            /* that the caller expects, or ANY_KIND */
    miniml_safetensors file;
    miniml_json *objects[OBJECT_COUNT];
    float *cells; /* room for one tensor */
} loading;

static const char *metadata_text(const loading *job, const char *key) {
    const char *text = miniml_json_string(miniml_json_member(job->file.metadata, key));
    return text ? text : "";
}

/* The version goes before the checksum, which a later version may compute otherwise. */
static miniml_status check_identity(const loading *job, const char *bytes, size_t size,
                                    miniml_error *error) {
    if (strcmp(metadata_text(job, "format"), "miniml") != 0)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is not a miniml model, or is damaged; "
                           "miniml_model_import reads PyTorch's weights");
    const char *version = metadata_text(job, "format_version");
    const bool number = version[0] > '0' && version[strspn(version, "0123456789")] == '\0';
    if (number && (version[1] || version[0] > '0' + MINIML_NEWEST_FORMAT))
        return MINIML_FAIL(error, MINIML_ERROR_VERSION,
                           "it has format version %.20s, from a newer miniml; miniml %s reads up "
                           "to version %d",
                           version, miniml_version(), MINIML_NEWEST_FORMAT);

    char digits[MINIML_CHECKSUM_DIGITS];
    if (!miniml_checksum_file(bytes, size, digits) ||
        memcmp(digits, bytes + MINIML_CHECKSUM_AT, sizeof digits) != 0)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is damaged or cut short, for its checksum does not match");
    return number ? MINIML_OK : MINIML_FAIL(error, MINIML_ERROR_FORMAT, "it has no format version");
}

static miniml_status parse_objects(loading *job, miniml_error *error) {
    for (int i = 0; i < OBJECT_COUNT; i++) {
        if (i > OPTIONS && !miniml_json_member(job->file.metadata, object_keys[i]))
            continue;
        const char *text = metadata_text(job, object_keys[i]);
        const miniml_status status =
            miniml_json_parse(&job->objects[i], text, strlen(text), &job->host.allocator, error);
        if (status == MINIML_ERROR_FORMAT)
            return MINIML_FAIL(error, status, "its \"%s\" is missing or not JSON", object_keys[i]);
        MINIML_TRY(status);
    }
    return MINIML_OK;
}

static miniml_status create_model(miniml_model **model, const loading *job, miniml_error *error) {
    miniml_options options;
    MINIML_TRY(miniml_options_read(&options, job->objects[OPTIONS], error));
    options.threads = job->host.threads;
    options.pool = job->host.pool;
    options.allocator = job->host.allocator;
    options.progress = job->host.progress;
    options.progress_context = job->host.progress_context;
    options.warm_start = job->host.warm_start;
    MINIML_TRY(miniml_model_create(model, &options, error));

    const int kind = (*model)->summary.kind;
    if (job->kind != ANY_KIND && kind != job->kind)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "its model is of kind %s, not %s",
                           miniml_kind_name(kind), miniml_kind_name(job->kind));
    return MINIML_OK;
}

static miniml_status read_parts(miniml_model *model, loading *job, miniml_error *error) {
    job->cells = miniml_part_room(model);
    if (!job->cells)
        return MINIML_NO_MEMORY(error);
    miniml_part part;
    size_t count = 0;
    for (; miniml_model_part(model, model->checkpoint.pause, count, &part); count++) {
        const miniml_tensor *tensor = miniml_safetensors_find(&job->file, part.name);
        if (!tensor || memcmp(&tensor->shape, &part.shape, sizeof part.shape) != 0)
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                               "tensor \"%s\" is missing or of the wrong shape", part.name);
        /* An optimiser may be saved on the brink of diverging, which the next fit reports. */
        if (!miniml_tensor_read(tensor, job->cells) && !part.optimiser)
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "tensor \"%s\" holds NaN or infinity",
                               part.name);
        miniml_part_set(model, &part, job->cells);
    }
    if (count != job->file.count)
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it has tensors that its model does not use");
    return MINIML_OK;
}

/* Predictions and exports rely on each kind of scaling being what its name says. */
static miniml_status finish_scaler(miniml_transform *scaler, miniml_error *error) {
    const bool shifts =
        scaler->kind == MINIML_SCALE_STANDARD || scaler->kind == MINIML_SCALE_SHARED;
    for (size_t i = 0; i < scaler->width; i++) {
        const float factor = scaler->factors[i];
        const bool sound = scaler->kind == MINIML_SCALE_NONE     ? factor == 1
                           : scaler->kind == MINIML_SCALE_SHARED ? factor == scaler->factors[0]
                                                                 : true;
        if (!sound || (scaler->lows && scaler->lows[i] > scaler->highs[i]) || factor < 0 ||
            (shifts ? factor == 0 : scaler->offsets[i] != 0))
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                               "its scaling makes no sense at column %zu", i);
    }
    if (scaler->width)
        miniml_transform_index(scaler);
    return MINIML_OK;
}

static miniml_status rebuild(miniml_model **model, loading *job, const char *bytes, size_t size,
                             miniml_error *error) {
    const miniml_allocator *allocator = &job->host.allocator;
    MINIML_TRY(miniml_safetensors_open(&job->file, bytes, size, allocator, error));
    MINIML_TRY(check_identity(job, bytes, size, error));
    MINIML_TRY(miniml_safetensors_list(&job->file, allocator, error));
    MINIML_TRY(parse_objects(job, error));
    MINIML_TRY(create_model(model, job, error));

    miniml_model *made = *model;
    MINIML_TRY(miniml_summary_read(made, job->objects[SUMMARY], size / sizeof(float), error));
    if (job->objects[SCHEMA])
        MINIML_TRY(miniml_schema_read(&made->schema, job->objects[SCHEMA], made->summary.inputs,
                                      allocator, error));
    if (job->objects[CHECKPOINT])
        MINIML_TRY(miniml_checkpoint_read(made, job->objects[CHECKPOINT],
                                          miniml_safetensors_find(&job->file, "mean.0.weight"),
                                          error));
    if (miniml_safetensors_find(&job->file, "clocks") &&
        !miniml_checkpoint_set_clocks(&made->checkpoint, made->network.members * made->input.width,
                                      0, allocator))
        return MINIML_NO_MEMORY(error);
    miniml_transform_adopt(&made->input, made->schema);
    if (miniml_safetensors_find(&job->file, "input.low"))
        miniml_transform_add_bounds(&made->input);
    if (miniml_safetensors_find(&job->file, "input.fill"))
        miniml_transform_add_fills(&made->input);
    if (made->held_out_errors && miniml_safetensors_find(&job->file, "held_out_errors"))
        made->held_out_count = MINIML_KEPT_ERRORS;
    MINIML_TRY(read_parts(made, job, error));
    while (made->held_out_errors && made->held_out_count > 0 &&
           made->held_out_errors[made->held_out_count - 1] == 0)
        made->held_out_count--;
    if (!miniml_curves_index(&made->network.curves))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "its curves make no sense");
    MINIML_TRY(finish_scaler(&made->input, error));
    return finish_scaler(&made->head.target, error);
}

static miniml_status start_loading(loading *job, const miniml_options *options, int kind,
                                   miniml_error *error) {
    *job = (loading){.kind = kind};
    miniml_runtime runtime; /* so that a bad MINIML_ISA is not blamed on the file */
    MINIML_TRY(miniml_runtime_init(&runtime, options, error));
    return miniml_options_take(&job->host, options, MINIML_PRESET_CLASSIFIER, error);
}

static miniml_status load_bytes(miniml_model **model, loading *job, const void *bytes, size_t size,
                                miniml_error *error) {
    miniml_status status = rebuild(model, job, bytes, size, error);
    miniml_safetensors_close(&job->file);
    for (int i = 0; i < OBJECT_COUNT; i++)
        miniml_release(job->objects[i]);
    miniml_release(job->cells);
    /* A bad option or shape came from the file, not from the caller. */
    if (status && status != MINIML_ERROR_MEMORY && status != MINIML_ERROR_VERSION)
        status = MINIML_ERROR_FORMAT;
    return status;
}

static miniml_status load_file(miniml_model **model, const char *path,
                               const miniml_options *options, int kind, miniml_error *error) {
    MINIML_REQUIRE(path, error);
    loading job;
    MINIML_TRY(start_loading(&job, options, kind, error));
    miniml_input input;
    miniml_status status = miniml_input_open(&input, path, &job.host.allocator, error);
    if (!status)
        status = miniml_safetensors_fetch(&input, error);
    if (!status)
        status = load_bytes(model, &job, input.at, miniml_input_held(&input), error);
    status = miniml_model_finish_reading(model, status, input.name, error);
    miniml_input_close(&input);
    return status;
}

miniml_status miniml_model_load(miniml_model **model, const char *path,
                                const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(model, error);
    return load_file(model, path, options, ANY_KIND, error);
}

miniml_status miniml_model_load_memory(miniml_model **model, const void *memory, size_t size,
                                       const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(model, error);
    MINIML_REQUIRE(memory, error);
    loading job;
    MINIML_TRY(start_loading(&job, options, ANY_KIND, error));
    const miniml_status status = load_bytes(model, &job, memory, size, error);
    return miniml_model_finish_reading(model, status, "the model in memory", error);
}

miniml_status miniml_classifier_load(miniml_classifier **classifier, const char *path,
                                     const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(classifier, error);
    miniml_model *model = NULL;
    MINIML_TRY(load_file(&model, path, options, MINIML_KIND_CLASSIFIER, error));
    *classifier = miniml_model_classifier(model);
    return MINIML_OK;
}

miniml_status miniml_regressor_load(miniml_regressor **regressor, const char *path,
                                    const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(regressor, error);
    miniml_model *model = NULL;
    MINIML_TRY(load_file(&model, path, options, MINIML_KIND_REGRESSOR, error));
    *regressor = miniml_model_regressor(model);
    return MINIML_OK;
}

miniml_status miniml_autoencoder_load(miniml_autoencoder **autoencoder, const char *path,
                                      const miniml_options *options, miniml_error *error) {
    MINIML_REQUIRE_OUT(autoencoder, error);
    miniml_model *model = NULL;
    MINIML_TRY(load_file(&model, path, options, MINIML_KIND_AUTOENCODER, error));
    *autoencoder = miniml_model_autoencoder(model);
    return MINIML_OK;
}
