/* NumPy's .npy: a magic string, a version, the length of a Python dict that gives the type, order
 * and shape, and then the items. The first axis is the rows, and the others are the columns.
 * IDX, as MNIST comes, differs only in its header: two zeros, the type, and the axes and their
 * sides. */
#include "read/lines.h"

#include "base/bytes.h"
#include "text/buffer.h"
#include "text/spelling.h"
#include "text/utf8.h"

#include <math.h>

#define MAGIC "\x93NUMPY"
#define MAX_AXES 32
#define MAX_HEADER ((size_t)1 << 16)
#define MAX_ITEM ((size_t)1 << 16)

typedef struct npy_reader {
    miniml_reading *reading;
    char type;   /* f, i, u, b, or U and S for text */
    size_t size; /* of an item, in bytes */
    bool big_endian, fortran;
    uint64_t shape[MAX_AXES];
    size_t axes;
    size_t rows, columns;
    miniml_buffer text;
} npy_reader;

static const char idx_types[] = "\x08\x09\x0b\x0c\x0d\x0e";

static bool is_idx(miniml_text start) {
    return start.length >= 4 && !start.at[0] && !start.at[1] && start.at[2] &&
           strchr(idx_types, start.at[2]) && start.at[3] > 0 && start.at[3] <= MAX_AXES;
}

bool miniml_is_npy(miniml_text start) {
    return is_idx(start) ||
           (start.length >= strlen(MAGIC) && memcmp(start.at, MAGIC, strlen(MAGIC)) == 0);
}

/* ---- The header --------------------------------------------------------------------------------
 */

/* Moves past `token`, and any spaces before it, if it comes next. */
static bool accept(miniml_line *rest, const char *token) {
    rest->at = miniml_skip_spaces(rest->at, rest->end);
    const size_t length = strlen(token);
    const bool found = (size_t)(rest->end - rest->at) >= length && !memcmp(rest->at, token, length);
    rest->at += found ? length : 0;
    return found;
}

static bool accept_quote(miniml_line *rest) {
    return accept(rest, "'") || accept(rest, "\"");
}

/* What follows a key's colon; nothing if the dict lacks the key. */
static miniml_line value_of(miniml_line dict, const char *key) {
    for (; dict.at < dict.end; dict.at++) {
        miniml_line rest = dict;
        if (*dict.at != ' ' && accept_quote(&rest) && accept(&rest, key) && accept_quote(&rest) &&
            accept(&rest, ":"))
            return rest;
    }
    return dict;
}

static bool parse_type(npy_reader *npy, miniml_line rest) {
    if (!accept_quote(&rest))
        return false;
    npy->big_endian = accept(&rest, ">");
    uint64_t count;
    if ((!npy->big_endian && !accept(&rest, "<") && !accept(&rest, "|")) || rest.at == rest.end)
        return false;
    npy->type = *rest.at;
    rest.at = miniml_parse_count(rest.at + 1, rest.end, &count);
    if (!rest.at || !accept_quote(&rest) || !count || count > MAX_ITEM)
        return false;
    npy->size = (size_t)count * (npy->type == 'U' ? 4 : 1);
    if (npy->type == 'U' || npy->type == 'S')
        return true;
    if (count != 1 && count != 2 && count != 4 && count != 8)
        return false;
    return npy->type == 'i' || npy->type == 'u' || npy->type == (count == 1 ? 'b' : 'f');
}

static bool parse_shape(npy_reader *npy, miniml_line rest) {
    if (!accept(&rest, "("))
        return false;
    while (!accept(&rest, ")")) {
        if (npy->axes == MAX_AXES)
            return false;
        rest.at = miniml_parse_count(rest.at, rest.end, &npy->shape[npy->axes++]);
        if (!rest.at)
            return false;
        accept(&rest, "L"); /* as Python 2 wrote */
        accept(&rest, ",");
    }
    return true;
}

static miniml_status refuse_damage(const npy_reader *npy) {
    return MINIML_REFUSE(npy->reading, MINIML_ERROR_FORMAT, 0,
                         "the array's header is missing, damaged or cut short");
}

static miniml_status read_idx_header(npy_reader *npy, const unsigned char *bytes, size_t held) {
    const size_t type = (size_t)(strchr(idx_types, bytes[2]) - idx_types);
    npy->type = "uiiiff"[type];
    npy->size = (size_t) "\1\1\2\4\4\10"[type];
    npy->big_endian = true;
    npy->axes = bytes[3];
    if (held < 4 + 4 * npy->axes)
        return refuse_damage(npy);
    for (size_t i = 0; i < 4 * npy->axes; i++)
        npy->shape[i / 4] = npy->shape[i / 4] << 8 | bytes[4 + i];
    npy->reading->input.at += 4 + 4 * npy->axes;
    return MINIML_OK;
}

