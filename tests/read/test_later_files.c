/* Files that are read like a first one, or that hold another's labels. */
#include "support/datasets.h"

#include "data/dataset.h"

#define NAMED "n,a,c,y\np,1,red,cat\nq,3,blue,dog\nr,8,red,cat\n"
#define BARE "cat,1.5,2\ndog,3,4\ncat,5,6\n"
#define ZEROS "a,b,c,y\n0,1,2,0\n0,3,4,1\n"
#define FROM_0 "# Column indices are zero-based\n"
#define WORDS "1.5,2,cat\n3,4,dog\n"

static const read_case cases[] = {
    {NAMED, "id=n", "s:2,1,0>dog#1", "y,c,extra,a,n\ndog,blue,x,2,s\n"},
    {NAMED, "id=n&target=y", "2,0,1", "c;A\nRED;2,0\n"},
    {NAMED, "id=n", "3,0,0>cat#0|1,0,0>ant#2 missing=2 unseen=1", "a,c,y\nNA,green,Cat\n1,,ant\n"},
    {NAMED, "id=n", "2,0,1|4,1,0", "a,c,y\n2,red,\n4,blue,\n"},
    {NAMED, "id=n", "2,0,1>cat#0 unlabelled=1", "a,c,y\n2,red,cat\n4,blue,\n"},
    {NAMED, "id=n&keep_unlabelled=1", "2,0,1|4,1,0", "a,c,y\n2,red,cat\n4,blue,\n"},
    {NAMED, "id=n", "s:2,0,1>dog#1", "s,2,red,dog\n"},
    {NAMED, "id=n", "s:2,0,1", "s,2,red\n"},
    {NAMED, "id=n", "7:2,0,1", ",a,c\n7,2,red\n"},
    {NAMED, "id=n", "!the input column \"c\" is missing", "a,y\n1,cat\n"},
    {NAMED, "id=n", "!line 3, column 1 (\"a\"): \"x\" is not a number", "a,c\n1,red\nx,red\n"},
    {NAMED, "id=n", "!line 1: these are the columns' names", "# c a\nred,2\nblue,3\n"},
    {NAMED, "id=n", "!line 1: these are the columns' names", "a;c\n2,red\n3,blue\n"},
    {NAMED, "id=n", "s:2,0,1|t:3,1,0", "A survey\ns,2,red\nt,3,blue\n"},
    {NAMED, "id=n", "!libsvm cannot hold", "1 1:1\n"},
    {"a,A,y\n1,2,0\n", "", "!the input column \"A\" is missing", "a,y\n1,0\n"},
    {"a,a,y\n1,2,0\n", "", "3,4", "a,a\n3,4\n"},
    {"a,y\n1,0\n2,1\n", "", "!the training labels were numbers", "a,y\n1,cat\n"},
    {"a,y\n1,0\n2,1\n", "", "1>7", "a,y\n1,7\n"},
    {"c,d,y\nu,v,no\nw,x,yes\n", "", "0,1,1,0", "d,c\nv,w\n"},
    {"c,d,y\nu,v,no\nw,x,yes\n", "", "0,1,1,0", "w,v\n"},
    {"a,y,z\n1,2,3\n", "regressor&target=y,z", "4=5,6", "z,y,a\n6,5,4\n"},
    {"a,y,z\n1,2,3\n", "regressor&target=y,z", "!only 1 of the 2 target", "z,a\n6,4\n"},
    {"a,y\n1,cat\n2,dog\n", "autoencoder&target=y", "5>dog#1", "y,a\ndog,5\n"},

    {BARE, "target=1", "7,8>dog#1", "dog,7,8\n"},
    {BARE, "target=1", "7,8", "7,8\n"},
    {BARE, "target=1", "7,4>dog#1 missing=1", "dog,7,\n"},
    {BARE, "target=1", "7,8", "p,q\n7,8\n"},
    {BARE, "target=1", "0:7,8>dog#1", ",y,p,q\n0,dog,7,8\n"},
    {BARE, "target=1", "!there are 4 columns to use, but the training data had 2", "dog,7,8,9,1\n"},
    {"1,2,0\n3,4,1\n", "", "0,5>1", "1 2:5\n"},

    /* A header that is one name short. */
    {"a,b,y\n1,2,0\n3,4,1\n", "", "!the header has 2 names", "a,b\n1,2,0\n3,4,1\n"},
    {"a,y\nr,2,0\ns,4,1\n", "", "9:2>0|3:4>1", "a,y\n9,2,0\n3,4,1\n"},

    /* libsvm's base, which only a 0, the last index or a comment can show. */
    {ZEROS, "", "!set the option \"index_base\"", "1 1:7 2:8\n"},
    {ZEROS, "index_base=0", "0,7,8>1", "1 1:7 2:8\n"},
    {ZEROS, "", "0,7,8>1", FROM_0 "1 1:7 2:8\n"},
    {ZEROS, "", "7,8,0>1", "# Column indices are one-based\n1 1:7 2:8\n"},
    {FROM_0 "1 1:7 2:8\n", "", "0,1,2>0|0,3,4>1", ZEROS},
    {"1 1:7 2:8\n", "", "!the option \"index_base\"", ZEROS},
    {"1 1:7 2:8\n", "keep_unlabelled=1", "!the option \"index_base\"", "0,5,1\n0,6,0\n"},
    {"1 1:7 2:8\n", "", "!the option \"index_base\"", FROM_0 "1 1:7 2:8\n"},

    /* An extra column and no target. */
    {WORDS, "", "!column 3 (\"q\"): 8 is in the target's place", "id,p,q\n1,7,8\n"},
    {"1,2,0\n3,4,1\n", "keep_unlabelled=1", "!labels were whole numbers", "1,7,8.5\n"},
    {"1,2,0.5\n3,4,1\n", "regressor", "!look like ids",
     "id,p,q\n1,0,0\n2,0,0\n3,0,0\n4,0,0\n5,0,0\n6,0,0\n7,0,0\n8,0,0\n"},
    {"cat,p,1\ndog,q,2\n", "target=1&id=2", "s:7", "s,7\n"},

    /* Empty rows. */
    {WORDS, "keep_unlabelled=1", "2.25,3|7,8|2.25,3|9,9 missing=4", "p,q\n,\n7,8\n\n,\n9,9\n,\n"},
    {WORDS, "keep_unlabelled=1", "2.25,3|7,8 missing=2", "\t\n7\t8\n"},
    {WORDS, "", "7,8|9,9", "7,8\n,\n9,9\n"},
    {"x,y\n1,0\n3,1\n", "keep_unlabelled=1", "7|2|8|9 missing=1", "x\n7\n\"\"\n8\n\n9\n"},

    {"0 1:1 3:1\n1 2:1\n", "", "0,5,0>1", "1 2:5\n"},
    {"0 1:1 3:1\n1 2:1\n", "", "0,0,1>1 dropped=2", "1 3:1 4:5 99999999999999999999:1\n"},
    {"0 1:1 3:1\n1 2:1\n", "", "0,5,0", "2:5\n"},
    {"0 1:1 3:1\n1 2:1\n", "", "0,0,0>1|0,0,0>0", "1\n0\n"},
    {"0 1:1 3:1\n1 2:1\n", "", "!count from 1", "1 0:5\n"},
    {"0 0:1 2:1\n1 1:1\n", "", "0,0,5>1", "1 2:5\n"},
    {"0 1:1 2:1\n1 2:1\n", "", "7,8>1", "7,8,1\n"},
    {"0 1:1 2:1\n1 2:1\n", "", "!there is no median", "7,NA,1\n"},
};

