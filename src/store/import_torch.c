/* The state of a PyTorch nn.Sequential: tensors named N.weight and N.bias, in any order. */
#include "store/import.h"

#include "base/memory.h"
#include "models/options.h"
#include "store/model_file.h"

#include <string.h>

typedef struct importing {
    miniml_safetensors file;
    const miniml_tensor *weights[MINIML_MAX_DEPTH]; /* from the input to the output */
    const miniml_tensor *biases[MINIML_MAX_DEPTH];  /* NULL for a layer that has none */
    miniml_layer layers[MINIML_MAX_DEPTH];
    size_t depth;
    float *cells; /* room for one tensor */
} importing;

static bool is_weight(const miniml_tensor *tensor) {
    const char *dot = strrchr(tensor->name, '.');
    return strcmp(dot ? dot + 1 : tensor->name, "weight") == 0 && tensor->shape.rank == 2;
}

/* Compares the first numbers in which two names differ, so that "2" goes before "10". Gives 0 if
 * they differ in a word first: the file does not say whether "encoder" or "decoder" runs first. */
static int compare_places(const char *a, const char *b) {
    while (*a) {
        const size_t digits = strspn(a, "0123456789"), others = strspn(b, "0123456789");
        if (digits && others && digits != others)
            return digits < others ? -1 : 1;
        const size_t step = digits ? digits : 1;
        const int order = strncmp(a, b, step);
        if (order)
            return digits && others ? order : 0;
        a += step;
        b += step;
    }
    return 0;
}

static miniml_status insert_weight(importing *job, const miniml_tensor *tensor,
                                   miniml_error *error) {
    if (job->depth == MINIML_MAX_DEPTH)
        return MINIML_FAIL(error, MINIML_ERROR_LIMIT, "it has over %d layers", MINIML_MAX_DEPTH);
    size_t place = job->depth++;
    for (; place > 0; place--) {
        const miniml_tensor *before = job->weights[place - 1];
        const int order = compare_places(before->name, tensor->name);
        if (order == 0)
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                               "nothing says whether \"%s\" or \"%s\" runs first; save the layers "
                               "as one nn.Sequential",
                               before->name, tensor->name);
        if (order < 0)
            break;
        job->weights[place] = before;
    }
    job->weights[place] = tensor;
    return MINIML_OK;
}

static const miniml_tensor *bias_of(const importing *job, const miniml_tensor *weight) {
    char name[MINIML_TENSOR_NAME_SIZE];
    const int stem = (int)(strlen(weight->name) - strlen("weight"));
    (void)snprintf(name, sizeof name, "%.*sbias", stem, weight->name);
    const miniml_tensor *bias = miniml_safetensors_find(&job->file, name);
    return bias && bias->shape.rank == 1 && bias->shape.rows == weight->shape.rows ? bias : NULL;
}

/* Any other tensor, such as a normalising layer's, would change the outputs if it were left out. */
static miniml_status find_layers(importing *job, miniml_error *error) {
    const miniml_tensor *tensors = job->file.tensors;
    for (size_t i = 0; i < job->file.count; i++)
        if (is_weight(&tensors[i]))
            MINIML_TRY(insert_weight(job, &tensors[i], error));
    for (size_t layer = 0; layer < job->depth; layer++)
        job->biases[layer] = bias_of(job, job->weights[layer]);

    for (size_t i = 0; i < job->file.count; i++) {
        bool used = is_weight(&tensors[i]);
        for (size_t layer = 0; layer < job->depth; layer++)
            used = used || job->biases[layer] == &tensors[i];
        if (!used)
            return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                               "tensor \"%s\" is not the weight or bias of a Linear layer",
                               tensors[i].name);
    }
    return job->depth ? MINIML_OK : MINIML_FAIL(error, MINIML_ERROR_FORMAT, "it has no tensors");
}

static miniml_status describe_layers(importing *job, const miniml_activation *activations,
                                     size_t count, miniml_error *error) {
    if (count == 0)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "PyTorch does not save activations, so list one for each of its %zu "
                           "Linear layers",
                           job->depth);
    if (count != job->depth)
        return MINIML_FAIL(error, MINIML_ERROR_SHAPE, "it has %zu Linear layers, but count is %zu",
                           job->depth, count);
    for (size_t i = 0; i < count; i++) {
        const miniml_shape shape = job->weights[i]->shape;
        if ((unsigned)activations[i] > MINIML_ACTIVATION_SOFTMAX)
            return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                               "activations[%zu] is not a miniml_activation", i);
        if (i > 0 && shape.columns != job->layers[i - 1].outputs)
            return MINIML_FAIL(error, MINIML_ERROR_SHAPE,
                               "\"%s\" takes %zu inputs, but the layer before it gives %zu",
                               job->weights[i]->name, shape.columns, job->layers[i - 1].outputs);
        job->layers[i] = (miniml_layer){shape.columns, shape.rows, (int)activations[i]};
    }
    return MINIML_OK;
}

static miniml_status make_model(miniml_model **model, importing *job, miniml_options *options,
                                miniml_error *error) {
    miniml_layer *last = &job->layers[job->depth - 1];
    if (miniml_options_kind(options) == MINIML_KIND_CLASSIFIER &&
        last->activation == MINIML_ACTIVATION_LINEAR) /* logits */
        last->activation =
            last->outputs == 1 ? MINIML_ACTIVATION_SIGMOID : MINIML_ACTIVATION_SOFTMAX;
    return miniml_import_shape(model, job->layers, job->depth, MINIML_SCALE_NONE, options, error);
}

static miniml_status copy_layers(miniml_model *model, importing *job, miniml_error *error) {
    job->cells = miniml_part_room(model);
    if (!job->cells)
        return MINIML_NO_MEMORY(error);
    for (size_t i = 0; i < 2 * job->depth; i++) {
        const miniml_tensor *tensor = i % 2 ? job->biases[i / 2] : job->weights[i / 2];
        if (!tensor)
            continue;
        if (!miniml_tensor_read(tensor, job->cells))
            return MINIML_FAIL(error, MINIML_ERROR_DATA, "tensor \"%s\" holds NaN or infinity",
                               tensor->name);
        miniml_network_set(&model->network, model->network.parameters, i / 2,
                           i % 2 ? NULL : job->cells, i % 2 ? job->cells : NULL);
    }
    return MINIML_OK;
}

static miniml_status import_file(miniml_model **model, importing *job,
                                 const miniml_activation *activations, size_t count,
                                 miniml_options *options, miniml_error *error) {
    if (miniml_json_member(job->file.metadata, "format_version") &&
        miniml_json_member(job->file.header, "input.offset"))
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT,
                           "it is a miniml model, which miniml_model_load reads");
    MINIML_TRY(miniml_safetensors_list(&job->file, &options->allocator, error));
    MINIML_TRY(find_layers(job, error));
    MINIML_TRY(describe_layers(job, activations, count, error));
    MINIML_TRY(make_model(model, job, options, error));
    return copy_layers(*model, job, error);
}

miniml_status miniml_import_torch(miniml_model **model, miniml_input *input,
                                  const miniml_activation *activations, size_t count,
                                  miniml_options *options, miniml_error *error) {
    MINIML_TRY(miniml_safetensors_fetch(input, error));
    importing job = {.depth = 0};
    miniml_status status = miniml_safetensors_open(&job.file, input->at, miniml_input_held(input),
                                                   &options->allocator, error);
    if (!status)
        status = import_file(model, &job, activations, count, options, error);
    miniml_safetensors_close(&job.file);
    miniml_release(job.cells);
    return status;
}
