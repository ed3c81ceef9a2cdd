#include "support/datasets.h"

#include <stdlib.h>
#include <string.h>

typedef struct npy_case {
    const char *type, *fortran, *shape;
    const char *items; /* in hexadecimal */
    const char *settings, *expected;
} npy_case;

static const npy_case cases[] = {
    {"<f4", "False", "(1, 2)", "0000c03f 000000c0", "", "1.5,-2"},
    {">f4", "False", "(2,)", "3fc00000 c0000000", "", "1.5|-2"},
    {"<f8", "False", "(1, 1)", "9a9999999999b93f", "", "0.1"},
    {">f8", "False", "(1L, 1L)", "3fb999999999999a", "", "0.1"},
    {"<f2", "False", "(1, 3)", "003e 0180 ff7b", "", "1.5,-5.9604645e-8,65504"},
    {"|i1", "False", "(1, 2)", "80 7f", "", "-128,127"},
    {"|u1", "False", "(2, 3)", "01 02 03 04 05 ff", "", "1,2,3|4,5,255"},
    {"|u1", "True", "(2, 3)", "01 02 03 04 05 ff", "", "1,3,5|2,4,255"},
    {"|u1", "False", "(1, 2, 3)", "01 02 03 04 05 06", "", "1,2,3,4,5,6"},
    {"|u1", "True", "(1, 2, 3)", "01 04 02 05 03 06", "", "1,2,3,4,5,6"},
    {"|b1", "False", "(1, 2)", "01 00", "", "1,0"},
    {">i2", "False", "(1, 1)", "fffe", "", "-2"},
    {"<u4", "False", "(1, 1)", "ffffffff", "", "4294967300"},
    {"<i8", "False", "(1, 1)", "0000000000000080", "", "-9.223372e18"},
    {"<i4", "True", "(1, 3)", "01000001 02000000 ffffffff", "id=1&target=3", "16777217:2>-1"},
    {"<f4", "False", "(1, 2)", "0000803f cdcccc3d", "regressor&target=2", "1=0.1"},
    {"<f4", "False", "(3, 1)", "0000803f 0000c0ff 00000040", "", "1|1.5|2 missing=1"},
    {"<f4", "False", "(1, 2)", "0000803f 0000807f", "", "!row 1, column 2: the value is infinite"},
    {"<f8", "False", "(1, 1)", "000000000000e07f", "", "!too large for a float32"},
    {"<c8", "False", "(1, 1)", "0000000000000000", "", "!not a plain real number"},
    {"|O", "False", "(1, 1)", "00", "", "!not a plain real number"},
    {"|u1", "False", "(1, 2)", "01", "", "!shorter than"},
    {"|u1", "False", "(1, 2)", "01 02 03", "", "!longer than"},
    {"|u1", "False", "(2000000000, 1000000)", "01", "", "!shorter than"},
    {"|u1", "False", "(1, 1000000000)", "01", "", "!the limits are"},
    {"|u1", "False", "(1, 4294967296, 4294967296)", "", "", "!the limits are"},
    {"|u1", "False", "(0, 2)", "", "", "!no rows"},
    {"|u1", "False", "()", "01", "", "!no rows"},
    {"|u1", "Maybe", "(1, 1)", "01", "", "!header is missing, damaged"},
    {"|u1", "False", "(-1, 1)", "01", "", "!header is missing, damaged"},
};

static const npy_case label_cases[] = {
    {"<i8", "False", "(2,)", "0100000100000000 ffffffffffffffff", "", "1>16777217|2>-1"},
    {"<f4", "False", "(2, 1)", "0000803f 0000c07f", "", "1>1 unlabelled=1"},
    {"<U2", "False", "(2,)", "2b730000 00000000 61000000 62000000", "", "1>猫#1|2>ab#0"},
    {"|S2", "False", "(2,)", "6200 6163", "", "1>b#1|2>ac#0"},
    {"|u1", "True", "(2, 2)", "01 02 03 04", "regressor", "1=1,3|2=2,4"},
    {"|u1", "False", "(3,)", "01 02 03", "", "!there are 3 rows"},
};

static size_t make_npy(char bytes[256], const npy_case *array, int version) {
    const size_t start = version == 1 ? 10 : 12;
    memcpy(bytes, "\x93NUMPY\0\0\0\0\0", 12);
    bytes[6] = (char)version;
    bytes[8] = (char)snprintf(bytes + start, 128,
                              "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n",
                              array->type, array->fortran, array->shape);
    size_t size = start + (size_t)bytes[8];
    for (const char *at = array->items; *at; at += 2 + (at[2] == ' '))
        bytes[size++] = (char)strtol((const char[]){at[0], at[1], '\0'}, NULL, 16);
    return size;
}

static const char *save_npy(const char *name, const npy_case *array, int version) {
    char bytes[256];
    return scratch_bytes(name, bytes, make_npy(bytes, array, version));
}

START_TEST(reads_or_names_the_cause) {
    check_read(save_npy("x", &cases[_i], 1 + _i % 3), NULL, cases[_i].settings, cases[_i].expected);
}
END_TEST

START_TEST(takes_labels_from_a_second_array) {
    const npy_case inputs = {"|u1", "False", "(2, 1)", "01 02", "", ""};
    char settings[1024];
    (void)snprintf(settings, sizeof settings, "%s&labels=%s", label_cases[_i].settings,
                   save_npy("y", &label_cases[_i], 1));
    check_read(save_npy("x", &inputs, 1), NULL, settings, label_cases[_i].expected);
}
END_TEST

START_TEST(refuses_every_truncation) {
    char bytes[256];
    for (size_t size = make_npy(bytes, &cases[0], 1); size-- > 0;)
        check_read(scratch_bytes("x", bytes, size), NULL, "format=npy", "!");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("reading .npy", refuses_every_truncation);
    suite_add_loop(suite, reads_or_names_the_cause, MINIML_COUNT(cases));
    suite_add_loop(suite, takes_labels_from_a_second_array, MINIML_COUNT(label_cases));
    return suite;
}
