/* Schemas: their saved form, copies and agreement; and how they follow rows into views. */
#include "support/datasets.h"

#include "base/memory.h"
#include "data/dataset.h"
#include "store/schema_json.h"

static const miniml_allocator standard = {NULL, NULL, NULL};

#define TABLE "n,a,c,y\np,1,r\xe9,cat\nq,2,b,dog\n"

/* This pins the saved form of TABLE's schema. */
static const char saved[] =
    "{\"names\":[\"n\",\"a\",\"c\",\"y\"],\"columns\":[{\"role\":\"id\"},"
    "{\"role\":\"number\",\"slot\":0,\"fill\":1.5},"
    "{\"role\":\"text\",\"slot\":1,\"categories\":[\"b\",\"r\\udce9\"]},"
    "{\"role\":\"target\",\"slot\":0}],"
    "\"target_names\":[\"y\"],\"labels\":[\"cat\",\"dog\"],\"number_labels\":false}";
static const char saved_libsvm[] = "{\"names\":[],\"columns\":[],\"index_base\":0,"
                                   "\"target_names\":[],\"labels\":[],\"number_labels\":true}";

static miniml_dataset *read_text(const char *text, const char *settings) {
    const miniml_options options = options_from(settings);
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_read(&data, scratch_text("data", text), &options, &error));
    return data;
}

static void check_saved(const miniml_schema *schema, const char *wanted) {
    miniml_buffer text = miniml_buffer_start(&standard);
    miniml_json_writer json = {&text, false};
    miniml_schema_write(&json, NULL, schema);
    ck_assert_str_eq(text.bytes, wanted);
    miniml_buffer_release(&text);
}

static miniml_status load(miniml_schema **schema, const char *text, size_t inputs,
                          const miniml_allocator *allocator, miniml_error *error) {
    miniml_json *root;
    ck_assert(!miniml_json_parse(&root, text, strlen(text), &standard, error));
    const miniml_status status = miniml_schema_read(schema, root, inputs, allocator, error);
    miniml_release(root);
    return status;
}

START_TEST(saves_loads_and_copies_whatever_allocation_fails) {
    const char *wanted = _i ? saved_libsvm : saved;
    miniml_dataset *data = _i ? read_text("1 0:1 2:1\n", "") : read_text(TABLE, "id=n");
    check_saved(data->schema, wanted);
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t fail_at = 1; status == MINIML_ERROR_MEMORY; fail_at++) {
        allocation_counter counter = {.fail_at = fail_at};
        const miniml_allocator allocator = counting_allocator(&counter);
        miniml_schema *loaded, *copy = NULL;
        status = load(&loaded, wanted, 3, &allocator, NULL);
        if (!status)
            status = miniml_schema_copy(&copy, loaded, &allocator, NULL);
        if (!status) {
            check_saved(copy, wanted);
            ASSERT_OK(miniml_schema_agree(data->schema, copy, true, &error));
            ck_assert_pstr_eq(miniml_schema_input_name(copy, 1), _i ? NULL : "c=b");
        }
        miniml_schema_free(loaded);
        miniml_schema_free(copy);
        ASSERT_NO_LEAKS(&counter);
    }
    ck_assert_int_eq(status, MINIML_OK);
    miniml_dataset_free(data);
}
END_TEST

START_TEST(refuses_a_damaged_schema) {
    const char *const changes[][3] = {{"\"columns\"", "\"rows\"", "columns"},
                                      {"\"a\",", "\"n\",", "names"},
                                      {"\"a\",", "", "names"},
                                      {"\"id\"", "\"key\"", "role"},
                                      {"\"target\"", "\"id\"", "role"},
                                      {"\"slot\":1", "\"slot\":0", "misplaces"},
                                      {"\"slot\":1", "\"slot\":2", "misplaces"},
                                      {"\"slot\":1", "\"slot\":-1", "slot"},
                                      {"\"slot\":0}", "\"slot\":1}", "slot"},
                                      {"1.5", "1e99", "fill"},
                                      {"\"b\",", "", "makes 2 inputs"},
                                      {"\"b\",\"r\\udce9\"", "", "categories"},
                                      {"\"cat\"", "7", "labels"},
                                      {"false", "true", "number_labels"}};
    for (size_t i = 0; i < MINIML_COUNT(changes); i++) {
        char text[sizeof saved + 16];
        const char *at = strstr(saved, changes[i][0]);
        miniml_schema *schema;
        (void)snprintf(text, sizeof text, "%.*s%s%s", (int)(at - saved), saved, changes[i][1],
                       at + strlen(changes[i][0]));
        ASSERT_FAILS(load(&schema, text, 3, &standard, &error), MINIML_ERROR_FORMAT, changes[i][2]);
    }
}
END_TEST

