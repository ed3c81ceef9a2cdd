/* The x86 intrinsics, for a file that names its instructions function by function. */
#include <immintrin.h>

/* clang-cl's own list leaves out those that the command line does not turn on. */
#if defined(__clang__) && defined(_MSC_VER)
/* clang-format off */
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#include <avx512fintrin.h>
/* clang-format on */
#endif

/* GCC for Windows keeps vectors on a stack that is aligned to 16 bytes, yet moves them as if it
 * were aligned to their size (GCC bug 54412). So the assembler is told to use unaligned moves. */
#if defined(_WIN32) && defined(__GNUC__) && !defined(__clang__)
__asm__(".ifndef .Lminiml_unaligned\n"
        ".set .Lminiml_unaligned, 1\n"
        ".macro vmovaps operands:vararg\n vmovups \\operands\n .endm\n"
        ".macro vmovapd operands:vararg\n vmovupd \\operands\n .endm\n"
        ".macro vmovdqa operands:vararg\n vmovdqu \\operands\n .endm\n"
        ".macro vmovdqa32 operands:vararg\n vmovdqu32 \\operands\n .endm\n"
        ".macro vmovdqa64 operands:vararg\n vmovdqu64 \\operands\n .endm\n"
        ".endif");
#endif
