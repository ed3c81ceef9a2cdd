#include "kernels/vector.h"

#ifdef MINIML_X86

#ifdef MINIML_SIMDE /* for testing these kernels on a CPU that lacks AVX-512 */
#include "support/simde_avx512.h"
#else
#include "kernels/vector_x86.h"
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma,bmi,popcnt,prfchw"))),        \
                             apply_to = function)
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC target("avx512f,avx2,fma,bmi,popcnt,prfchw")
#endif
#endif

#include "kernels/vector_avx512.h"

#define KERNEL_TABLE miniml_kernels_avx512
#include "kernels/template_table.h"

#if !defined(MINIML_SIMDE) && defined(__clang__)
#pragma clang attribute pop
#elif !defined(MINIML_SIMDE) && defined(__GNUC__)
#pragma GCC pop_options
#endif

#endif
