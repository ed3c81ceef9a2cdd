/* libsvm text: "label index:value index:value ... # comment". One pass counts the rows and colons,
 * and a second fills a sparse matrix of that size. */
#include "read/lines.h"

#include "base/memory.h"
#include "text/spelling.h"

#include <math.h>

#define LABEL "label " /* starts the name of a target that stands for one of several labels */

typedef struct libsvm_reader {
    miniml_reading *reading;
    size_t row_room, entry_room;
    int base;        /* the first index; MINIML_AUTO until a 0 or the end of the file tells */
    size_t past;     /* indexes from here on are not kept */
    size_t greatest; /* index met */
    int declared;    /* the base that a comment above the rows gives, or MINIML_AUTO */
    bool several; /* a regressor's rows list their labels, which each become a target of 0 or 1 */
    uint64_t least_label, greatest_label;
    bool labelled; /* some row has a label */
} libsvm_reader;

/* False if nothing is left. */
static bool cut_comment(miniml_line *line) {
    const char *comment = memchr(line->at, '#', (size_t)(line->end - line->at));
    if (comment)
        line->end = comment;
    return !miniml_is_blank(line->at, line->end, 0);
}

static bool is_pair(miniml_text word) {
    size_t colons = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (word.at[i] == ',' || word.at[i] == ';' || word.at[i] == '"')
            return false;
        colons += word.at[i] == ':';
    }
    return colons == 1 && (miniml_is_digit(*word.at) || *word.at == 'q' || *word.at == '-');
}

bool miniml_is_libsvm(miniml_text start, bool expected) {
    miniml_lines lines = miniml_lines_of(start, true, 0);
    size_t fitting = 0, other = 0;
    for (miniml_line line; fitting + other < 16 && miniml_lines_next(&lines, &line);) {
        miniml_text word;
        float label;
        if (!cut_comment(&line) || !miniml_next_word(&line, &word))
            continue;
        const bool empty_row =
            miniml_spells_number(word, '.', &label) && miniml_is_blank(line.at, line.end, 0);
        bool pairs = is_pair(word), words = false;
        while (miniml_next_word(&line, &word))
            *(is_pair(word) ? &pairs : &words) = true;
        fitting += pairs && !words;
        other += (!pairs || words) && !empty_row;
    }
    return (fitting || expected) && fitting >= other;
}

/* Takes the next whole number off a list of labels, such as 1,3. */
static bool next_label(miniml_text *list, uint64_t *label) {
    const char *end = list->at + list->length;
    const char *after = miniml_parse_whole(list->at, end, INT32_MAX, label);
    if (!after || (after < end && *after++ != ','))
        return false;
    *list = (miniml_text){after, (size_t)(end - after)};
    return true;
}

static void count_labels(libsvm_reader *libsvm, miniml_line line) {
    miniml_text list;
    miniml_next_word(&line, &list);
    libsvm->several |= memchr(list.at, ',', list.length) != NULL;
    for (uint64_t label; next_label(&list, &label);) {
        libsvm->least_label = label < libsvm->least_label ? label : libsvm->least_label;
        libsvm->greatest_label = label > libsvm->greatest_label ? label : libsvm->greatest_label;
    }
}

static miniml_status put_labels(const libsvm_reader *libsvm, miniml_text list, size_t line) {
    const miniml_targets *targets = &libsvm->reading->targets;
    float *row = targets->values + libsvm->reading->cells.rows * targets->width;
    miniml_text rest = list;
    memset(row, 0, targets->width * sizeof *row);
    while (rest.length) {
        uint64_t label;
        if (!next_label(&rest, &label) || label - libsvm->least_label >= targets->width)
            return MINIML_REFUSE_CELL(libsvm->reading, line, MINIML_NOWHERE,
                                      "\"%s\" is not a list of the labels from %lu to %lu",
                                      MINIML_SHOWN(list), (unsigned long)libsvm->least_label,
                                      (unsigned long)libsvm->greatest_label);
        row[label - libsvm->least_label] = 1;
    }
    return MINIML_OK;
}