static miniml_status read_header(npy_reader *npy) {
    miniml_reading *reading = npy->reading;
    miniml_input *input = &reading->input;
    MINIML_TRY(miniml_input_need(input, MAX_HEADER + 12, reading->error));
    const unsigned char *bytes = (const unsigned char *)input->at;
    const size_t held = miniml_input_held(input);
    if (is_idx((miniml_text){input->at, held}))
        return read_idx_header(npy, bytes, held);
    if (held < 12 || !miniml_is_npy((miniml_text){input->at, held}) || bytes[6] < 1 || bytes[6] > 3)
        return refuse_damage(npy);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    const size_t length = miniml_get_32(bytes + 8) & (bytes[6] == 1 ? 0xffff : 0xffffffff);
    if (length > MAX_HEADER || length > held - start)
        return refuse_damage(npy);
    const miniml_line dict = {input->at + start, input->at + start + length, 0};
    input->at = dict.end;

    miniml_line order = value_of(dict, "fortran_order");
    npy->fortran = accept(&order, "True");
    if ((!npy->fortran && !accept(&order, "False")) || !parse_shape(npy, value_of(dict, "shape")))
        return refuse_damage(npy);
    if (!parse_type(npy, value_of(dict, "descr")))
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 0,
                             "the array's type is not a plain real number or string; save it with "
                             "astype(\"float32\") or astype(str)");
    return MINIML_OK;
}

/* Checks the shape against the limits and the file's size, before anything is allocated for it. */
static miniml_status check_shape(npy_reader *npy) {
    miniml_reading *reading = npy->reading;
    uint64_t columns = 1, bytes;
    for (size_t axis = 1; axis < npy->axes && columns <= MINIML_MAX_COLUMNS; axis++)
        columns *=
            npy->shape[axis] <= MINIML_MAX_COLUMNS ? npy->shape[axis] : MINIML_MAX_COLUMNS + 1;
    if (!npy->axes || !npy->shape[0] || !columns)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "the array has no rows or no columns");
    if (npy->shape[0] > MINIML_MAX_SIDE || columns > MINIML_MAX_COLUMNS)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "the limits are %zu rows and %zu columns", MINIML_MAX_SIDE,
                             MINIML_MAX_COLUMNS);
    npy->rows = (size_t)npy->shape[0];
    npy->columns = (size_t)columns;
    MINIML_TRY(miniml_input_left(&reading->input, &bytes, reading->error));
    if (bytes % npy->size || bytes / npy->size != npy->shape[0] * columns)
        return MINIML_REFUSE(reading, MINIML_ERROR_FORMAT, 0,
                             "the file is %s than its %zu rows of %zu columns need",
                             bytes / npy->size < npy->shape[0] * columns ? "shorter" : "longer",
                             npy->rows, npy->columns);
    return MINIML_OK;
}

/* ---- The items ---------------------------------------------------------------------------------
 */

static inline uint64_t load(const npy_reader *npy, const unsigned char *item, size_t size) {
    if (!npy->big_endian && size >= 4)
        return size == 4 ? miniml_get_32(item) : miniml_get_64(item);
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8 | item[npy->big_endian ? i : size - 1 - i];
    return bits;
}

