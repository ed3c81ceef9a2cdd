#include "support/datasets.h"

static const read_case cases[] = {
    {"+1 1:0.5 3:2\n-1 2:-1e1\n-1\n", "", "0.5,0,2>1|0,-10,0>-1|0,0,0>-1", NULL},
    {"\xef\xbb\xbf# a note\r\n1\tqid:7  1:1 2:0 # more: notes\r\n\r\n0 1:2 ", "", "1,0>1|2,0>0",
     NULL},
    {"1 2:1\n0 0:3\n", "", "0,0,1>1|3,0,0>0", NULL},
    {"1 2:1\n", "index_base=0", "0,0,1>1", NULL},
    {"spam 1:1\nham 2:1\n", "", "1,0>spam#1|0,1>ham#0", NULL},
    {"0.5 1:1\n2:1\n? 1:3\n7 1:4 2:5\n", "regressor", "1,0=0.5|4,5=7 unlabelled=2", NULL},
    {"1,2 1:1\n", "autoencoder", "1>1,2#0", NULL},
    {"1,2 1:1\n", "", "!\"1,2\" is several labels", NULL},
    {"1 0:1\n", "index_base=1", "!\"0:1\" has index 0", NULL},
    {"1 1:1\n0 3:1 2:1\n", "", "!line 2: \"2:1\" is out of order", NULL},
    {"1 1:1 1:2\n", "", "!\"1:2\" is out of order", NULL},
    {"1 1:x\n", "", "!\"1:x\" is not an index", NULL},
    {"1 1:1e99\n", "", "!finite", NULL},
    {"1 1:1\n1 2", "", "!line 2: \"2\" is not an index", NULL},
    {"1 1000000000:1\n", "", "!line 1: an index is past the limit", NULL},
    {"1 0:1 4194304:1\n", "", "!past the limit", NULL},
    {"1\n0\n", "format=libsvm", "!no row has an index:value entry", NULL},
    {"1 1:1\n", "ignore=1", "!has no named columns", NULL},
    {"at 12:30,a,y\n1 12:30,1,0\n", "ignore=1", "1>0", NULL},
};

START_TEST(reads_or_names_the_cause) {
    check_read_case(&cases[_i]);
}
END_TEST

START_TEST(reads_the_wordnet_definitions) {
    miniml_dataset *train, *test;
    ASSERT_OK(miniml_dataset_read(&train, "examples/data/wordnet/train.svm", NULL, &error));
    ASSERT_OK(
        miniml_dataset_read_like(&test, "examples/data/wordnet/test.svm", train, NULL, &error));
    const miniml_contents *contents = miniml_dataset_contents(test);
    float count;
    ck_assert_uint_eq(miniml_dataset_contents(train)->rows, 10000);
    ck_assert_uint_eq(contents->rows, 4000);
    ck_assert_uint_eq(miniml_matrix_columns(contents->inputs), 2000);
    ASSERT_OK(miniml_matrix_get(contents->inputs, 1, 1082, &count, &error));
    ck_assert_float_eq(count, 2);
    ck_assert_int_eq(contents->labels[2], 3);
    miniml_dataset_free(train);
    miniml_dataset_free(test);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("libsvm", reads_the_wordnet_definitions);
    suite_add_loop(suite, reads_or_names_the_cause, MINIML_COUNT(cases));
    return suite;
}
