#include "text/json.h"

#include "base/memory.h"
#include "text/number.h"
#include "text/utf8.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum { MAX_NESTING = 32 };

/* Works on a terminated copy of the text, in which it decodes strings in place. */
typedef struct json_parser {
    char *at;
    miniml_json *unused; /* the next free node */
} json_parser;

static bool take(json_parser *parser, char character) {
    if (*parser->at != character)
        return false;
    parser->at++;
    return true;
}

static void skip_blanks(json_parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool take_mark(json_parser *parser, char mark) {
    skip_blanks(parser);
    return take(parser, mark);
}

static bool take_word(json_parser *parser, const char *word) {
    if (strncmp(parser->at, word, strlen(word)) != 0)
        return false;
    parser->at += strlen(word);
    return true;
}

static bool take_digits(json_parser *parser) {
    const char *start = parser->at;
    while (*parser->at >= '0' && *parser->at <= '9')
        parser->at++;
    return parser->at != start;
}

static bool take_number(json_parser *parser) {
    take(parser, '-');
    if (!take(parser, '0') && !take_digits(parser))
        return false;
    if (take(parser, '.') && !take_digits(parser))
        return false;
    if (!take(parser, 'e') && !take(parser, 'E'))
        return true;
    if (!take(parser, '+'))
        take(parser, '-');
    return take_digits(parser);
}

/* The four digits after "\u". */
static bool take_unit(json_parser *parser, uint32_t *unit) {
    static const char digits[] = "0123456789abcdefABCDEF";
    *unit = 0;
    for (int i = 0; i < 4; i++, parser->at++) {
        const char *digit = memchr(digits, *parser->at, sizeof digits - 1);
        if (!digit)
            return false;
        const uint32_t place = (uint32_t)(digit - digits);
        *unit = *unit << 4 | (place < 16 ? place : place - 6);
    }
    return true;
}

/* Decodes what follows a backslash to `to`, and returns its length; 0 if it is wrong. */
static size_t take_escape(json_parser *parser, char *to) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    for (size_t i = 0; letters[i]; i++)
        if (take(parser, letters[i]))
            return miniml_utf8_write(to, (uint32_t)meanings[i]);

    uint32_t code, low;
    if (!take(parser, 'u') || !take_unit(parser, &code) || code == 0)
        return 0;
    if (code < 0xD800 || code > 0xDFFF)
        return miniml_utf8_write(to, code);
    if (code >= 0xDC80 && code <= 0xDCFF) {
        *to = (char)(code & 0xFF);
        return 1;
    }
    if (code >= 0xDC00 || !take_word(parser, "\\u") || !take_unit(parser, &low) ||
        low >> 10 != 0xDC00 >> 10)
        return 0;
    return miniml_utf8_write(to, 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF)));
}

static size_t take_character(json_parser *parser, char *to) {
    uint32_t code;
    const size_t length = miniml_utf8_read(parser->at, &code);
    if (!length || code < 0x20)
        return 0;
    parser->at += length;
    return miniml_utf8_write(to, code);
}

static const char *take_string(json_parser *parser) {
    if (!take_mark(parser, '"'))
        return NULL;
    char *const text = parser->at, *to = text;
    while (!take(parser, '"')) {
        const size_t length =
            take(parser, '\\') ? take_escape(parser, to) : take_character(parser, to);
        if (!length)
            return NULL;
        to += length;
    }
    *to = '\0';
    return text;
}

static bool take_scalar(json_parser *parser, miniml_json *value) {
    if (*parser->at == '"') {
        value->type = MINIML_JSON_STRING;
        value->text = take_string(parser);
        value->count = value->text ? strlen(value->text) : 0;
        return value->text != NULL;
    }
    value->text = parser->at;
    if (take_word(parser, "null"))
        value->type = MINIML_JSON_NULL;
    else if (take_word(parser, "true") || take_word(parser, "false"))
        value->type = MINIML_JSON_BOOL;
    else if (take_number(parser))
        value->type = MINIML_JSON_NUMBER;
    else
        return false;
    value->count = (size_t)(parser->at - value->text);
    return true;
}

static bool take_value(json_parser *parser, miniml_json *value, int depth) {
    const bool object = take_mark(parser, '{');
    if (!object && !take(parser, '['))
        return take_scalar(parser, value);
    if (depth == MAX_NESTING)
        return false;

    value->type = object ? MINIML_JSON_OBJECT : MINIML_JSON_ARRAY;
    const char closer = object ? '}' : ']';
    if (take_mark(parser, closer))
        return true;
    const miniml_json **link = &value->first;
    do {
        miniml_json *child = parser->unused++;
        *child = (miniml_json){.key = object ? take_string(parser) : NULL};
        if (object && !(child->key && take_mark(parser, ':')))
            return false;
        if (!take_value(parser, child, depth + 1))
            return false;
        *link = child;
        link = &child->next;
        value->count++;
    } while (take_mark(parser, ','));
    return take(parser, closer);
}

