/* Choosing kernels, and cutting a product among a team. */
#include "support/numbers.h"

#include "kernels/product.h"

START_TEST(the_fastest_kernels_are_the_default) {
    unsetenv("MINIML_ISA");
    ck_assert_str_eq(miniml_isa(), miniml_kernels_usable(0)->name);
    setenv("MINIML_ISA", "", 1);
    ck_assert_str_eq(miniml_isa(), miniml_kernels_usable(0)->name);
}
END_TEST

START_TEST(the_environment_forces_any_usable_kernels) {
    const miniml_kernels *kernels = NULL;
    for (size_t i = 0; (kernels = miniml_kernels_usable(i)) != NULL; i++) {
        miniml_runtime runtime;
        setenv("MINIML_ISA", kernels->name, 1);
        ASSERT_OK(miniml_runtime_init(&runtime, NULL, &error));
        ck_assert_ptr_eq(runtime.kernels, kernels);
        ck_assert_str_eq(miniml_isa(), kernels->name);
        ck_assert(kernels == &miniml_kernels_portable || kernels_fuse(kernels));
    }
    ck_assert_str_eq(miniml_isa(), "portable");
}
END_TEST

START_TEST(kernels_that_cannot_run_are_refused_by_name) {
    miniml_matrix *matrix = NULL;
    miniml_model *model = NULL;
    setenv("MINIML_ISA", "altivec", 1);
    ck_assert_ptr_null(miniml_isa());
    ASSERT_FAILS(miniml_matrix_create(&matrix, 1, 1, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "MINIML_ISA");
    ASSERT_FAILS(miniml_model_create(&model, NULL, &error), MINIML_ERROR_ARGUMENT, "MINIML_ISA");
    unsetenv("MINIML_ISA");
}
END_TEST

START_TEST(small_jobs_get_no_threads) {
    const miniml_runtime runtime = {.threads = 8};
    ck_assert_ptr_null(miniml_runtime_team(&runtime, 30 * 100 * 32));
}
END_TEST

static void visit(const void *context, miniml_patch patch, size_t member) {
    const miniml_cells *visits = context;
    ASSERT_THAT(member < 7 && patch.rows > 0 && patch.column % 64 == 0);
    ASSERT_THAT(patch.width == miniml_min(64, visits->width - patch.column));
    for (size_t r = 0; r < patch.rows; r++)
        for (size_t j = 0; j < patch.width; j++)
            *cell_at(visits, patch.row + r, patch.column + j) += 1;
}

START_TEST(patches_cover_each_cell_once) {
    static const size_t sides[] = {1, 5, 13, 64, 65, 128, 600};
    const miniml_allocator allocator = {0};
    miniml_team *team = miniml_team_start(&allocator, (size_t)_i + 1, 7);
    uint64_t state = 0;
    for (size_t i = 0; i < 49; i++) {
        const miniml_cells visits = random_cells(&state, sides[i / 7], sides[i % 7], 1, 1);
        miniml_cover(team, visits.rows, visits.width, 64, visit, &visits);
        check_padding(&visits);
        for (size_t at = 0; at < visits.rows * visits.width; at++)
            ASSERT_NEAR(*cell_at(&visits, at / visits.width, at % visits.width), 1, 0);
        release_fenced();
    }
    miniml_team_stop(team);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("runtime", the_fastest_kernels_are_the_default,
                         the_environment_forces_any_usable_kernels,
                         kernels_that_cannot_run_are_refused_by_name, small_jobs_get_no_threads);
    suite_add_loop(suite, patches_cover_each_cell_once, 7);
    return suite;
}
