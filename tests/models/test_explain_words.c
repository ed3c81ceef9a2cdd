/* Explanations of records, and of the words in text. */
#include "support/support.h"

#include <math.h>
#include <string.h>

static allocation_counter counter;
static miniml_model *model;
static miniml_record *record;
static miniml_explainer *explainer;

/* "prize" in the body adds 4 and "meeting" takes 2; "urgent" in the subject adds 1. */
static void begin(const char *layers) {
    static const char *const fillers[] = {"the", "a", "your", "for", "today", "our", "is", "new"};
    FILE *file = fopen(scratch_path("mail.csv"), "w");
    uint64_t state = 3;
    fputs("subject,size,body,y\n", file);
    for (size_t row = 0; row < 600; row++) {
        const size_t urgent = random_below(&state, 2), size = random_below(&state, 9);
        const size_t topic = random_below(&state, 3);
        fprintf(file, "%s %s,%zu,", urgent ? "urgent" : "", fillers[random_below(&state, 8)], size);
        for (size_t i = 0; i < 4; i++)
            fprintf(file, "%s ", fillers[random_below(&state, 8)]);
        fprintf(file, "%s,%g\n", (const char *[]){"prize", "meeting", ""}[topic],
                (double[]){4, -2, 0}[topic] + (double)urgent + (double)size / 8);
    }
    ck_assert_int_eq(fclose(file), 0);

    miniml_options options;
    miniml_dataset *data;
    miniml_options_init(&options, MINIML_PRESET_REGRESSOR);
    ASSERT_OK(miniml_options_set(&options, "layers", layers, &error));
    options.text = "subject,body";
    options.allocator = counting_allocator(&counter);
    options.epochs = 20;
    options.batch = 32;
    options.rate = 0.01;
    ASSERT_OK(miniml_dataset_read(&data, scratch_path("mail.csv"), &options, &error));
    ASSERT_OK(miniml_model_create(&model, &options, &error));
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    ASSERT_OK(miniml_record_create(&record, model, &error));
    ASSERT_OK(miniml_explainer_create(&explainer, model, &error));
    miniml_dataset_free(data);
}

static void end(void) {
    miniml_explainer_free(explainer);
    miniml_record_free(record);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
}

static const miniml_explanation *explain(const char *subject, const char *body) {
    const miniml_field fields[] = {{"subject", subject, NAN}, {"body", body, NAN}};
    const miniml_explanation *why;
    const size_t calls = counter.calls;
    float answer;
    ASSERT_OK(miniml_record_set(record, fields, 2, &error));
    ASSERT_OK(miniml_record_run(record, MINIML_OUTPUT_ANSWER, &answer, &error));
    ASSERT_OK(miniml_explain_record(explainer, record, MINIML_AUTO, &why, &error));
    ck_assert_float_eq(why->answer, answer);
    ck_assert_uint_eq(counter.calls, calls);
    return why;
}

static double sum_of(const miniml_share *shares, size_t count, size_t column) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += shares[i].column == column ? shares[i].value : 0;
    return sum;
}

START_TEST(the_words_that_push_are_named) {
    begin(_i ? "16" : "none");
    const miniml_explanation *why = explain("Urgent", "your new PRIZE");
    ck_assert_uint_eq(why->count, 2); /* the missing size is the typical one */
    ck_assert_str_eq(why->shares[0].name, "body");
    ck_assert_str_eq(why->words[0].name, "PRIZE");
    ck_assert_uint_eq(why->words[0].column, 2);
    ck_assert_double_gt(why->words[0].value, 1);
    ck_assert_uint_eq(why->word_count, 1 + 3);
    ck_assert_double_gt(sum_of(why->words, why->word_count, 0), 0.3);

    why = explain(NULL, "meeting a meeting a meeting");
    ck_assert_uint_eq(why->word_count, 2);
    ck_assert_str_eq(why->words[0].name, "meeting");
    ck_assert_double_lt(why->words[0].value, -1);
    ck_assert_double_eq_tol(sum_of(why->words, why->word_count, 2),
                            (double)(why->answer - why->typical), 1e-5);

    why = explain(NULL, NULL);
    ck_assert(why->count == 0 && why->word_count == 0 && why->answer == why->typical);
    end();
}
END_TEST

START_TEST(a_long_text_gives_its_largest_words) {
    char body[400] = "";
    for (size_t i = 0, length = 0; i < 40; i++)
        length += (size_t)snprintf(body + length, sizeof body - length,
                                   i == 25 ? "prize %zu " : "w%zu ", i);
    begin("none");
    const miniml_explanation *why = explain(NULL, body);
    ck_assert_uint_eq(why->word_count, MINIML_RANKED);
    ck_assert_str_eq(why->words[0].name, "prize");
    for (size_t i = 1; i < why->word_count; i++)
        ck_assert(fabs(why->words[i].value) <= fabs(why->words[i - 1].value));
    end();
}
END_TEST

START_TEST(a_file_s_row_is_explained_as_its_record_is) {
    begin("16");
    const miniml_explanation *why = explain("urgent", "a prize");
    const double share = why->shares[0].value, word = why->words[0].value;
    miniml_dataset *data;
    const char *path = scratch_text("later.csv", "body,size,subject\nthe,1,a\na prize,,urgent\n");
    ASSERT_OK(miniml_dataset_read_for(&data, path, model, NULL, &error));
    ASSERT_OK(
        miniml_explain_row(explainer, miniml_dataset_contents(data)->inputs, 1, 0, &why, &error));
    ck_assert_str_eq(why->words[0].name, "prize");
    ck_assert(why->shares[0].value == share && why->words[0].value == word);

    FILE *stream = fopen(scratch_path("rows.csv"), "w");
    ASSERT_OK(miniml_explain_dataset(explainer, data, stream, &why, &error));
    ck_assert_int_eq(fclose(stream), 0);
    ck_assert_uint_eq(why->count, 3);
    const char *csv = file_contents(scratch_path("rows.csv"), NULL);
    ck_assert_msg(strstr(csv, "share,words\n") && strstr(csv, ",\"prize (+") &&
                      strstr(csv, ",urgent (+"),
                  "%s", csv);
    miniml_dataset_free(data);
    end();
}
END_TEST

START_TEST(a_record_must_be_set_and_of_the_same_model) {
    begin("none");
    ASSERT_FAILS(miniml_explain_record(explainer, NULL, 0, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "");
    ASSERT_FAILS(miniml_explain_record(explainer, record, 0, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "");
    miniml_model *copy;
    miniml_explainer *other;
    ASSERT_OK(miniml_model_save(model, scratch_path("model"), &error));
    ASSERT_OK(miniml_model_load(&copy, scratch_path("model"), NULL, &error));
    ASSERT_OK(miniml_explainer_create(&other, copy, &error));
    explain("a", "the");
    ASSERT_FAILS(miniml_explain_record(other, record, 0, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "different models");
    miniml_explainer_free(other);
    miniml_model_free(copy);
    end();
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("explain words", a_long_text_gives_its_largest_words,
                         a_file_s_row_is_explained_as_its_record_is,
                         a_record_must_be_set_and_of_the_same_model);
    suite_add_loop(suite, the_words_that_push_are_named, 2);
    return suite;
}