static inline double real_of(uint64_t bits, size_t size) {
    if (size == 8) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (size == 4) {
        const uint32_t word = (uint32_t)bits;
        float value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
    return miniml_half_value((uint32_t)bits);
}

/* Splits a whole number into its size, which it returns, and its sign. */
static inline uint64_t whole_of(const npy_reader *npy, uint64_t bits, bool *negative) {
    const uint64_t sign = (uint64_t)1 << (8 * npy->size - 1) % 64;
    *negative = npy->type == 'i' && (bits & sign);
    return *negative ? 2 * sign - bits : bits;
}

/* False unless the item is a number that a float can hold. */
static inline bool float_of(const npy_reader *npy, const unsigned char *item, float *value) {
    if (npy->type == 'U' || npy->type == 'S')
        return false;
    const uint64_t bits = load(npy, item, npy->size);
    if (npy->type == 'f') {
        const double real = real_of(bits, npy->size);
        const bool fits = fabs(real) < 0x1.ffffffp127;
        *value = fits ? (float)real : 0;
        return fits;
    }
    bool negative;
    *value = (float)whole_of(npy, bits, &negative);
    *value = negative ? -*value : *value;
    return true;
}

static void spell_string(npy_reader *npy, const unsigned char *item) {
    const size_t unit = npy->type == 'U' ? 4 : 1;
    for (size_t at = 0; at < npy->size && load(npy, item + at, unit); at += unit) {
        const uint32_t code = (uint32_t)load(npy, item + at, unit);
        const bool valid = code < 0xd800 || (code > 0xdfff && code <= 0x10ffff);
        char bytes[4] = {(char)item[at]};
        miniml_buffer_add(&npy->text, bytes,
                          unit == 1 ? 1 : miniml_utf8_write(bytes, valid ? code : 0xfffd));
    }
}

/* Anything but a plain input goes the way of a table's cell, spelled exactly. NaN is missing. */
static miniml_status put_as_text(npy_reader *npy, const unsigned char *item, size_t row,
                                 size_t column) {
    miniml_buffer *text = &npy->text;
    text->size = 0;
    if (npy->type == 'U' || npy->type == 'S') {
        spell_string(npy, item);
    } else if (npy->type != 'f') {
        bool negative;
        const uint64_t size = whole_of(npy, load(npy, item, npy->size), &negative);
        miniml_buffer_text(text, negative ? "-" : "");
        miniml_buffer_unsigned(text, size);
    } else {
        const double real = real_of(load(npy, item, npy->size), npy->size);
        if (isinf(real))
            return MINIML_REFUSE_CELL(npy->reading, row + 1, column, "the value is infinite");
        if (npy->size < 8 && !isnan(real) && real != floor(real))
            miniml_buffer_float(text, (float)real);
        else if (!isnan(real))
            miniml_buffer_double(text, real);
    }
    if (text->failure)
        return MINIML_NO_MEMORY(npy->reading->error);
    const miniml_text cell = {text->size ? text->bytes : "", text->size};
    return miniml_inputs_put(npy->reading, row, column, cell, row + 1);
}

/* The column that comes `place`th in a Fortran array, whose first axes change fastest. */
static size_t fortran_column(const npy_reader *npy, size_t place) {
    size_t column = 0;
    for (size_t axis = 1; axis < npy->axes; axis++) {
        const size_t side = (size_t)npy->shape[axis];
        column = column * side + place % side;
        place /= side;
    }
    return column;
}

/* Reads one row or, in Fortran's order, one column. */
static miniml_status read_run(npy_reader *npy, size_t run) {
    miniml_reading *reading = npy->reading;
    miniml_input *input = &reading->input;
    size_t row = npy->fortran ? 0 : run, column = npy->fortran ? fortran_column(npy, run) : 0;
    for (size_t left = npy->fortran ? npy->rows : npy->columns; left > 0; left--) {
        if (miniml_input_held(input) < npy->size)
            MINIML_TRY(miniml_input_need(input, MINIML_BLOCK, reading->error));
        if (miniml_input_held(input) < npy->size)
            return MINIML_REFUSE(reading, MINIML_ERROR_FILE, 0,
                                 "the file changed while it was being read");
        const unsigned char *item = (const unsigned char *)input->at;
        const miniml_column *use = &reading->schema->columns[column];
        const bool done =
            use->role == MINIML_ROLE_NUMBER
                ? float_of(npy, item,
                           &reading->cells.values[row * reading->cells.stride + use->slot])
                : use->role == MINIML_ROLE_IGNORED;
        if (!done)
            MINIML_TRY(put_as_text(npy, item, row, column));
        input->at += npy->size;
        row += npy->fortran;
        column += !npy->fortran;
    }
    return MINIML_OK;
}

static miniml_status read_array(npy_reader *npy) {
    miniml_reading *reading = npy->reading;
    MINIML_TRY(read_header(npy));
    if (reading->options.transpose) { /* the same items, with the axes in reverse */
        npy->fortran = !npy->fortran;
        for (size_t axis = 0; axis < npy->axes / 2; axis++) {
            const uint64_t side = npy->shape[axis];
            npy->shape[axis] = npy->shape[npy->axes - 1 - axis];
            npy->shape[npy->axes - 1 - axis] = side;
        }
    }
    MINIML_TRY(check_shape(npy));
    MINIML_TRY(miniml_columns_start(reading, npy->columns));
    MINIML_TRY(miniml_columns_assign(reading, 0));
    MINIML_TRY(miniml_inputs_start(reading, npy->rows));
    for (size_t run = 0; run < (npy->fortran ? npy->columns : npy->rows); run++)
        MINIML_TRY(read_run(npy, run));
    reading->cells.rows = npy->rows;
    return MINIML_OK;
}

miniml_status miniml_npy_read(miniml_reading *reading) {
    npy_reader npy = {.reading = reading, .text = miniml_buffer_start(&reading->runtime.allocator)};
    reading->unit = "row";
    const miniml_status status = read_array(&npy);
    miniml_buffer_release(&npy.text);
    return status;
}
