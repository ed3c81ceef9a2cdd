#include "support/datasets.h"

#define ONE_HOT "2 1 3\n5\n0 0 1\n6\n0.9 -1 0.1\n"

static const read_case cases[] = {
    {"2 2 1\n-1 0.5\n-1\n1 2\n1\n", "", "-1,0.5>-1|1,2>1", NULL},
    {"2 3 1\r\n1 2 3 0\r\n4 5\r\n6 1", "", "1,2,3>0|4,5,6>1", NULL},
    {"1 3 3\n1 2 3\n4 5 6\n", "regressor", "1,2,3=4,5,6", NULL},
    {ONE_HOT, "", "5>2|6>0", NULL},
    {ONE_HOT, "regressor", "5=0,0,1|6=0.9,-1,0.1", NULL},
    {ONE_HOT, "autoencoder", "5>2|6>0", NULL},
    {ONE_HOT, "", "7>1", "1 1 3\n7\n0 1 0\n"},
    {ONE_HOT, "", "!the training data had 1", "1 2 3\n7 8\n0 1 0\n"},
    {"1 2 1\n1 2\n1\n", "", "!its outputs cannot serve", "1 1 1\n7\n1\n"},
    {"1 1 2\n5\n1 1\n", "autoencoder", "5~", NULL},
    {"1 1 2\n5\n1 1\n", "", "!line 3: 2 outputs are above 0.5", NULL},
    {"1 1 1\n5\n1\n6\n", "", "!line 4: there is more than the 1 rows", NULL},
    {"2 2 1\n1.25 2.25\n1\n3\n", "", "!ends after 1 of the 2 rows", NULL},
    {"1 2 1\n1 x\n1\n", "", "!line 2: \"x\" is not", NULL},
    {"900000 900000 1\n1\n", "", "!more than the file can hold", NULL},
    {"1 1000000000 1\n", "", "!the limits are", NULL},
    {"a,b\n1,2\n", "format=fann", "!starts with its counts", NULL},
    {"2 2 1\n3 4 0\n5 6 1\n", "", "3,4>0|5,6>1", NULL},
    {"3 2 1\n3 4 0\n5 6 1\n", "", "3,2>1|3,4>0|5,6>1", NULL}, /* a table */
};

START_TEST(reads_or_names_the_cause) {
    check_read_case(&cases[_i]);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_of("FANN", (const TTest *const[]){NULL});
    suite_add_loop(suite, reads_or_names_the_cause, MINIML_COUNT(cases));
    return suite;
}
