#include "text/json.h"

#include "text/utf8.h"

#include <math.h>

static void quote(miniml_buffer *out, const char *text) {
    miniml_buffer_char(out, '"');
    while (*text) {
        uint32_t code;
        const size_t length = miniml_utf8_read(text, &code);
        if (code == '"' || code == '\\')
            miniml_buffer_char(out, '\\');
        if (!length)
            miniml_buffer_format(out, "\\udc%02x", (unsigned)code);
        else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) /* a terminal would obey these */
            miniml_buffer_format(out, "\\u%04x", (unsigned)code);
        else
            miniml_buffer_add(out, text, length);
        text += length ? length : 1;
    }
    miniml_buffer_char(out, '"');
}

/* Writes what comes before a value, and returns where the value goes. */
static miniml_buffer *begin(miniml_json_writer *json, const char *key) {
    if (json->comma)
        miniml_buffer_char(json->out, ',');
    json->comma = true;
    if (key) {
        quote(json->out, key);
        miniml_buffer_char(json->out, ':');
    }
    return json->out;
}

void miniml_json_open(miniml_json_writer *json, const char *key, char bracket) {
    miniml_buffer_char(begin(json, key), bracket);
    json->comma = false;
}

void miniml_json_close(miniml_json_writer *json, char bracket) {
    miniml_buffer_char(json->out, bracket);
    json->comma = true;
}

void miniml_json_put_raw(miniml_json_writer *json, const char *key, const char *text) {
    miniml_buffer_text(begin(json, key), text);
}

void miniml_json_put_string(miniml_json_writer *json, const char *key, const char *text_or_null) {
    if (text_or_null)
        quote(begin(json, key), text_or_null);
    else
        miniml_json_put_raw(json, key, "null");
}

void miniml_json_put_bool(miniml_json_writer *json, const char *key, bool value) {
    miniml_json_put_raw(json, key, value ? "true" : "false");
}

void miniml_json_put_unsigned(miniml_json_writer *json, const char *key, uint64_t value) {
    miniml_buffer_unsigned(begin(json, key), value);
}

void miniml_json_put_int(miniml_json_writer *json, const char *key, int value) {
    miniml_buffer_signed(begin(json, key), value);
}

void miniml_json_put_float(miniml_json_writer *json, const char *key, float value) {
    if (isfinite(value))
        miniml_buffer_float(begin(json, key), value);
    else
        miniml_json_put_double(json, key, (double)value);
}

void miniml_json_put_double(miniml_json_writer *json, const char *key, double value) {
    if (isfinite(value))
        miniml_buffer_double(begin(json, key), value);
    else
        miniml_json_put_string(json, key,
                               isnan(value) ? NULL
                               : value > 0  ? "Infinity"
                                            : "-Infinity");
}