/* The targets' names record the labels, for later files. */
static miniml_status start_targets(libsvm_reader *libsvm) {
    miniml_reading *reading = libsvm->reading;
    const char *name = miniml_schema_target_name(reading->first, 0);
    if (reading->options.labels || reading->kind != MINIML_KIND_REGRESSOR) {
        libsvm->several = false;
    } else if (reading->first_inputs && !reading->new_target) {
        libsvm->several =
            name && strncmp(name, LABEL, strlen(LABEL)) == 0 &&
            miniml_spells_count(miniml_text_of(name + strlen(LABEL)), &libsvm->least_label);
        libsvm->greatest_label = libsvm->least_label + reading->first_targets - 1;
    }
    if (!libsvm->several || libsvm->least_label > libsvm->greatest_label)
        return miniml_targets_start(reading, libsvm->row_room, !reading->options.labels);
    if (libsvm->greatest_label - libsvm->least_label >= MINIML_MAX_CATEGORIES)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "the labels span more than the limit of %zu", MINIML_MAX_CATEGORIES);
    const size_t width = (size_t)(libsvm->greatest_label - libsvm->least_label) + 1;
    for (size_t i = 0; i < width; i++) {
        char text[32];
        (void)snprintf(text, sizeof text, LABEL "%lu", (unsigned long)(libsvm->least_label + i));
        if (miniml_names_add(&reading->targets.names, miniml_text_of(text),
                             &reading->runtime.allocator) == MINIML_NOWHERE)
            return MINIML_NO_MEMORY(reading->error);
    }
    return miniml_targets_start(reading, libsvm->row_room, width);
}

static miniml_status count_line(void *context, const miniml_line *whole) {
    static const char comments[][32] = {"# Column indices are zero-based", /* scikit-learn's */
                                        "# Column indices are one-based"};
    libsvm_reader *libsvm = context;
    miniml_line line = *whole;
    for (int base = 0; !libsvm->row_room && base < 2; base++)
        if (miniml_text_equal(miniml_line_text(line), miniml_text_of(comments[base])))
            libsvm->declared = base;
    if (!cut_comment(&line))
        return MINIML_OK;
    count_labels(libsvm, line);
    size_t colons = 0;
    for (; line.end - line.at >= 64; line.at += 64) { /* a fixed count, which compilers vectorise */
        unsigned char some = 0;
        for (size_t i = 0; i < 64; i++)
            some = (unsigned char)(some + (line.at[i] == ':'));
        colons += some;
    }
    for (; line.at < line.end; line.at++)
        colons += *line.at == ':';
    libsvm->entry_room = miniml_plus(libsvm->entry_room, colons);
    if (++libsvm->row_room > MINIML_MAX_SIDE)
        return MINIML_REFUSE(libsvm->reading, MINIML_ERROR_LIMIT, line.number,
                             "the limit is %zu rows", MINIML_MAX_SIDE);
    return MINIML_OK;
}

/* Takes the label, if the row has one, and the query id of SVMlight's rankings. */
static miniml_status read_label(libsvm_reader *libsvm, miniml_line *line) {
    miniml_reading *reading = libsvm->reading;
    miniml_line rest = *line;
    miniml_text label, word;
    miniml_next_word(&rest, &label);
    if (memchr(label.at, ':', label.length))
        label.length = 0;
    else
        *line = rest;
    libsvm->labelled |= label.length > 0;
    rest = *line;
    if (miniml_next_word(&rest, &word) && word.length > 4 && memcmp(word.at, "qid:", 4) == 0)
        *line = rest;
    if (reading->kind == MINIML_KIND_CLASSIFIER && reading->targets.width &&
        memchr(label.at, ',', label.length))
        return MINIML_REFUSE_CELL(
            reading, line->number, MINIML_NOWHERE,
            "\"%s\" is several labels, and a classifier takes one a row; train a regressor",
            MINIML_SHOWN(label));
    if (libsvm->several && reading->targets.values)
        return put_labels(libsvm, label, line->number);
    return miniml_targets_put(reading, reading->cells.rows, 0, label, line->number, MINIML_NOWHERE);
}

