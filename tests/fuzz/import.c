/* Imports PyTorch's weights, as each kind of model. */
#include "base/base.h"

#include "fuzz/use_model.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void import_as(const char *path, miniml_preset preset, size_t count) {
    const miniml_activation activations[] = {MINIML_ACTIVATION_RELU, MINIML_ACTIVATION_TANH,
                                             MINIML_ACTIVATION_LINEAR};
    miniml_options options;
    miniml_options_init(&options, preset);
    miniml_model *model;
    miniml_error error;
    if (!miniml_model_import(&model, path, activations + 3 - count, count, &options, &error))
        use_model(model);
    miniml_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[512];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/import-%ld", folder ? folder : ".", (long)getpid());
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    for (int preset = MINIML_PRESET_CLASSIFIER; preset <= MINIML_PRESET_PCA; preset++)
        for (size_t count = 1; count <= 3; count++)
            import_as(path, (miniml_preset)preset, count);
    remove(path);
    return 0;
}
