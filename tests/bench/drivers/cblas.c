/* Repeats a row-major product through the cblas_sgemm of any BLAS. */
#include <stddef.h>

enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

typedef void sgemm_function(int order, int form_a, int form_b, int m, int n, int k, float alpha,
                            const float *a, int stride_a, const float *b, int stride_b, float beta,
                            float *c, int stride_c);

int multiply(size_t count, size_t rows, size_t columns, size_t depth, size_t transpose,
             const float *a, const float *b, float *c, sgemm_function *sgemm) {
    int m = (int)rows, n = (int)columns, k = (int)depth;
    int turn_a = (transpose & 1) != 0, turn_b = (transpose & 2) != 0;
    while (count--)
        sgemm(ROW_MAJOR, turn_a ? TRANSPOSED : AS_IT_IS, turn_b ? TRANSPOSED : AS_IT_IS, m, n, k, 1,
              a, turn_a ? m : k, b, turn_b ? k : n, 0, c, n);
    return 0;
}