/* Says what is wrong with the entry at the start of `line`. */
static miniml_status refuse_entry(const libsvm_reader *libsvm, miniml_line line,
                                  const char *fault) {
    miniml_text word;
    miniml_next_word(&line, &word);
    return MINIML_REFUSE(libsvm->reading, MINIML_ERROR_FORMAT, line.number, "\"%s\" %s",
                         MINIML_SHOWN(word), fault);
}

static miniml_status read_entries(libsvm_reader *libsvm, miniml_line line) {
    miniml_reading *reading = libsvm->reading;
    miniml_matrix *cells = &reading->cells;
    size_t count = cells->starts[cells->rows];
    uint64_t least = libsvm->base == 1, index = 0;
    for (const char *after; (line.at = miniml_skip_spaces(line.at, line.end)) < line.end;
         line.at = after) {
        float value = 0;
        after = miniml_parse_count(line.at, line.end, &index);
        after = after && after < line.end && *after == ':'
                    ? miniml_parse_float(after + 1, line.end, '.', &value)
                    : NULL;
        if (!after || (after < line.end && !miniml_is_space(*after)) || !isfinite(value))
            return refuse_entry(libsvm, line, "is not an index, a colon and a finite float32");
        if (index < least)
            return refuse_entry(
                libsvm, line,
                least == 1 && libsvm->base == 1
                    ? "has index 0, but the columns were taken to count from 1; if "
                      "they count from 0, train with the option \"index_base\" set to 0"
                    : "is out of order: a row's indexes must ascend");
        least = index + (index < UINT64_MAX);
        if (!index)
            libsvm->base = 0;
        if (index >= libsvm->past && !reading->first_inputs)
            return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, line.number,
                                 "an index is past the limit of %zu columns", MINIML_MAX_INPUTS);
        if (index >= libsvm->past) {
            reading->dataset->contents.dropped_cells++;
        } else if (value != 0 && count < libsvm->entry_room) {
            cells->indexes[count] = (uint32_t)index;
            cells->values[count++] = value;
        }
    }
    if (index < libsvm->past)
        libsvm->greatest = miniml_max(libsvm->greatest, (size_t)index);
    cells->starts[++cells->rows] = count;
    return MINIML_OK;
}

static miniml_status read_line(void *context, const miniml_line *whole) {
    libsvm_reader *libsvm = context;
    miniml_line line = *whole;
    if (!cut_comment(&line))
        return MINIML_OK;
    if (libsvm->reading->cells.rows == libsvm->row_room)
        return MINIML_REFUSE(libsvm->reading, MINIML_ERROR_FILE, line.number,
                             "the file changed while it was being read");
    MINIML_TRY(read_label(libsvm, &line));
    return read_entries(libsvm, line);
}

/* Makes the indexes count from 0. Until the base was known, one index too many was let in. */
static void rebase(miniml_reading *reading, uint32_t base) {
    miniml_matrix *cells = &reading->cells;
    size_t kept = 0, entry = 0;
    for (size_t row = 1; row <= cells->rows; row++) {
        for (; entry < cells->starts[row]; entry++) {
            const uint32_t index = cells->indexes[entry] - base;
            cells->indexes[kept] = index;
            cells->values[kept] = cells->values[entry];
            kept += index < cells->columns;
        }
        cells->starts[row] = kept;
    }
    reading->dataset->contents.dropped_cells += entry - kept;
}

static miniml_status check_options(const miniml_reading *reading) {
    const miniml_options *options = &reading->options;
    const miniml_schema *first = reading->first;
    if (first && miniml_schema_count(first, MINIML_ROLE_NUMBER) != first->slot_count)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                             "the training table had text columns, which libsvm cannot hold");
    if (!reading->first_inputs &&
        (options->id || options->ignore || options->categorical || options->text ||
         options->numeric || options->weight || (options->target && !options->labels)))
        return MINIML_REFUSE(reading, MINIML_ERROR_ARGUMENT, 0,
                             "a libsvm file has no named columns to choose among");
    return MINIML_OK;
}