START_TEST(reads_as_the_first_was) {
    check_read_case(&cases[_i]);
}
END_TEST

/* `later` holds the labels of the three rows 1, 2 and 3. */
static const read_case label_cases[] = {
    {NULL, "", "1>b#1|2>a#0|3>a#0", "b\na\na\n"},
    {NULL, "", "1>big cat#1|2>a#0|3>a#0", "kind\nbig cat\na\na\n"},
    {NULL, "", "1>5|3>7 unlabelled=1", "y\n5\nNA\n7\n"},
    {NULL, "", "1>b#1|2>a#0|3>a#0", ",0\n0,b\n1,a\n2,a\n"},
    {NULL, "target=y", "1>0|2>1|3>0", "y,z\n0,5\n1,5\n0,5\n"},
    {NULL, "regressor", "1=0,5|2=1,6|3=0,7", "0,5\n1,6\n0,7\n"},
    {NULL, "autoencoder", "1>0|2>1|3>0", "0\n1\n0\n"},
    {NULL, "", "!labels: there are 4 rows, but", "0\n1\n0\n1\n"},
    {NULL, "", "!labels, line 2, column 1: the label 1.5 is fractional", "0\n1.5\n0\n"},
};

START_TEST(takes_labels_from_a_second_file) {
    const read_case *test = &label_cases[_i];
    char settings[1024];
    (void)snprintf(settings, sizeof settings, "%s&labels=%s", test->settings,
                   scratch_text("labels", test->later));
    check_read(scratch_text("table", "a\n1\n2\n3\n"), NULL, settings, test->expected);
    check_read(scratch_text("sparse", "9 1:1\n9 1:2\n9 1:3\n"), NULL, settings, test->expected);
}
END_TEST

