#include "store/model_file.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "store/model_json.h"
#include "store/schema_json.h"
#include "text/sink.h"

/* The checksum comes first in the file but covers all of it, so the tensors are gone through twice,
 * one at a time: to sum them, and to write them. */
typedef struct saving {
    const miniml_model *model;
    int pause;
    miniml_buffer head; /* all that comes before the tensors' bytes */
    uint64_t data_size;
    float *cells; /* room for one tensor */
} saving;

/* Metadata holds only strings, so each object goes in as the text of its JSON. */
static void put_as_text(miniml_json_writer *header, const char *key, miniml_buffer *text) {
    if (text->failure)
        header->out->failure = text->failure;
    else
        miniml_json_put_string(header, key, text->bytes);
    miniml_buffer_release(text);
}

static void put_object(miniml_json_writer *header, const char *key, miniml_members *members,
                       const miniml_model *model) {
    miniml_buffer text = miniml_buffer_start(&model->runtime.allocator);
    miniml_json_writer json = {&text, false};
    miniml_json_open(&json, NULL, '{');
    members(&json, model);
    miniml_json_close(&json, '}');
    put_as_text(header, key, &text);
}

static void put_metadata(miniml_json_writer *header, const miniml_model *model, int pause) {
    char zeros[MINIML_CHECKSUM_DIGITS + 1] = "";
    memset(zeros, '0', MINIML_CHECKSUM_DIGITS);
    miniml_json_open(header, "__metadata__", '{');
    miniml_json_put_string(header, "checksum", zeros);
    miniml_json_put_string(header, "format", "miniml");
    const char version[] = {(char)('0' + miniml_model_format(model, pause)), '\0'};
    miniml_json_put_string(header, "format_version", version);
    put_object(header, "summary", miniml_summary_write, model);
    put_object(header, "options", miniml_options_write, model);
    if (model->schema) {
        miniml_buffer text = miniml_buffer_start(&model->runtime.allocator);
        miniml_json_writer json = {&text, false};
        miniml_schema_write(&json, NULL, model->schema);
        put_as_text(header, "schema", &text);
    }
    if (pause != MINIML_PAUSE_NONE)
        put_object(header, "checkpoint", miniml_checkpoint_write, model);
    miniml_json_close(header, '}');
}

/* Makes the head, with zeros for the checksum. End the job whether or not it starts. */
static miniml_status start_saving(saving *job, const miniml_model *model, bool checkpoint,
                                  miniml_error *error) {
    *job = (saving){.model = model};
    MINIML_TRY(miniml_model_check_fitted(model, error));
    job->pause = checkpoint ? model->checkpoint.pause : MINIML_PAUSE_NONE;
    job->head = miniml_buffer_start(&model->runtime.allocator);

    const uint64_t length = 0; /* known only at the end */
    miniml_buffer_add(&job->head, &length, sizeof length);
    miniml_json_writer header = {&job->head, false};
    miniml_json_open(&header, NULL, '{');
    put_metadata(&header, model, job->pause);
    miniml_part part;
    for (size_t i = 0; miniml_model_part(model, job->pause, i, &part); i++)
        miniml_tensor_declare(&header, part.name, part.shape, &job->data_size);
    miniml_json_close(&header, '}');
    miniml_buffer_add(&job->head, "       ", (0 - job->head.size) % 8); /* aligns the data */
    if (job->head.failure)
        return MINIML_NO_MEMORY(error);
    miniml_put_bytes(job->head.bytes, job->head.size - sizeof length, sizeof length);
    return MINIML_OK;
}

static miniml_status end_saving(saving *job, miniml_status status) {
    miniml_buffer_release(&job->head);
    miniml_release(job->cells);
    return status;
}

/* Hands the whole file to `drain`, in pieces of whole words, until it refuses one. */
static void pour_file(const saving *job, miniml_drain *drain, void *context) {
    bool going = drain(context, job->head.bytes, job->head.size);
    miniml_part part;
    for (size_t i = 0; going && miniml_model_part(job->model, job->pause, i, &part); i++) {
        const size_t count = part.shape.rows * part.shape.columns;
        miniml_part_get(job->model, &part, job->cells);
        miniml_order_words(job->cells, count);
        going = drain(context, job->cells, count * sizeof(float));
    }
}

