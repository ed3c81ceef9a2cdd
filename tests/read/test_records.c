/* A record gives what the same row of a file would. */
#include "support/datasets.h"

#include <math.h>

#define HEADER "n,note,a,c,d,y\n"

static allocation_counter counter;

/* The model is saved and loaded, so its schema is too. */
static miniml_model *loaded_model(const char *settings) {
    static const char table[] = HEADER "p,win a prize,$1,red,2024-01-01 10:00,bad\n"
                                       "q,see you soon,,7,2024-03-05 11:30,good\n"
                                       "r,win now,4,red,NA,bad\n"
                                       "s,,9,blue,2026-01-09 02:00,good\n";
    miniml_options options = options_from(settings);
    options.allocator = counting_allocator(&counter);
    miniml_dataset *data;
    miniml_model *model;
    ASSERT_OK(miniml_dataset_read_memory(&data, table, sizeof table - 1, NULL, &options, &error));
    ASSERT_OK(miniml_model_create(&model, &options, &error));
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    ASSERT_OK(miniml_model_save(model, scratch_path("model"), &error));
    miniml_model_free(model);
    miniml_dataset_free(data);
    ASSERT_OK(miniml_model_load(&model, scratch_path("model"), &options, &error));
    return model;
}

START_TEST(gives_the_bits_of_a_file_with_no_allocation) {
    static const char file[] = HEADER "t,Win soon!,2.5,RED,2025-06-07 08:09,\n"
                                      "u,,,7,,\n"
                                      "v,you,0.1,green,5 Jan 2030,\n";
    const miniml_field rows[][5] = {
        {{"d", "2025-06-07 08:09", 0},
         {"c", " RED ", 0},
         {"A", "$2.50", 0},
         {"note", "Win soon!", 0},
         {"n", "t", 0}},
        {{"c", NULL, 7}, {"a", NULL, NAN}},
        {{"note", "you", 0}, {"a", NULL, 0.1}, {"c", "green", 0}, {"d", "5 Jan 2030", 0}}};
    const size_t counts[] = {5, 2, 4};
    miniml_model *model =
        loaded_model(_i ? "id=n&text=note&epochs=9" : "id=n&ignore=note&epochs=9");
    miniml_dataset *data;
    miniml_matrix *wanted;
    miniml_record *record;
    ASSERT_OK(miniml_dataset_read_memory(&data, file, sizeof file - 1, model, NULL, &error));
    ASSERT_OK(miniml_model_run(&wanted, model, MINIML_OUTPUT_SCALED,
                               miniml_dataset_contents(data)->inputs, &error));
    ASSERT_OK(miniml_record_create(&record, model, &error));
    const size_t calls = counter.calls;
    for (size_t row = 0; row < 3; row++) {
        static float got[5000];
        ASSERT_OK(miniml_record_set(record, rows[row], counts[row], &error));
        ASSERT_OK(miniml_record_run(record, MINIML_OUTPUT_SCALED, got, &error));
        ck_assert(!memcmp(got, miniml_matrix_row(wanted, row),
                          miniml_matrix_columns(wanted) * sizeof *got));
        ck_assert_pstr_eq(miniml_record_unseen(record, 0), row == 2 ? "c" : NULL);
    }
    ck_assert_uint_eq(counter.calls, calls);
    miniml_record_free(record);
    miniml_matrix_free(wanted);
    miniml_dataset_free(data);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(names_a_wrong_field) {
    const miniml_field fields[] = {{"b", "1", 0},          {"a", "x", 0}, {"a", NULL, 1e39},
                                   {"d", "01/02/2024", 0}, {"c", "", 0},  {"C", "", 0}};
    miniml_model *model = loaded_model("id=n&ignore=note&epochs=1");
    miniml_record *record;
    float answer[2];
    for (size_t i = 1; i <= 2; i++) {
        counter.fail_at = counter.calls + i;
        ASSERT_FAILS(miniml_record_create(&record, model, &error), MINIML_ERROR_MEMORY, "memory");
    }
    ASSERT_OK(miniml_record_create(&record, model, &error));
    ASSERT_OK(miniml_record_set(record, NULL, 0, &error));
    ASSERT_FAILS(miniml_record_set(record, fields, 1, &error), MINIML_ERROR_ARGUMENT,
                 "no column \"b\"");
    ASSERT_FAILS(miniml_record_set(record, fields + 1, 1, &error), MINIML_ERROR_DATA, "not \"x\"");
    ASSERT_FAILS(miniml_record_set(record, fields + 2, 1, &error), MINIML_ERROR_DATA, "float32");
    ASSERT_FAILS(miniml_record_set(record, fields + 3, 1, &error), MINIML_ERROR_DATA, "a date");
    ASSERT_FAILS(miniml_record_set(record, fields + 4, 2, &error), MINIML_ERROR_ARGUMENT, "twice");
    ASSERT_FAILS(miniml_record_run(record, MINIML_OUTPUT_ANSWER, answer, &error),
                 MINIML_ERROR_ARGUMENT, "no row");
    miniml_record_free(record);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("records", names_a_wrong_field);
    suite_add_loop(suite, gives_the_bits_of_a_file_with_no_allocation, 2);
    return suite;
}
