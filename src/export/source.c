#include "export/source.h"

#include "export/quantize.h"
#include "text/number.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { LINE = 100 };

static bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

/* "Tumours v2.h" gives Tumours_v2. Bytes past ASCII become hex, so that such names stay apart. */
miniml_source miniml_source_start(miniml_buffer *out, const char *file_name) {
    miniml_source source = {.out = out, .name = "model_", .column = LINE};
    char *name = source.name;
    size_t size = strlen(name);
    const size_t start = size, length = strlen(file_name) - strlen(".h");
    for (size_t i = 0; i < length && size + 3 <= sizeof source.name; i++) {
        const unsigned char c = (unsigned char)file_name[i];
        if (c >= 0x80)
            size += (size_t)snprintf(name + size, 3, "%02x", c);
        else if (is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'))
            name[size++] = (char)c;
        else if (name[size - 1] != '_')
            name[size++] = '_';
    }
    size -= name[size - 1] == '_';
    name[size] = '\0';
    if (size > start && !is_digit(name[start]))
        memmove(name, name + start, size - start + 1);
    return source;
}

void miniml_source_text(miniml_source *source, const char *text) {
    miniml_buffer *out = source->out;
    for (; *text; text++) {
        const bool wide = text[0] == '^' && text[1] == '^';
        text += wide;
        if (*text == '$')
            miniml_buffer_text(out, source->name);
        else if (*text == '@')
            for (const char *c = source->name; *c; c++)
                miniml_buffer_char(out, (char)(*c >= 'a' ? *c - 'a' + 'A' : *c));
        else if (*text == '^')
            miniml_buffer_text(out, !source->integer ? "float" : wide ? "int64_t" : "int32_t");
        else if (*text == '~')
            miniml_buffer_text(out, source->integer ? "_int" : "");
        else
            miniml_buffer_char(out, *text);
    }
}

void miniml_source_format(miniml_source *source, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    miniml_source_text(source, text);
}

void miniml_source_array(miniml_source *source, const char *type, const char *name) {
    miniml_source_format(source, "@_STATIC const %s $_%s[] @_FLASH = {", type, name);
}

static void add_item(miniml_source *source, const char *text) {
    const size_t size = strlen(text) + strlen(" ,");
    if (source->column + size > LINE) {
        miniml_buffer_text(source->out, "\n   ");
        source->column = 3;
    }
    miniml_buffer_char(source->out, ' ');
    miniml_buffer_text(source->out, text);
    miniml_buffer_char(source->out, ',');
    source->column += size;
}

typedef struct literal {
    char text[MINIML_NUMBER_SIZE + 3];
} literal;

static literal literal_of(float value) {
    literal result;
    const size_t length = miniml_print_float(result.text, fminf(fmaxf(value, -FLT_MAX), FLT_MAX));
    (void)snprintf(result.text + length, 3, "%s", strpbrk(result.text, ".e") ? "f" : ".f");
    return result;
}

void miniml_source_float(miniml_source *source, float value) {
    const literal item = literal_of(value);
    add_item(source, item.text);
}

void miniml_source_integer(miniml_source *source, int64_t value) {
    char text[24];
    (void)snprintf(text, sizeof text, "%lld", (long long)value);
    add_item(source, text);
}

void miniml_source_number(miniml_source *source, float value) {
    if (source->integer)
        miniml_source_integer(source, miniml_fixed((double)value));
    else
        miniml_source_float(source, value);
}

static int64_t wide_fixed(float value) {
    return (int64_t)fmin(fmax(ceil((double)value * MINIML_FIXED_ONE), 0), 0x1p61);
}

void miniml_source_wide(miniml_source *source, float value) {
    if (source->integer)
        miniml_source_integer(source, wide_fixed(value));
    else
        miniml_source_float(source, value);
}

/* In plain ASCII. A bare `?` could start a trigraph. */
void miniml_source_string(miniml_source *source, const char *text) {
    source->overlong = source->overlong || strlen(text) > MINIML_LONGEST_LITERAL;
    miniml_buffer_text(source->out, "\n    \"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (strchr("\"\\?", *c))
            miniml_buffer_format(source->out, "\\%c", *c);
        else if (*c < ' ' || *c > '~')
            miniml_buffer_format(source->out, "\\%03o", *c);
        else
            miniml_buffer_char(source->out, (char)*c);
    }
    miniml_buffer_text(source->out, "\",");
}

void miniml_source_end(miniml_source *source) {
    miniml_buffer_text(source->out, "\n};\n\n");
    source->column = LINE;
}

void miniml_source_numbers(miniml_source *source, const char *name, const float *cells,
                           size_t count) {
    miniml_source_array(source, "^", name);
    for (size_t i = 0; i < count; i++)
        miniml_source_number(source, cells[i]);
    miniml_source_end(source);
}

void miniml_source_scalar(miniml_source *source, const char *name, float value) {
    literal number = literal_of(value);
    if (source->integer)
        (void)snprintf(number.text, sizeof number.text, "%lld", (long long)wide_fixed(value));
    miniml_source_format(source, "@_STATIC const ^^ $_%s = %s;\n\n", name, number.text);
}

void miniml_source_constant(miniml_source *source, const char *name, float value) {
    const literal number = literal_of(value);
    miniml_source_format(source, "#define @_%s %s\n\n", name, number.text);
}
