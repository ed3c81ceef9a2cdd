/* Linked into the real-time example with the linker's --wrap. It counts what is asked of the C
 * library's heap from the load of the model to its last prediction, whatever the example says. */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

static size_t requests;
static size_t requests_at_load;
static size_t requests_at_prediction;
static size_t predictions;

static void report(void) {
    fprintf(stderr, "before=%zu during=%zu predictions=%zu\n", requests_at_load,
            requests_at_prediction - requests_at_load, predictions);
}

WRAP(void *, malloc, (size_t bytes)) {
    requests++;
    return __real_malloc(bytes);
}

WRAP(void *, calloc, (size_t count, size_t bytes)) {
    requests++;
    return __real_calloc(count, bytes);
}

WRAP(void *, realloc, (void *memory, size_t bytes)) {
    requests++;
    return __real_realloc(memory, bytes);
}

WRAP(miniml_status, miniml_model_load_memory,
     (miniml_model * *model, const void *memory, size_t size, const miniml_options *options,
      miniml_error *error)) {
    requests_at_load = requests;
    atexit(report);
    return __real_miniml_model_load_memory(model, memory, size, options, error);
}

WRAP(miniml_status, miniml_classifier_predict_row,
     (const miniml_classifier *classifier, const float *row, int *label, void *scratch,
      miniml_error *error)) {
    miniml_status status =
        __real_miniml_classifier_predict_row(classifier, row, label, scratch, error);
    requests_at_prediction = requests;
    predictions++;
    return status;
}
