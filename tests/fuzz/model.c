/* Loads a model. Each input is given a right checksum first, so that mutations get past it. */
#include "store/model_file.h"

#include "base/bytes.h"
#include "fuzz/use_model.h"
#include "store/model_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Where the header ends, by its text and not by its stated length, so that edits may resize it. */
static size_t header_end(const uint8_t *data, size_t size) {
    for (size_t at = 8; at + 3 <= size; at++)
        if (memcmp(data + at, "]}}", 3) == 0) {
            for (at += 3; at < size && data[at] == ' ';)
                at++;
            return at;
        }
    return 0;
}

/* A loaded checkpoint's counters must not lead a resumed fit astray. */
static int stop_soon(void *calls, const miniml_progress *progress) {
    (void)progress;
    return ++*(int *)calls > 2;
}

static void resume(miniml_model *model) {
    enum { ROWS = 24 };
    miniml_matrix *x;
    int labels[ROWS];
    if (!miniml_model_classifier(model) || model->options.epochs > 100 ||
        miniml_matrix_create(&x, ROWS, model->summary.inputs, NULL, NULL))
        return;
    for (size_t i = 0; i < ROWS; i++)
        labels[i] = model->summary.classes[i % model->summary.class_count];
    miniml_classifier_fit(miniml_model_classifier(model), x, labels, NULL);
    miniml_matrix_free(x);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t end = header_end(data, size), padding = (0 - end) % 4;
    char *file = malloc(size + padding + 1);
    if (!file)
        return 0;
    memcpy(file, data, end);
    memset(file + end, ' ', padding);
    memcpy(file + end + padding, data + end, size - end);
    if (end)
        miniml_put_bytes(file, end + padding - 8, 8);
    char digits[MINIML_CHECKSUM_DIGITS];
    if (miniml_checksum_file(file, size + padding, digits))
        memcpy(file + MINIML_CHECKSUM_AT, digits, sizeof digits);

    int calls = 0;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.warm_start = 1;
    options.progress = stop_soon;
    options.progress_context = &calls;
    miniml_model *model;
    miniml_error error;
    if (!miniml_model_load_memory(&model, file, size + padding, &options, &error)) {
        use_model(model);
        miniml_buffer text = miniml_buffer_start(&options.allocator);
        miniml_model_describe(&text, model);
        miniml_buffer_release(&text);
        resume(model);
    }
    miniml_model_free(model);
    free(file);
    return 0;
}
