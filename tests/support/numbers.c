#include "support/numbers.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

static char current_case[256];

void describe_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

void check_near(double got, double wanted, double tolerance, const char *name, const char *file,
                int line) {
    if (!(fabs(got - wanted) <= tolerance))
        _ck_assert_failed(file, line, "", "%s is %.9g, not within %.3g of %.9g. %s", name, got,
                          tolerance, wanted, current_case);
}

void check_same_bits(const float *got, const float *wanted, size_t count, const char *name,
                     const char *file, int line) {
    for (size_t i = 0; i < count; i++)
        if (memcmp(&got[i], &wanted[i], sizeof *got) != 0)
            _ck_assert_failed(file, line, "", "cell %zu of %s is %.9g, not %.9g. %s", i, name,
                              (double)got[i], (double)wanted[i], current_case);
}

/* Regions are mapped once and handed out in turn, since a sweep asks for thousands of buffers. */
#define REGION_BYTES ((size_t)4 << 20)
static unsigned char *regions[64];
static size_t regions_in_use;

float *fenced_floats(size_t count) {
    const size_t bytes = count * sizeof(float);
    ASSERT_THAT(bytes <= REGION_BYTES && regions_in_use < MINIML_COUNT(regions));
    unsigned char **region = &regions[regions_in_use++];
    if (!*region) {
        const size_t page = (size_t)sysconf(_SC_PAGESIZE);
        *region = mmap(NULL, REGION_BYTES + page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ASSERT_THAT(*region != MAP_FAILED);
        ASSERT_THAT(mprotect(*region + REGION_BYTES, page, PROT_NONE) == 0);
    }
    return memset(*region + REGION_BYTES - bytes, 0xFF, bytes);
}

void release_fenced(void) {
    regions_in_use = 0;
}

bool is_guard(float cell) {
    const uint32_t guard = UINT32_MAX;
    return memcmp(&cell, &guard, sizeof cell) == 0;
}

miniml_cells fenced_cells(size_t rows, size_t width) {
    const size_t stride = miniml_padded(width) + MINIML_LINE;
    return (miniml_cells){fenced_floats(rows * stride - MINIML_LINE), rows, width, stride};
}

miniml_cells random_cells(uint64_t *state, size_t rows, size_t width, float size,
                          float zero_share) {
    const miniml_cells cells = fenced_cells(rows, width);
    for (size_t r = 0; r < rows; r++) {
        float *row = cell_at(&cells, r, 0);
        random_fill(state, row, width, zero_share);
        for (size_t j = 0; j < miniml_padded(width); j++)
            row[j] = j < width ? row[j] * size : 0;
    }
    return cells;
}

miniml_cells copy_of_cells(const miniml_cells *cells) {
    const miniml_cells copy = fenced_cells(cells->rows, cells->width);
    memcpy(copy.values, cells->values, (cells->rows * cells->stride - MINIML_LINE) * sizeof(float));
    return copy;
}

void check_padding(const miniml_cells *cells) {
    const size_t padded = miniml_padded(cells->width);
    for (size_t r = 0; r < cells->rows; r++) {
        for (size_t j = cells->width; j < padded; j++)
            ASSERT_NEAR(*cell_at(cells, r, j), 0, 0);
        for (size_t j = padded; j < cells->stride && r + 1 < cells->rows; j++)
            ASSERT_THAT(is_guard(*cell_at(cells, r, j)));
    }
}

bool kernels_fuse(const miniml_kernels *kernels) {
    const float factor = 1 + 0x1p-13F;
    const float rounded_square = -(1 + 0x1p-12F);
    float lost = 0;
    kernels->combine(&lost, &rounded_square, &factor, factor, MINIML_ADD_MULTIPLE, 1);
    return lost != 0;
}

void sweep_kernels(kernel_check *check, size_t cases) {
    for (size_t number = 0; number < cases; number++) {
        miniml_cells fastest = {0};
        const miniml_kernels *kernels = NULL;
        for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
            uint64_t state = number;
            describe_case("Case %zu on %s.", number, kernels->name);
            const miniml_cells result = check(kernels, number, &state);
            fastest = i == 0 ? result : fastest;
            for (size_t r = 0; r < result.rows && kernels_fuse(kernels); r++)
                ASSERT_SAME_BITS(cell_at(&result, r, 0), cell_at(&fastest, r, 0), result.width);
        }
        release_fenced();
    }
}
