/* Any text must parse as the C library's does, and print as text that reads back the same. */
#include "text/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes;
    float single = 0;
    double twice = 0;
    const char *end = miniml_parse_float(text, text + size, '.', &single);
    if (end != miniml_parse_double(text, text + size, '.', &twice))
        abort();
    char *copy = end ? calloc((size_t)(end - text) + 1, 1) : NULL;
    if (!copy)
        return 0;
    memcpy(copy, text, (size_t)(end - text));
    if (strtof(copy, NULL) != single || strtod(copy, NULL) != twice)
        abort();
    free(copy);

    char printed[MINIML_NUMBER_SIZE];
    if (isfinite(single) && miniml_print_float(printed, single) && strtof(printed, NULL) != single)
        abort();
    if (isfinite(twice) && miniml_print_double(printed, twice) && strtod(printed, NULL) != twice)
        abort();
    return 0;
}
