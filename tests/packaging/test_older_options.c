/* A program built against an older header has a shorter miniml_options. Here that struct ends at
 * the edge of a forbidden page, so touching one byte too many ends the test. */
#include "support/support.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* As if the struct had ended before each of these fields. */
static const size_t older_sizes[] = {offsetof(miniml_options, layer_count),
                                     offsetof(miniml_options, seed), offsetof(miniml_options, rate),
                                     offsetof(miniml_options, target),
                                     offsetof(miniml_options, format)};

static const char *const table = "a,b,kind\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n";

static miniml_options *guarded_options(size_t size) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    miniml_options *options = (void *)(pages + page - size);
    miniml_options_init_sized(options, size, MINIML_PRESET_CLASSIFIER);
    return options;
}

/* Goes through the calls that take options, and saves the model. */
static const char *read_fit_and_save(miniml_options *options, const char *name) {
    const char *data_path = scratch_text("data.csv", table), *path = scratch_path(name);
    miniml_dataset *data = NULL, *again = NULL;
    miniml_model *model = NULL, *loaded = NULL;
    miniml_pca *pca = NULL;
    miniml_matrix *zeros = NULL;
    ASSERT_OK(miniml_options_set(options, "threads", "1", &error));
    ASSERT_OK(miniml_matrix_create(&zeros, 2, 2, options, &error));
    ASSERT_OK(miniml_dataset_read(&data, data_path, options, &error));
    ASSERT_OK(miniml_pca_fit(&pca, miniml_dataset_contents(data)->inputs, 1, options, &error));
    ASSERT_OK(miniml_model_create(&model, options, &error));
    miniml_model_get_options_sized(model, options, options->size);
    ASSERT_OK(miniml_model_set_options(model, options, &error));
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    ASSERT_OK(miniml_model_save(model, path, &error));
    ASSERT_OK(miniml_model_load(&loaded, path, options, &error));
    ASSERT_OK(miniml_dataset_read_for(&again, data_path, loaded, options, &error));

    miniml_dataset_free(again);
    miniml_dataset_free(data);
    miniml_model_free(loaded);
    miniml_model_free(model);
    miniml_pca_free(pca);
    miniml_matrix_free(zeros);
    return path;
}

START_TEST(fields_that_a_program_lacks_take_their_defaults) {
    miniml_options current;
    miniml_options_init(&current, MINIML_PRESET_CLASSIFIER);
    miniml_options *older = guarded_options(older_sizes[_i]);

    size_t size = 0, expected_size = 0;
    const char *expected = file_contents(read_fit_and_save(&current, "current"), &expected_size);
    const char *bytes = file_contents(read_fit_and_save(older, "older"), &size);
    ck_assert_uint_eq(older->size, older_sizes[_i]);
    ck_assert(size == expected_size && memcmp(bytes, expected, size) == 0);
}
END_TEST

START_TEST(a_field_that_a_program_lacks_cannot_be_set_by_name) {
    miniml_options *older = guarded_options(offsetof(miniml_options, rate));
    ASSERT_OK(miniml_options_set(older, "epochs", "3", &error));
    ASSERT_FAILS(miniml_options_set(older, "rate", "0.5", &error), MINIML_ERROR_ARGUMENT, "rate");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("older options", a_field_that_a_program_lacks_cannot_be_set_by_name);
    suite_add_loop(suite, fields_that_a_program_lacks_take_their_defaults,
                   MINIML_COUNT(older_sizes));
    return suite;
}
