/* What the fuzzers of miniml_model_import share. */
#ifndef MINIML_TESTS_FUZZ_IMPORTING_H
#define MINIML_TESTS_FUZZ_IMPORTING_H

#include "base/base.h"

#include "fuzz/use_model.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Imports the bytes as each kind of model. */
static inline void import_bytes(const uint8_t *data, size_t size,
                                const miniml_activation *activations, size_t count) {
    char path[512];
    const char *folder = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/import-%ld", folder ? folder : ".", (long)getpid());
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    for (int preset = MINIML_PRESET_CLASSIFIER; preset <= MINIML_PRESET_PCA; preset++) {
        miniml_options options;
        miniml_options_init(&options, (miniml_preset)preset);
        miniml_model *model;
        miniml_error error;
        if (!miniml_model_import(&model, path, activations, count, &options, &error))
            use_model(model);
        miniml_model_free(model);
    }
    remove(path);
}

#endif
