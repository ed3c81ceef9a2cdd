#include "fuzz/reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_reading(bytes, size, MINIML_FORMAT_NPY);
    return 0;
}
