/* Repeats a row-major product through a kernel that LIBXSMM generates for its shape, which is
 * looked up once. LIBXSMM is column-major, so the operands change places. Its kernels cannot
 * transpose B, so its own routine does that into `room`. Returns 1 if it has no such kernel. */
#include <libxsmm.h>

int multiply(size_t count, size_t rows, size_t columns, size_t depth, size_t transpose,
             const float *a, const float *b, float *c, float *room) {
    const int m = (int)rows, n = (int)columns, k = (int)depth;
    const int turn_a = (transpose & 1) != 0, turn_b = (transpose & 2) != 0;
    const int stride_a = turn_a ? m : k, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
    const int flags = turn_a ? LIBXSMM_GEMM_FLAG_TRANS_B : 0;
    const float alpha = 1, beta = 0;
    libxsmm_smmfunction kernel =
        libxsmm_smmdispatch(n, m, k, &n, &stride_a, &n, &alpha, &beta, &flags, &prefetch);
    if (!kernel)
        return 1;
    while (count--) {
        if (turn_b)
            libxsmm_otrans(room, b, sizeof *b, k, n, k, n);
        kernel(turn_b ? room : b, a, c);
    }
    return 0;
}
