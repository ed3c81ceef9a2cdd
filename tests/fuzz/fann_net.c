/* Imports a network that FANN saved. */
#include "fuzz/importing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    import_bytes(data, size, NULL, 0);
    return 0;
}
