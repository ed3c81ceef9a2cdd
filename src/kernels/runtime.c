#include "kernels/runtime.h"

#include "base/memory.h"
#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

#if defined(MINIML_X86) && defined(MINIML_MICROSOFT_C)

static bool has_all(unsigned long long word, unsigned bits) {
    return (word & bits) == bits;
}

/* The CPU must have the instructions, and the system must save their registers. */
static void ask_cpu(bool *avx2, bool *avx512) {
    enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28, BMI = 1 << 3, AVX2 = 1 << 5 };
    enum { AVX512F = 1 << 16, SAVES_YMM = 0x06, SAVES_ZMM = 0xE0 };
    int words[4];
    __cpuid(words, 1);
    *avx2 = *avx512 = false;
    if (!has_all((unsigned)words[2], FMA | OSXSAVE | AVX))
        return;
    const unsigned long long saved = _xgetbv(0);
    __cpuidex(words, 7, 0);
    *avx2 = has_all(saved, SAVES_YMM) && has_all((unsigned)words[1], BMI | AVX2);
    *avx512 = *avx2 && has_all(saved, SAVES_ZMM) && has_all((unsigned)words[1], AVX512F);
}

#elif defined(MINIML_X86)

static void ask_cpu(bool *avx2, bool *avx512) {
    __builtin_cpu_init();
    *avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
            __builtin_cpu_supports("bmi");
#ifdef MINIML_SIMDE
    *avx512 = *avx2;
#else
    *avx512 = *avx2 && __builtin_cpu_supports("avx512f");
#endif
}

#endif

const miniml_kernels *miniml_kernels_usable(size_t index) {
    const miniml_kernels *usable[3];
    size_t count = 0;
#ifdef MINIML_X86
    bool avx2 = false, avx512 = false;
    ask_cpu(&avx2, &avx512);
    if (avx512)
        usable[count++] = &miniml_kernels_avx512;
    if (avx2)
        usable[count++] = &miniml_kernels_avx2;
#endif
#ifdef MINIML_ARM
    usable[count++] = &miniml_kernels_neon;
#endif
    usable[count++] = &miniml_kernels_portable;
    return index < count ? usable[index] : NULL;
}

static const miniml_kernels *chosen_kernels(void) {
    const char *forced = getenv("MINIML_ISA");
    for (size_t i = 0;; i++) {
        const miniml_kernels *kernels = miniml_kernels_usable(i);
        if (!kernels || !forced || !*forced || strcmp(forced, kernels->name) == 0)
            return kernels;
    }
}

const char *miniml_isa(void) {
    const miniml_kernels *kernels = chosen_kernels();
    return kernels ? kernels->name : NULL;
}

miniml_status miniml_runtime_init(miniml_runtime *runtime, const miniml_options *options,
                                  miniml_error *error) {
    *runtime = (miniml_runtime){.kernels = chosen_kernels()};
    if (!runtime->kernels)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "MINIML_ISA names kernels that cannot run here; unset it, or try %s",
                           miniml_kernels_usable(0)->name);
    if (!options)
        return MINIML_OK;
    MINIML_TRY(miniml_options_check_size(options, error));
    if (!options->allocator.allocate != !options->allocator.release)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "an allocator needs both allocate and release");
    runtime->allocator = options->allocator;
    runtime->threads = options->threads;
    if (options->size > offsetof(miniml_options, pool))
        runtime->pool = options->pool;
    return MINIML_OK;
}

miniml_status miniml_options_check_size(const miniml_options *options, miniml_error *error) {
    if (options->size < offsetof(miniml_options, layer_count) || options->size > sizeof *options)
        return MINIML_FAIL(error, MINIML_ERROR_ARGUMENT,
                           "the options did not come from this library's miniml_options_init");
    return MINIML_OK;
}

/* ---- Threads ---- */

struct miniml_pool {
    miniml_team *team;
};

miniml_status miniml_pool_create(miniml_pool **pool, const miniml_options *options,
                                 miniml_error *error) {
    MINIML_REQUIRE_OUT(pool, error);
    miniml_runtime runtime;
    MINIML_TRY(miniml_runtime_init(&runtime, options, error));
    *pool = miniml_allocate(&runtime.allocator, 1, sizeof **pool);
    if (!*pool)
        return MINIML_NO_MEMORY(error);
    (*pool)->team = miniml_team_start(&runtime.allocator, runtime.threads, MINIML_MAX_THREADS);
    return MINIML_OK;
}

void miniml_pool_free(miniml_pool *pool) {
    if (pool)
        miniml_team_stop(pool->team);
    miniml_release(pool);
}

static size_t threads_for(double work, double work_each, size_t limit) {
    const size_t most = limit ? miniml_min(limit, MINIML_MAX_THREADS) : MINIML_MAX_THREADS;
    return work < work_each * (double)most ? (size_t)(work / work_each) : most;
}

miniml_team *miniml_runtime_team(const miniml_runtime *runtime, double work) {
    if (runtime->pool) {
        miniml_team *pooled = runtime->pool->team;
        if (!pooled ||
            miniml_team_borrow(pooled, threads_for(work, MINIML_WORK_PER_LOAN, runtime->threads)))
            return pooled;
    }
    return miniml_team_start(&runtime->allocator, runtime->threads,
                             threads_for(work, MINIML_WORK_PER_THREAD, runtime->threads));
}