/* Every value but the root follows a comma or an opening bracket that is outside any string. */
static size_t most_values(const char *text, size_t size) {
    size_t count = 1;
    bool quoted = false;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            quoted = !quoted;
        else if (quoted)
            i += text[i] == '\\';
        else
            count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    }
    return count;
}

miniml_status miniml_json_parse(miniml_json **root, const char *text, size_t size,
                                const miniml_allocator *allocator, miniml_error *error) {
    *root = NULL;
    const size_t count = most_values(text, size);
    const size_t bytes = miniml_plus(miniml_times(count, sizeof **root), miniml_plus(size, 1));
    miniml_json *nodes = miniml_allocate(allocator, bytes, 1);
    if (!nodes)
        return MINIML_NO_MEMORY(error);
    char *copy = (char *)(nodes + count);
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';

    json_parser parser = {copy, nodes + 1};
    *nodes = (miniml_json){.key = NULL};
    const bool taken = take_value(&parser, nodes, 0);
    skip_blanks(&parser);
    const size_t reached = (size_t)(parser.at - copy);
    if (!taken || reached != size) {
        miniml_release(nodes);
        return MINIML_FAIL(error, MINIML_ERROR_FORMAT, "the JSON goes wrong at byte %zu", reached);
    }
    *root = nodes;
    return MINIML_OK;
}

static bool is(const miniml_json *value, miniml_json_type type) {
    return value && value->type == type;
}

const miniml_json *miniml_json_member(const miniml_json *object, const char *key) {
    const miniml_json *member = is(object, MINIML_JSON_OBJECT) ? object->first : NULL;
    while (member && strcmp(member->key, key) != 0)
        member = member->next;
    return member;
}

const miniml_json *miniml_json_array(const miniml_json *value) {
    return is(value, MINIML_JSON_ARRAY) ? value : NULL;
}

const char *miniml_json_string(const miniml_json *value) {
    return is(value, MINIML_JSON_STRING) ? value->text : NULL;
}

bool miniml_json_bool(const miniml_json *value, bool *result) {
    if (!is(value, MINIML_JSON_BOOL))
        return false;
    *result = value->text[0] == 't';
    return true;
}

/* Reads a number's text from `start` on, if that is all digits and at most `limit`. */
static bool whole(const miniml_json *value, size_t start, uint64_t limit, uint64_t *result) {
    const char *end = value->text + value->count;
    uint64_t parsed;
    if (miniml_parse_whole(value->text + start, end, limit, &parsed) != end)
        return false;
    *result = parsed;
    return true;
}

bool miniml_json_unsigned(const miniml_json *value, uint64_t *result) {
    return is(value, MINIML_JSON_NUMBER) && whole(value, 0, UINT64_MAX, result);
}

bool miniml_json_size(const miniml_json *value, size_t *result) {
    uint64_t wide;
    if (!is(value, MINIML_JSON_NUMBER) || !whole(value, 0, SIZE_MAX, &wide))
        return false;
    *result = (size_t)wide;
    return true;
}

bool miniml_json_int(const miniml_json *value, int *result) {
    if (!is(value, MINIML_JSON_NUMBER))
        return false;
    const bool negative = value->text[0] == '-';
    uint64_t magnitude;
    if (!whole(value, negative, (uint64_t)INT_MAX + negative, &magnitude))
        return false;
    *result = (int)(negative ? -(int64_t)magnitude : (int64_t)magnitude);
    return true;
}

bool miniml_json_float(const miniml_json *value, float *result) {
    return is(value, MINIML_JSON_NUMBER) &&
           miniml_parse_float(value->text, value->text + value->count, '.', result) &&
           isfinite(*result);
}

bool miniml_json_double(const miniml_json *value, double *result) {
    if (is(value, MINIML_JSON_NUMBER))
        return miniml_parse_double(value->text, value->text + value->count, '.', result) != NULL;
    const char *word = miniml_json_string(value);
    if (is(value, MINIML_JSON_NULL))
        *result = (double)NAN;
    else if (word && strcmp(word + (word[0] == '-'), "Infinity") == 0)
        *result = word[0] == '-' ? -HUGE_VAL : HUGE_VAL;
    else
        return false;
    return true;
}
