/* Setting, checking and printing options, and structs from other versions of the header. */
#include "support/numbers.h"
#include "support/problem.h"

#include "models/options.h"

START_TEST(sets_each_type_of_field_from_text) {
    miniml_options options = parsed_options(
        "autoencoder scale=tfidf rate=2.5e-3 batch=full epochs=12 seed=18446744073709551615 "
        "shuffle=0 balanced=yes header=auto dropout=auto threads=auto");
    const char *column = "price";
    ASSERT_OK(miniml_options_set(&options, "layers", "1000, 500,50", &error));
    ASSERT_OK(miniml_options_set(&options, "target", column, &error));
    ck_assert(options.layer_count == 3 && options.layers[1] == 500 && options.layers[2] == 50);
    ck_assert(options.scale == MINIML_SCALE_TFIDF && options.rate == 2.5e-3);
    ck_assert(options.batch == MINIML_FULL_BATCH && options.epochs == 12 && options.threads == 0);
    ck_assert(options.seed == UINT64_MAX && !options.shuffle && options.balanced);
    ck_assert(options.header == MINIML_AUTO && options.dropout == MINIML_AUTO);
    ck_assert_ptr_eq(options.target, column);
}
END_TEST

START_TEST(bad_text_is_refused_with_what_the_option_takes) {
    static const char *const cases[][3] = {
        {"colour", "red", "no option \"colour\""},
        {"activation", "softmax", "linear, relu, sigmoid or tanh, not \"softmax\""},
        {"activation", "auto", "activation"},
        {"scale", "", "(or auto)"},
        {"layers", "10,,5", "widths"},
        {"layers", "10,0", "widths"},
        {"layers", "10,", "widths"},
        {"layers", "99999999999999999999", "widths"},
        {"layers", "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "up to 16"},
        {"epochs", "-1", "whole number"},
        {"epochs", "1.5", "whole number"},
        {"batch", "2147483648", "whole number"},
        {"seed", "18446744073709551616", "whole number"},
        {"rate", "0", "above 0"},
        {"rate", "-1", "above 0"},
        {"rate", "0,1", "not \"0,1\""},
        {"rate", "nan", "rate"},
        {"rate", "", "rate"},
        {"dropout", "1", "below 1"},
        {"patience", "auto", "patience"},
    };
    const miniml_options before = parsed_options("classifier");
    miniml_options options = before;
    for (size_t i = 0; i < MINIML_COUNT(cases); i++)
        ASSERT_FAILS(miniml_options_set(&options, cases[i][0], cases[i][1], &error),
                     MINIML_ERROR_ARGUMENT, cases[i][2]);
    ASSERT_NAMES_NULL(miniml_options_set(NULL, "seed", "1", &error), "options");
    ASSERT_NAMES_NULL(miniml_options_set(&options, NULL, "1", &error), "name");
    ASSERT_NAMES_NULL(miniml_options_set(&options, "seed", NULL, &error), "value");
    ck_assert_mem_eq(&options, &before, sizeof options);
}
END_TEST

#define ASSERT_REFUSES(field, value, text)                                                         \
    do {                                                                                           \
        miniml_options options = parsed_options("classifier");                                     \
        miniml_model *model = NULL;                                                                \
        options.field = (value);                                                                   \
        ASSERT_FAILS(miniml_model_create(&model, &options, &error), MINIML_ERROR_ARGUMENT, text);  \
    } while (0)

START_TEST(a_field_out_of_range_is_named_when_a_model_is_made) {
    ASSERT_REFUSES(preset, 99, "preset");
    ASSERT_REFUSES(layer_count, SIZE_MAX, "layers");
    ASSERT_REFUSES(layers[0], SIZE_MAX / 2, "layers");
    ASSERT_REFUSES(activation, MINIML_AUTO, "activation");
    ASSERT_REFUSES(optimizer, 3, "optimizer");
    ASSERT_REFUSES(epochs, SIZE_MAX, "epochs");
    ASSERT_REFUSES(batch, SIZE_MAX - 1, "batch");
    ASSERT_REFUSES(rate, (double)NAN, "rate");
    ASSERT_REFUSES(l2, (double)INFINITY, "l2");
    ASSERT_REFUSES(validation, 1, "validation");
    ASSERT_REFUSES(masking_noise, -0.5, "masking_noise");
    ASSERT_REFUSES(allocator.release, counting_allocator(NULL).release, "allocator");
    ASSERT_REFUSES(size, 0, "miniml_options_init");
    ASSERT_REFUSES(size, sizeof(miniml_options) + 8, "miniml_options_init");
}
END_TEST

START_TEST(saved_options_print_as_text_that_reads_back_the_same) {
    miniml_options options;
    miniml_options copy;
    miniml_options_init(&options, (miniml_preset)_i);
    miniml_options_init(&copy, (miniml_preset)(5 - _i));
    options.seed = UINT64_MAX;
    options.momentum = 1.0 / 3;
    for (size_t layer = 0; _i == 1 && layer < MINIML_MAX_LAYERS; options.layer_count = ++layer)
        options.layers[layer] = 16777216;
    size_t i = 0;
    for (char text[MINIML_OPTION_TEXT_SIZE]; miniml_options_name(i); i++) {
        ck_assert_uint_gt(strlen(miniml_options_help(i)), 10);
        if (miniml_options_text(&options, i, text))
            ASSERT_OK(miniml_options_set(&copy, miniml_options_name(i), text, &error));
    }
    ck_assert_ptr_null(miniml_options_help(i));
    ck_assert_mem_eq(&copy, &options, sizeof options);
}
END_TEST

START_TEST(values_have_words) {
    ck_assert_str_eq(miniml_options_word("scale", MINIML_SCALE_TFIDF), "tfidf");
    ck_assert_str_eq(miniml_options_word("scale", MINIML_AUTO), "auto");
    ck_assert(!miniml_options_word("scale", 4) && !miniml_options_word("rate", 0));
    ck_assert(!miniml_options_word("colour", 0) && !miniml_options_word(NULL, 0));
}
END_TEST

/* The struct ends at a fence, as a program built against an older header would have it. */
START_TEST(a_smaller_struct_works_and_the_fields_that_it_lacks_are_the_presets) {
    const size_t size = offsetof(miniml_options, epochs);
    miniml_options *older = (void *)fenced_floats(size / sizeof(float));
    const problem p = new_problem(30, 4, 2, 0, 1);
    miniml_options_init_sized(older, size, MINIML_PRESET_CLASSIC_CLASSIFIER);
    ASSERT_OK(miniml_options_set(older, "seed", "5", &error));
    ASSERT_FAILS(miniml_options_set(older, "epochs", "5", &error), MINIML_ERROR_ARGUMENT, "epochs");
    miniml_model *model = model_with(older);
    miniml_model_get_options_sized(model, older, size);
    ASSERT_OK(miniml_model_set_options(model, older, &error));
    ASSERT_OK(miniml_model_fit(model, p.data, NULL, &error));
    ck_assert(same_file(model, fitted_model("classic-classifier seed=5", p.data)));

    miniml_matrix *matrix = NULL;
    ASSERT_OK(miniml_matrix_create(&matrix, 1, 1, older, &error));
    miniml_matrix_free(matrix);
}
END_TEST

START_TEST(a_larger_struct_works_too) {
    struct {
        miniml_options known;
        size_t added;
    } newer = {.added = 9};
    miniml_options_init_sized(&newer.known, sizeof newer, MINIML_PRESET_REGRESSOR);
    miniml_options_init_sized(NULL, sizeof newer, MINIML_PRESET_REGRESSOR);
    ck_assert(newer.added == 0 && miniml_model_regressor(model_with(&newer.known)));
}
END_TEST

START_TEST(a_model_keeps_its_allocator_and_none_of_the_callers_text) {
    allocation_counter counter = {0};
    miniml_options options = parsed_options("classifier epochs=7");
    options.allocator = counting_allocator(&counter);
    options.target = "label";
    miniml_model *model = model_with(&options);
    miniml_model_get_options(model, &options);
    ck_assert(options.epochs == 7 && !options.target);
    ASSERT_OK(miniml_model_set_options(model, NULL, &error));
    miniml_model_get_options(model, &options);
    ck_assert(options.epochs == 0 && options.allocator.context == &counter);
    miniml_model_get_options(NULL, &options);
    ck_assert_ptr_null(options.allocator.context);
    release_held();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("options", sets_each_type_of_field_from_text,
              bad_text_is_refused_with_what_the_option_takes,
              a_field_out_of_range_is_named_when_a_model_is_made, values_have_words,
              a_smaller_struct_works_and_the_fields_that_it_lacks_are_the_presets,
              a_larger_struct_works_too, a_model_keeps_its_allocator_and_none_of_the_callers_text);
    suite_add_loop(suite, saved_options_print_as_text_that_reads_back_the_same, 6);
    return suite;
}
