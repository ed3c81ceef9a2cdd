#include "support/support.h"

#include "text/buffer.h"
#include "text/utf8.h"

#include <string.h>

START_TEST(joins_pieces_of_every_type) {
    miniml_buffer text = miniml_buffer_start(&(miniml_allocator){0});
    miniml_buffer_unsigned(&text, UINT64_MAX);
    miniml_buffer_signed(&text, INT64_MIN);
    miniml_buffer_char(&text, ' ');
    miniml_buffer_float(&text, 0.1F);
    miniml_buffer_double(&text, -2.5);
    miniml_buffer_format(&text, " %s=%d", "n", 0);
    ck_assert_str_eq(text.bytes, "18446744073709551615-9223372036854775808 0.1-2.5 n=0");
    miniml_buffer_release(&text);
}
END_TEST

START_TEST(failure_sticks) {
    allocation_counter counter = {.fail_at = 2};
    const miniml_allocator allocator = counting_allocator(&counter);
    miniml_buffer text = miniml_buffer_start(&allocator);
    miniml_buffer_text(&text, "kept");
    miniml_buffer_format(&text, "%1000s", "lost");
    miniml_buffer_text(&text, "dropped");
    ck_assert_int_eq(text.failure, MINIML_ERROR_MEMORY);
    ck_assert_str_eq(text.bytes, "kept");
    miniml_buffer_release(&text);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

static bool drain_to_buffer(void *buffer, const void *bytes, size_t size) {
    miniml_buffer_add(buffer, bytes, size);
    return true;
}

START_TEST(a_drain_gets_every_byte_in_order) {
    static char source[1000000];
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (char)random_bits(&state);

    miniml_buffer all = miniml_buffer_start(&(miniml_allocator){0});
    miniml_buffer small = {.drain = drain_to_buffer, .context = &all};
    for (size_t at = 0, size; at < sizeof source; at += size) {
        size = random_below(&state, random_below(&state, 20) ? 3000 : 150000);
        size = miniml_min(size, sizeof source - at);
        miniml_buffer_add(&small, source + at, size);
    }
    miniml_buffer_flush(&small);
    ck_assert_uint_le(small.capacity, 128 * 1024);
    ck_assert_uint_eq(all.size, sizeof source);
    ck_assert(memcmp(all.bytes, source, sizeof source) == 0);
    miniml_buffer_release(&small);
    miniml_buffer_release(&all);
}
END_TEST

START_TEST(every_character_makes_the_round_trip) {
    for (uint32_t code = 1; code <= 0x110000; code++) {
        char text[5] = "";
        const size_t length = miniml_utf8_write(text, code);
        const bool valid = code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
        uint32_t again;
        if (miniml_utf8_read(text, &again) != (valid ? length : 0) || (valid && again != code))
            ck_abort_msg("U+%04X", (unsigned)code);
    }
    static const char *const broken[] = {"\x80", "\xC0\xAF", "\xE2\x82", "\xE9 ", "\xFF"};
    for (size_t i = 0; i < MINIML_COUNT(broken); i++)
        ck_assert_uint_eq(miniml_utf8_read(broken[i], &(uint32_t){0}), 0);
}
END_TEST

Suite *test_suite(void) {
    return SUITE("buffer", joins_pieces_of_every_type, failure_sticks,
                 a_drain_gets_every_byte_in_order, every_character_makes_the_round_trip);
}
