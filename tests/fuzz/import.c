/* Imports PyTorch's weights. */
#include "fuzz/importing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const miniml_activation activations[] = {MINIML_ACTIVATION_RELU, MINIML_ACTIVATION_TANH,
                                             MINIML_ACTIVATION_LINEAR};
    for (size_t count = 1; count <= 3; count++)
        import_bytes(data, size, activations + 3 - count, count);
    return 0;
}