static miniml_model *fitted_on(const char *text, const char *settings) {
    const miniml_options options = options_from(settings);
    miniml_dataset *data;
    miniml_model *model;
    ASSERT_OK(miniml_dataset_read(&data, scratch_text("train", text), &options, &error));
    ASSERT_OK(miniml_model_create(&model, &options, &error));
    ASSERT_OK(miniml_model_fit(model, data, NULL, &error));
    miniml_dataset_free(data);
    return model;
}

static void check_for(const miniml_model *model, const char *text, const char *settings,
                      const char *expected) {
    const miniml_options options = options_from(settings ? settings : "");
    miniml_dataset *data;
    ASSERT_OK(miniml_dataset_read_for(&data, scratch_text("later", text), model,
                                      settings ? &options : NULL, &error));
    ck_assert_str_eq(describe_dataset(data), expected);
    miniml_dataset_free(data);
}

START_TEST(reads_for_a_model) {
    miniml_model *model = fitted_on(NAMED, "id=n&epochs=1");
    check_for(model, "y,c,a\ndog,red,\n", NULL, "3,0,1>dog#1 missing=1");
    check_for(model, "truth,c,a,row\ndog,red,1,z\n", "target=truth&id=row", "z:1,0,1>dog#1");
    check_for(model, "y,c,a,checked\ncat,red,1,dog\n", "target=checked", "1,0,1>dog#1");
    check_for(model, "y,c,a,note\ncat,red,1,x\n", "ignore=note", "1,0,1>cat#0");
    const char *const mistakes[][2] = {{"target=z", "not one of the 3"},
                                       {"ignore=a", "was an input"}};
    for (size_t i = 0; i < MINIML_COUNT(mistakes); i++) {
        const miniml_options options = options_from(mistakes[i][0]);
        miniml_dataset *data;
        ASSERT_FAILS(miniml_dataset_read_for(&data, scratch_text("t", "y,c,a\ncat,red,1\n"), model,
                                             &options, &error),
                     MINIML_ERROR_ARGUMENT, mistakes[i][1]);
    }
    miniml_model_free(model);
}
END_TEST

