#include "support/support.h"

#include "base/memory.h"
#include "text/json.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const miniml_allocator heap;

static miniml_json *parsed(const char *text) {
    miniml_json *root;
    ASSERT_OK(miniml_json_parse(&root, text, strlen(text), &heap, &error));
    return root;
}

START_TEST(writes_every_type) {
    miniml_buffer text = miniml_buffer_start(&heap);
    miniml_json_writer json = {&text, false};
    miniml_json_open(&json, NULL, '{');
    miniml_json_put_string(&json, "a\"b", "\\\n\x1b\xC3\xA9\xE9");
    miniml_json_open(&json, "list", '[');
    miniml_json_put_int(&json, NULL, -3);
    miniml_json_put_float(&json, NULL, 0.1F);
    miniml_json_put_float(&json, NULL, NAN);
    miniml_json_put_double(&json, NULL, -HUGE_VAL);
    miniml_json_put_bool(&json, NULL, true);
    miniml_json_close(&json, ']');
    miniml_json_put_unsigned(&json, "n", 7);
    miniml_json_close(&json, '}');
    ck_assert_str_eq(text.bytes, "{\"a\\\"b\":\"\\\\\\u000a\\u001b\xC3\xA9\\udce9\","
                                 "\"list\":[-3,0.1,null,\"-Infinity\",true],\"n\":7}");
    miniml_buffer_release(&text);
}
END_TEST

START_TEST(any_bytes_make_the_round_trip) {
    uint64_t state = 1;
    for (int round = 0; round < 3000; round++) {
        char bytes[12] = "";
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)(1 + random_below(&state, 255));
        miniml_buffer text = miniml_buffer_start(&heap);
        miniml_json_put_string(&(miniml_json_writer){&text, false}, NULL, bytes);
        miniml_json *root = parsed(text.bytes);
        ck_assert_str_eq(miniml_json_string(root), bytes);
        miniml_release(root);
        miniml_buffer_release(&text);
    }
}
END_TEST

START_TEST(reads_escapes_and_nesting) {
    miniml_json *root = parsed(" {\"s\" : \"\\u00E9\\ud83d\\ude00\\/\\t,[\", \"o\":{\"a\":[ ],"
                               "\"t\":true,\"f\":false}}\n");
    ck_assert_str_eq(miniml_json_string(miniml_json_member(root, "s")),
                     "\xC3\xA9\xF0\x9F\x98\x80/\t,[");
    const miniml_json *inner = miniml_json_member(root, "o");
    ck_assert_uint_eq(miniml_json_array(miniml_json_member(inner, "a"))->count, 0);
    bool flag;
    ck_assert(miniml_json_bool(miniml_json_member(inner, "t"), &flag) && flag);
    ck_assert(miniml_json_bool(miniml_json_member(inner, "f"), &flag) && !flag);
    ck_assert(!miniml_json_bool(miniml_json_member(miniml_json_member(root, "no"), "t"), &flag));
    miniml_release(root);
}
END_TEST

START_TEST(numbers_must_fit_their_type) {
    miniml_json *root = parsed("[-2147483648,2147483648,18446744073709551615,"
                               "18446744073709551616,1.5,1E+39,null,\"Infinity\",\"text\"]");
    const miniml_json *item[9] = {root->first};
    for (size_t i = 1; i < root->count; i++)
        item[i] = item[i - 1]->next;
    int whole;
    uint64_t wide;
    float single;
    double number;
    ck_assert(miniml_json_int(item[0], &whole) && whole == INT_MIN);
    ck_assert(!miniml_json_unsigned(item[0], &wide) && !miniml_json_int(item[1], &whole));
    ck_assert(miniml_json_unsigned(item[2], &wide) && wide == UINT64_MAX);
    ck_assert(!miniml_json_unsigned(item[3], &wide) && !miniml_json_int(item[4], &whole));
    ck_assert(miniml_json_float(item[4], &single) && single == 1.5F);
    ck_assert(!miniml_json_float(item[5], &single) && !miniml_json_int(item[6], &whole));
    ck_assert(miniml_json_double(item[6], &number) && isnan(number));
    ck_assert(miniml_json_double(item[7], &number) && number == HUGE_VAL);
    ck_assert(!miniml_json_double(item[8], &number));
    miniml_release(root);
}
END_TEST

START_TEST(refuses_what_is_not_json) {
    /* clang-format off */
    static const char *const texts[] = {
        "", "{", "[1,]", "[1 2]", "{\"a\"}", "{\"a\":1,}", "{a:1}", "01", "1.", ".5", "+1", "1e", "-",
        "NaN", "tru", "1 1", "\"open", "\"\t\"", "\"\xE9\"", "\"\\x\"", "\"\\u12\"", "\"\\u0000\"",
        "\"\\ud800\"", "\"\\ud800\\u0041\"", "\"\\udc00\"", "\"\\",
        "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]"};
    /* clang-format on */
    miniml_json *root;
    for (size_t i = 0; i < MINIML_COUNT(texts); i++)
        ck_assert_msg(miniml_json_parse(&root, texts[i], strlen(texts[i]), &heap, NULL) ==
                          MINIML_ERROR_FORMAT,
                      "%s", texts[i]);
    ASSERT_FAILS(miniml_json_parse(&root, "1\0", 2, &heap, &error), MINIML_ERROR_FORMAT, "byte 1");
}
END_TEST

Suite *test_suite(void) {
    return SUITE("json", writes_every_type, any_bytes_make_the_round_trip,
                 reads_escapes_and_nesting, numbers_must_fit_their_type, refuses_what_is_not_json);
}