START_TEST(finds_files_that_mean_something_else) {
    const char *const pairs[][3] = {{"a,b,y\n1,2,0\n", "b,a,y\n1,2,0\n", "another name"},
                                    {"c,y\nu,0\nv,1\n", "c,y\nu,0\nw,1\n", "other categories"},
                                    {"a,y\n1,cat\n2,dog\n", "a,y\n1,dog\n", "label 0 is \"dog\""},
                                    {"a,y\n1,cat\n2,dog\n", "a,y\n1,0\n", "text in one file"},
                                    {"1 0:1 1:1\n", "1 2:1\n", "counts its columns from 1"}};
    for (size_t i = 0; i < MINIML_COUNT(pairs); i++) {
        miniml_dataset *a = read_text(pairs[i][0], ""), *b = read_text(pairs[i][1], "");
        ASSERT_FAILS(miniml_schema_agree(a->schema, b->schema, true, &error), MINIML_ERROR_DATA,
                     pairs[i][2]);
        ASSERT_OK(miniml_schema_agree(a->schema, NULL, true, &error));
        miniml_dataset_free(a);
        miniml_dataset_free(b);
    }
}
END_TEST

START_TEST(views_check_their_rows) {
    miniml_matrix *two, *three;
    miniml_dataset *view;
    ASSERT_OK(miniml_matrix_create(&two, 2, 1, NULL, &error));
    ASSERT_OK(miniml_matrix_create(&three, 3, 1, NULL, &error));
    ASSERT_FAILS(miniml_dataset_view(&view, NULL, NULL, two, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "inputs");
    ASSERT_FAILS(miniml_dataset_view(&view, two, NULL, three, NULL, &error), MINIML_ERROR_SHAPE,
                 "targets has 3");
    ASSERT_OK(miniml_dataset_view(&view, two, NULL, two, NULL, &error));
    ck_assert_str_eq(describe_dataset(view), "0=0|0=0");
    miniml_dataset_free(view);
    miniml_matrix_free(two);
    miniml_matrix_free(three);
}
END_TEST

/* Selects rows of TABLE and weights them, once the table itself is gone. */
static miniml_status weigh_selection(const miniml_options *options, const int labels[3],
                                     const char *wanted) {
    const size_t rows[] = {1, 0, 1};
    const float weights[] = {1, 2, 3};
    miniml_dataset *data, *view = NULL;
    miniml_matrix *selection = NULL;
    miniml_status status = miniml_dataset_read(&data, scratch_text("t", TABLE), options, NULL);
    if (!status)
        status = miniml_matrix_select(&selection, data->contents.inputs, rows, 3, NULL);
    miniml_dataset_free(data);
    if (!status)
        status = miniml_dataset_view(&view, selection, labels, NULL, weights, NULL);
    if (!status) {
        ck_assert_str_eq(describe_dataset(view), wanted);
        ck_assert_str_eq(miniml_schema_input_name(view->schema, 1), "c=b");
    }
    miniml_dataset_free(view);
    miniml_matrix_free(selection);
    return status;
}

START_TEST(a_selection_keeps_the_schema_and_the_names_of_its_own_labels) {
    const int labels[][3] = {{1, 0, 1}, {0, 1, 0}};
    const char *const wanted[] = {"2,1,0>dog#1|1,0,1>cat#0|2,1,0>dog#1", "2,1,0>0|1,0,1>1|2,1,0>0"};
    miniml_options options = options_from("id=n");
    miniml_status status = MINIML_ERROR_MEMORY;
    for (size_t fail_at = 1; status == MINIML_ERROR_MEMORY; fail_at++) {
        allocation_counter counter = {.fail_at = fail_at};
        options.allocator = counting_allocator(&counter);
        status = weigh_selection(&options, labels[_i], wanted[_i]);
        ASSERT_NO_LEAKS(&counter);
    }
    ck_assert_int_eq(status, MINIML_OK);
}
END_TEST

START_TEST(a_model_of_weighted_rows_reads_its_own_file) {
    const float weights[] = {1, 2};
    const miniml_options options = options_from("epochs=1");
    miniml_dataset *data = read_text(TABLE, "id=n"), *view, *later;
    miniml_model *model;
    ASSERT_OK(miniml_dataset_view(&view, data->contents.inputs, data->contents.labels, NULL,
                                  weights, &error));
    ASSERT_OK(miniml_model_create(&model, &options, &error));
    ASSERT_OK(miniml_model_fit(model, view, NULL, &error));
    ASSERT_OK(miniml_dataset_read_for(&later, scratch_text("t", TABLE), model, NULL, &error));
    ck_assert_str_eq(describe_dataset(later), "p:1,0,1>cat#0|q:2,1,0>dog#1");
    miniml_dataset_free(later);
    miniml_model_free(model);
    miniml_dataset_free(view);
    miniml_dataset_free(data);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("schema", refuses_a_damaged_schema, finds_files_that_mean_something_else,
                         views_check_their_rows, a_model_of_weighted_rows_reads_its_own_file);
    suite_add_loop(suite, a_selection_keeps_the_schema_and_the_names_of_its_own_labels, 2);
    suite_add_loop(suite, saves_loads_and_copies_whatever_allocation_fails, 2);
    return suite;
}