static bool drain_to_checksum(void *checksum, const void *bytes, size_t size) {
    miniml_checksum_add(checksum, bytes, size);
    return true;
}

static bool drain_to_memory(void *context, const void *bytes, size_t size) {
    unsigned char **at = context;
    memcpy(*at, bytes, size);
    *at += size;
    return true;
}

static miniml_status seal(saving *job, miniml_error *error) {
    job->cells = miniml_part_room(job->model);
    if (!job->cells)
        return MINIML_NO_MEMORY(error);
    miniml_checksum checksum = {0, 0};
    pour_file(job, drain_to_checksum, &checksum);
    miniml_checksum_spell(checksum, job->head.bytes + MINIML_CHECKSUM_AT);
    return MINIML_OK;
}

static miniml_status write_to_path(saving *job, const char *path, miniml_error *error) {
    miniml_sink sink;
    MINIML_TRY(seal(job, error));
    MINIML_TRY(miniml_sink_open(&sink, path, &job->model->runtime.allocator, error));
    pour_file(job, sink.out.drain, sink.out.context);
    return miniml_sink_close(&sink, MINIML_OK, error);
}

static miniml_status write_to_memory(saving *job, void *memory, size_t capacity, size_t *size,
                                     miniml_error *error) {
    *size = job->head.size + (size_t)job->data_size;
    if (!memory)
        return MINIML_OK;
    if (capacity < *size)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "capacity is %zu bytes, but the model needs %zu", capacity, *size);
    MINIML_TRY(seal(job, error));
    unsigned char *at = memory;
    pour_file(job, drain_to_memory, &at);
    return MINIML_OK;
}

static miniml_status save_file(const miniml_model *model, bool checkpoint, const char *path,
                               miniml_error *error) {
    saving job;
    const miniml_status status = start_saving(&job, model, checkpoint, error);
    return end_saving(&job, status ? status : write_to_path(&job, path, error));
}

miniml_status miniml_model_save(const miniml_model *model, const char *path, miniml_error *error) {
    return save_file(model, false, path, error);
}

miniml_status miniml_model_save_checkpoint(const miniml_model *model, const char *path,
                                           miniml_error *error) {
    return save_file(model, true, path, error);
}

miniml_status miniml_model_save_memory(const miniml_model *model, void *memory, size_t capacity,
                                       size_t *size, miniml_error *error) {
    MINIML_REQUIRE(size, error);
    saving job;
    const miniml_status status = start_saving(&job, model, false, error);
    return end_saving(&job, status ? status : write_to_memory(&job, memory, capacity, size, error));
}

miniml_status miniml_model_checksum(const miniml_model *model, char digits[MINIML_CHECKSUM_DIGITS],
                                    miniml_error *error) {
    saving job;
    miniml_status status = start_saving(&job, model, false, error);
    if (!status)
        status = seal(&job, error);
    if (!status)
        memcpy(digits, job.head.bytes + MINIML_CHECKSUM_AT, MINIML_CHECKSUM_DIGITS);
    return end_saving(&job, status);
}

miniml_status miniml_classifier_save(const miniml_classifier *classifier, const char *path,
                                     miniml_error *error) {
    MINIML_REQUIRE(classifier, error);
    return miniml_model_save(miniml_classifier_model(classifier), path, error);
}

miniml_status miniml_regressor_save(const miniml_regressor *regressor, const char *path,
                                    miniml_error *error) {
    MINIML_REQUIRE(regressor, error);
    return miniml_model_save(miniml_regressor_model(regressor), path, error);
}

miniml_status miniml_autoencoder_save(const miniml_autoencoder *autoencoder, const char *path,
                                      miniml_error *error) {
    MINIML_REQUIRE(autoencoder, error);
    return miniml_model_save(miniml_autoencoder_model(autoencoder), path, error);
}