START_TEST(takes_named_columns_out_before_matching_by_place) {
    miniml_model *model = fitted_on(WORDS, "epochs=1");
    check_for(model, "id,p,q\n1,7,8\n", "id=id", "1:7,8");
    check_for(model, "id,p,q\n1,7,8\n", "ignore=id", "7,8");
    check_for(model, "7,1,8,dog\n", "id=2", "1:7,8>dog#1");
    check_for(model, "dog,7,8\n", "target=1", "7,8>dog#1");
    miniml_options options = options_from("keep_unlabelled=1");
    miniml_dataset *data;
    ASSERT_FAILS(
        miniml_dataset_read_for(&data, scratch_text("t", "1,7,8\n"), model, &options, &error),
        MINIML_ERROR_DATA, "the training labels were words");
    miniml_model_free(model);

    model = fitted_on("p,1,2,cat\nq,3,4,dog\n", "id=1&epochs=1");
    check_for(model, "n,a,b,y\ns,7,8,dog\n", "id=n", "s:7,8>dog#1");
    check_for(model, "n,a,b,y,z\ns,7,8,dog,0\n", "ignore=n,z", "7,8>dog#1");
    check_for(model, "s,7,8,dog,0\n", "ignore=5", "s:7,8>dog#1");
    check_for(model, "6,7,8,9\n", "id=1&ignore=4", "6:7,8");
    options = options_from("ignore=4");
    ASSERT_FAILS(
        miniml_dataset_read_for(&data, scratch_text("t", "6,7,8,9\n"), model, &options, &error),
        MINIML_ERROR_SHAPE, "only 2 can be inputs");
    miniml_model_free(model);
}
END_TEST

START_TEST(chooses_a_new_target_over_an_encoder) {
    miniml_model *encoder = fitted_on("a,b\n1,2\n3,5\n5,5\n", "autoencoder&layers=1&epochs=1");
    check_for(encoder, "b,a,y\n1,2,cat\n", NULL, "2,1");
    check_for(encoder, "b,a,y\n1,2,cat\n3,,ant\n", "", "2,1>cat#1|3,3>ant#0 missing=1");
    check_for(encoder, "y,b,a,z\n0.5,1,2,9\n", "regressor&target=y", "2,1=0.5");
    check_for(encoder, "1,2,cat\n3,4,cat\n", "", "1,2>cat#0|3,4>cat#0");
    miniml_model_free(encoder);
}
END_TEST

START_TEST(reads_like_a_view) {
    const float cells[] = {1, 2};
    const int labels[] = {0};
    miniml_matrix *inputs;
    miniml_dataset *view, *data;
    ASSERT_OK(miniml_matrix_view(&inputs, cells, 1, 2, 2, NULL, &error));
    ASSERT_OK(miniml_dataset_view(&view, inputs, labels, NULL, NULL, &error));
    ASSERT_OK(
        miniml_dataset_read_like(&data, scratch_text("t", "a,b,y\n3,4,1\n"), view, NULL, &error));
    ck_assert_str_eq(describe_dataset(data), "3,4>1");
    miniml_dataset_free(data);
    miniml_dataset_free(view);
    miniml_matrix_free(inputs);
}
END_TEST

START_TEST(checks_its_arguments) {
    miniml_dataset *data;
    miniml_model *model;
    ASSERT_FAILS(miniml_dataset_read(NULL, "t", NULL, &error), MINIML_ERROR_ARGUMENT, "dataset");
    ASSERT_FAILS(miniml_dataset_read(&data, NULL, NULL, &error), MINIML_ERROR_ARGUMENT, "path");
    ASSERT_FAILS(miniml_dataset_read_like(&data, "t", NULL, NULL, &error), MINIML_ERROR_ARGUMENT,
                 "first");
    ASSERT_OK(miniml_model_create(&model, NULL, &error));
    ASSERT_FAILS(miniml_dataset_read_for(&data, "t", model, NULL, &error), MINIML_ERROR_UNFITTED,
                 "");
    ck_assert_ptr_null(data);
    ck_assert_int_eq(miniml_dataset_read(&data, scratch_text("t", "a,y\n1,0.5\n"), NULL, NULL),
                     MINIML_ERROR_DATA);
    miniml_model_free(model);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("later files", reads_for_a_model, chooses_a_new_target_over_an_encoder,
                         takes_named_columns_out_before_matching_by_place, reads_like_a_view,
                         checks_its_arguments);
    suite_add_loop(suite, reads_as_the_first_was, MINIML_COUNT(cases));
    suite_add_loop(suite, takes_labels_from_a_second_file, MINIML_COUNT(label_cases));
    return suite;
}