static miniml_status make_room(libsvm_reader *libsvm) {
    miniml_reading *reading = libsvm->reading;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    miniml_matrix *cells = &reading->cells;
    MINIML_TRY(miniml_columns_start(reading, 0));
    MINIML_TRY(start_targets(libsvm));
    cells->starts = miniml_allocate_zeros(allocator, libsvm->row_room + 1, sizeof *cells->starts);
    cells->indexes = miniml_allocate(allocator, libsvm->entry_room, sizeof *cells->indexes);
    cells->values = miniml_allocate(allocator, libsvm->entry_room, sizeof *cells->values);
    return cells->starts && cells->indexes && cells->values ? MINIML_OK
                                                            : MINIML_NO_MEMORY(reading->error);
}

/* The option comes first, then the file's own comment, then the first file. */
static miniml_status choose_base(libsvm_reader *libsvm) {
    const miniml_reading *reading = libsvm->reading;
    const int first = reading->first ? reading->first->index_base : MINIML_AUTO;
    libsvm->base = reading->options.index_base;
    if (libsvm->base != MINIML_AUTO)
        return MINIML_OK;
    libsvm->base = libsvm->declared != MINIML_AUTO ? libsvm->declared : first;
    if (libsvm->base == 0 && first == 1) /* which may have been for want of a 0 */
        return MINIML_REFUSE(
            reading, MINIML_ERROR_DATA, 0,
            "the file counts its columns from 0, but the training file was taken "
            "to count from 1; set the option \"index_base\" to 0: here if that was "
            "right, and otherwise in training");
    return MINIML_OK;
}

miniml_status miniml_libsvm_read(miniml_reading *reading) {
    const size_t most = reading->first_inputs ? reading->first_inputs : MINIML_MAX_INPUTS;
    libsvm_reader libsvm = {
        .reading = reading, .declared = MINIML_AUTO, .least_label = UINT64_MAX, .past = most + 1};
    MINIML_TRY(check_options(reading));

    miniml_lines lines;
    MINIML_TRY(miniml_lines_start(&lines, reading, 0));
    MINIML_TRY(miniml_lines_visit(&lines, reading, count_line, &libsvm));
    MINIML_TRY(choose_base(&libsvm));
    MINIML_TRY(make_room(&libsvm));
    MINIML_TRY(miniml_lines_start(&lines, reading, 0));
    MINIML_TRY(miniml_lines_visit(&lines, reading, read_line, &libsvm));
    if (!libsvm.labelled)
        miniml_targets_release(&reading->targets);

    if (libsvm.base == MINIML_AUTO && reading->first_inputs && libsvm.entry_room &&
        (libsvm.greatest < most || reading->dataset->contents.dropped_cells))
        return MINIML_REFUSE(reading, MINIML_ERROR_DATA, 0,
                             "nothing shows whether the indexes of the %zu inputs count from 0 or "
                             "from 1; set the option \"index_base\"",
                             most);
    const uint32_t base = libsvm.base != 0;
    const size_t width = reading->first_inputs ? most : libsvm.greatest + 1 - base;
    if (!width && reading->cells.rows)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0, "no row has an index:value entry");
    if (width > most)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, 0,
                             "an index is past the limit of %zu columns", MINIML_MAX_INPUTS);
    reading->cells.columns = reading->schema->inputs = width;
    reading->dataset->contents.number_columns = width;
    /* The option may say that this file counts otherwise. Its inputs are still the first file's. */
    const bool inherits = reading->first && !reading->first->column_count;
    reading->schema->index_base = inherits ? reading->first->index_base : (int)base;
    rebase(reading, base);
    return MINIML_OK;
}
