#include "kernels/vector.h"

#ifdef MINIML_X86

#include "kernels/vector_x86.h"
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,popcnt,prfchw"))),                \
                             apply_to = function)
#elif defined(__GNUC__)
#pragma GCC push_options
#pragma GCC target("avx2,fma,bmi,popcnt,prfchw")
#endif

#include "kernels/vector_avx2.h"

#define KERNEL_TABLE miniml_kernels_avx2
#include "kernels/template_table.h"

#ifdef __clang__
#pragma clang attribute pop
#elif defined(__GNUC__)
#pragma GCC pop_options
#endif

#endif
