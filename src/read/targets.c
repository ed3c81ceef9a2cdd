/* A classifier's labels, a regressor's numbers, or the text that an autoencoder carries along. */
#include "read/reading.h"

#include "base/memory.h"
#include "text/spelling.h"

#include <math.h>

#define AS_TEXT                                                                                    \
    "to take the labels as they are spelled, list them in the option \"classes\" or name their "   \
    "column in the option \"categorical\""

void miniml_targets_release(miniml_targets *targets) {
    miniml_release(targets->values);
    miniml_release(targets->labels);
    miniml_names_release(&targets->names);
    miniml_names_release(&targets->spellings);
    miniml_names_release(&targets->texts);
    miniml_names_release(&targets->classes);
    memset(targets, 0, sizeof *targets);
}

/* Starts `classes` with the labels that are numbered already, by a first file or by the caller. */
static miniml_status take_classes(miniml_reading *reading) {
    miniml_targets *targets = &reading->targets;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    const miniml_schema *first = reading->new_target ? NULL : reading->first;
    if (first && (first->labels.count || first->number_labels)) {
        targets->as_text = !first->number_labels;
        return miniml_names_copy(&targets->classes, &first->labels, allocator)
                   ? MINIML_OK
                   : MINIML_NO_MEMORY(reading->error);
    }
    const char *list = reading->options.classes;
    for (miniml_text item; miniml_next_item(&list, &item); targets->as_text = true)
        if (miniml_names_add(&targets->classes, item, allocator) == MINIML_NOWHERE)
            return MINIML_NO_MEMORY(reading->error);
    return MINIML_OK;
}

static miniml_allowed find_allowed(const miniml_reading *reading) {
    const miniml_schema *first = reading->first;
    if (!reading->target_by_place || reading->new_target)
        return MINIML_ANY_NUMBER;
    if (!first || !first->labels.count)
        return reading->kind == MINIML_KIND_CLASSIFIER || (first && first->number_labels)
                   ? MINIML_WHOLE_NUMBERS
                   : MINIML_ANY_NUMBER;
    miniml_allowed allowed = MINIML_NO_NUMBERS;
    for (size_t i = 0; i < first->labels.count; i++) {
        float value;
        if (!miniml_spells_number(miniml_names_get(&first->labels, i), reading->point, &value))
            continue;
        if (value != floorf(value))
            return MINIML_ANY_NUMBER;
        allowed = MINIML_WHOLE_NUMBERS;
    }
    return allowed;
}

/* A file with an extra column and no target is as wide as the first, but its inputs are shifted. */
static miniml_status check_place(const miniml_reading *reading, miniml_text text, size_t line,
                                 size_t column) {
    const miniml_allowed allowed = reading->targets.allowed;
    float value;
    if (allowed == MINIML_ANY_NUMBER || !miniml_spells_number(text, reading->point, &value) ||
        !isfinite(value) || (allowed == MINIML_WHOLE_NUMBERS && value == floorf(value)))
        return MINIML_OK;
    return MINIML_REFUSE_CELL(reading, line, column,
                              "%s is in the target's place, but the training labels were %s; name "
                              "any extra column in the option \"ignore\"",
                              MINIML_SHOWN(text),
                              allowed == MINIML_NO_NUMBERS ? "words" : "whole numbers");
}

miniml_status miniml_targets_start(miniml_reading *reading, size_t rows, size_t width) {
    miniml_targets *targets = &reading->targets;
    targets->allowed = find_allowed(reading);
    if (!width || (reading->options.keep_unlabelled && miniml_is_supervised(reading->kind)))
        return MINIML_OK;
    targets->width = width;
    if (reading->kind == MINIML_KIND_REGRESSOR) {
        targets->values =
            miniml_allocate(&reading->runtime.allocator, miniml_times(rows, width), sizeof(float));
        return targets->values ? MINIML_OK : MINIML_NO_MEMORY(reading->error);
    }
    if (width > 1)
        return MINIML_REFUSE(reading, MINIML_ERROR_SHAPE, 0,
                             "only a regressor can have %zu target columns; name one in the option "
                             "\"target\"",
                             width);
    targets->labels = miniml_allocate(&reading->runtime.allocator, rows, sizeof(int));
    if (!targets->labels)
        return MINIML_NO_MEMORY(reading->error);
    return take_classes(reading);
}

static miniml_status put_value(miniml_reading *reading, float *value, miniml_text text, size_t line,
                               size_t column) {
    const bool number = reading->is_table ? miniml_read_target(reading, column, text, value)
                                          : miniml_spells_number(text, reading->point, value);
    if (number && isfinite(*value))
        return MINIML_OK;
    *value = NAN;
    if (miniml_spells_no_number(text))
        return MINIML_OK;
    return MINIML_REFUSE_CELL(reading, line, column,
                              "a regressor's target must be a finite number, and \"%s\" is not%s; "
                              "mend it, choose another with the option \"target\", or train a "
                              "classifier",
                              MINIML_SHOWN(text),
                              reading->is_table && reading->schema->columns[column].dress.point
                                  ? " one in the unit of those above"
                                  : "");
}

/* As a double, which unlike a float holds every int. */
static bool label_number(const miniml_reading *reading, miniml_text text, double *value) {
    const char *end = text.at + text.length;
    return !reading->targets.as_text &&
           miniml_parse_double(text.at, end, reading->point, value) == end;
}

static miniml_status check_spelling(const miniml_reading *reading, miniml_text text, size_t line) {
    const size_t column = reading->targets.column;
    double value = 0;
    if (label_number(reading, text, &value) && value != floor(value))
        return MINIML_REFUSE_CELL(
            reading, line, column,
            "the label %s is fractional; train a regressor, or choose another "
            "column with the option \"target\"",
            MINIML_SHOWN(text));
    if (label_number(reading, text, &value) && fabs(value) > INT_MAX)
        return MINIML_REFUSE_CELL(reading, line, column,
                                  "the label %s is too large for an int; " AS_TEXT,
                                  MINIML_SHOWN(text));
    if (reading->targets.spellings.count == MINIML_MAX_CATEGORIES)
        return MINIML_REFUSE(reading, MINIML_ERROR_LIMIT, line,
                             "the target has more different labels than the limit of %zu; train a "
                             "regressor, or choose another column with the option \"target\"",
                             MINIML_MAX_CATEGORIES);
    return MINIML_OK;
}

static miniml_status put_label(miniml_reading *reading, int *label, miniml_text text, size_t line) {
    miniml_targets *targets = &reading->targets;
    size_t index = miniml_names_find(&targets->spellings, text);
    *label = MINIML_NO_LABEL;
    if (index == MINIML_NOWHERE) {
        if (miniml_spells_missing(text) &&
            miniml_names_find(&targets->classes, text) == MINIML_NOWHERE)
            return MINIML_OK;
        MINIML_TRY(check_spelling(reading, text, line));
        index = miniml_names_add(&targets->spellings, text, &reading->runtime.allocator);
        if (index == MINIML_NOWHERE)
            return MINIML_NO_MEMORY(reading->error);
        targets->spellings.entries[index].note = line;
    }
    *label = (int)index;
    return MINIML_OK;
}

miniml_status miniml_targets_put(miniml_reading *reading, size_t row, size_t slot, miniml_text text,
                                 size_t line, size_t column) {
    miniml_targets *targets = &reading->targets;
    MINIML_TRY(check_place(reading, text, line, column));
    if (!targets->width)
        return MINIML_OK;
    targets->column = column;
    if (reading->kind == MINIML_KIND_REGRESSOR)
        return put_value(reading, &targets->values[row * targets->width + slot], text, line,
                         column);
    if (miniml_names_find(&targets->classes, text) == MINIML_NOWHERE)
        text = miniml_plain_word(text);
    if (reading->kind == MINIML_KIND_CLASSIFIER)
        return put_label(reading, &targets->labels[row], text, line);
    if (miniml_spells_missing(text))
        text.length = 0;
    return miniml_names_append(&targets->texts, text, &reading->runtime.allocator)
               ? MINIML_OK
               : MINIML_NO_MEMORY(reading->error);
}

/* ---- From spellings to labels ------------------------------------------------------------------
 */

/* Codes such as 007 must keep their zeros, unless a 7 beside them shows that they are numbers. */
static bool are_padded_codes(const miniml_names *spellings) {
    bool padded = false;
    for (size_t i = 0; i < spellings->count; i++) {
        const miniml_text text = miniml_names_get(spellings, i);
        miniml_text bare = text;
        while (bare.length > 1 && bare.at[0] == '0' && miniml_is_digit(bare.at[1]))
            bare = (miniml_text){bare.at + 1, bare.length - 1};
        if (miniml_spells_no_number(text) ||
            (bare.length < text.length && miniml_names_find(spellings, bare) != MINIML_NOWHERE))
            return false;
        padded |= bare.length < text.length;
    }
    return padded;
}

/* The class 007, for the 7 that a spreadsheet has made of it. */
static size_t find_padded(const miniml_names *classes, miniml_text text) {
    char padded[16];
    uint64_t whole;
    size_t index = MINIML_NOWHERE;
    if (text.length >= sizeof padded || !miniml_spells_count(text, &whole))
        return index;
    memset(padded, '0', sizeof padded);
    memcpy(padded + sizeof padded - text.length, text.at, text.length);
    for (size_t length = text.length + 1; index == MINIML_NOWHERE && length <= sizeof padded;
         length++)
        index = miniml_names_find(classes, (miniml_text){padded + sizeof padded - length, length});
    return index;
}

/* Finds whether the labels are text. They may be numbers only if none is a word. */
static miniml_status choose_text(miniml_reading *reading) {
    miniml_targets *targets = &reading->targets;
    const bool later = reading->first_inputs && !reading->new_target;
    const bool must_be_numbers = later && (reading->kind == MINIML_KIND_CLASSIFIER ||
                                           (reading->first && reading->first->number_labels));
    size_t word = MINIML_NOWHERE, numbers = 0;
    if (targets->as_text)
        return MINIML_OK;
    for (size_t i = targets->spellings.count; i-- > 0;) {
        const miniml_text text = miniml_names_get(&targets->spellings, i);
        double value;
        if (label_number(reading, text, &value))
            numbers++;
        else if (!miniml_spells_no_number(text))
            word = i;
    }
    const char *way_out = " or, " AS_TEXT;
    if (word != MINIML_NOWHERE && targets->spellings.entries[word].note == reading->under_header)
        way_out = MINIML_ONE_HEADER "; or, " AS_TEXT;
    if (word != MINIML_NOWHERE && (numbers || must_be_numbers))
        return MINIML_REFUSE_CELL(reading, targets->spellings.entries[word].note, targets->column,
                                  "the label \"%s\" is text, but %s numbers; mend it%s",
                                  MINIML_SHOWN(miniml_names_get(&targets->spellings, word)),
                                  must_be_numbers ? "the training labels were" : "others are",
                                  must_be_numbers ? "" : way_out);
    targets->as_text = !must_be_numbers && (!numbers || are_padded_codes(&targets->spellings));
    return MINIML_OK;
}

/* Refuses text that was hardly meant as so many classes. */
static miniml_status check_words(const miniml_reading *reading) {
    const miniml_targets *targets = &reading->targets;
    const miniml_names *words = &targets->spellings;
    if (words->count > 20 && words->count * 2 > reading->cells.rows)
        return MINIML_REFUSE_CELL(reading, words->entries[0].note, targets->column,
                                  "the target looks like ids or free text, with %zu different "
                                  "labels in %zu rows; choose another with the option \"target\"",
                                  words->count, reading->cells.rows);
    for (size_t i = 0; i < words->count; i++) {
        const size_t other = miniml_find_respelling(words, miniml_names_get(words, i));
        if (other != MINIML_NOWHERE)
            return MINIML_REFUSE_CELL(reading, words->entries[miniml_max(i, other)].note,
                                      targets->column,
                                      "\"%s\" and \"%s\" (%s %zu) differ only in case or a period; "
                                      "spell them the same or, " AS_TEXT,
                                      MINIML_SHOWN(miniml_names_get(words, miniml_max(i, other))),
                                      MINIML_SHOWN(miniml_names_get(words, miniml_min(i, other))),
                                      reading->unit, words->entries[miniml_min(i, other)].note);
    }
    return MINIML_OK;
}

/* The label for one spelling. In a later file, a new word gets a new number. */
static miniml_status number_spelling(miniml_reading *reading, size_t spelling, int *label) {
    miniml_targets *targets = &reading->targets;
    const miniml_text text = miniml_names_get(&targets->spellings, spelling);
    double value;
    if (!targets->as_text) {
        *label = label_number(reading, text, &value) ? (int)value : MINIML_NO_LABEL;
        return MINIML_OK;
    }
    size_t index = miniml_find_word(&targets->classes, text);
    if (index == MINIML_NOWHERE)
        index = find_padded(&targets->classes, text);
    if (index == MINIML_NOWHERE && (!reading->first_inputs || reading->new_target))
        return MINIML_REFUSE_CELL(
            reading, targets->spellings.entries[spelling].note, targets->column,
            "the label \"%s\" is not in the option \"classes\"", MINIML_SHOWN(text));
    if (index == MINIML_NOWHERE)
        index = miniml_names_add(&targets->classes, text, &reading->runtime.allocator);
    *label = index == MINIML_NOWHERE ? 0 : (int)index;
    return index == MINIML_NOWHERE ? MINIML_NO_MEMORY(reading->error) : MINIML_OK;
}

static miniml_status number_labels(miniml_reading *reading) {
    miniml_targets *targets = &reading->targets;
    const miniml_allocator *allocator = &reading->runtime.allocator;
    const bool as_spelled = targets->as_text;
    MINIML_TRY(choose_text(reading));
    if (targets->as_text && !as_spelled)
        MINIML_TRY(check_words(reading));
    if (targets->as_text && !targets->classes.count &&
        !miniml_names_sort(&targets->classes, &targets->spellings, allocator))
        return MINIML_NO_MEMORY(reading->error);

    int *numbers = miniml_allocate(allocator, targets->spellings.count, sizeof *numbers);
    if (!numbers)
        return MINIML_NO_MEMORY(reading->error);
    miniml_status status = MINIML_OK;
    for (size_t i = 0; !status && i < targets->spellings.count; i++)
        status = number_spelling(reading, i, &numbers[i]);
    for (size_t row = 0; !status && row < reading->cells.rows; row++)
        if (targets->labels[row] != MINIML_NO_LABEL)
            targets->labels[row] = numbers[targets->labels[row]];
    miniml_release(numbers);
    return status;
}

/* An autoencoder's target also serves as labels, if every row has one that a classifier could use.
 */
static miniml_status try_as_labels(miniml_reading *reading) {
    miniml_targets *targets = &reading->targets;
    miniml_error *error = reading->error;
    reading->error = NULL;
    miniml_status status = reading->options.keep_unlabelled ? MINIML_ERROR_DATA : MINIML_OK;
    for (size_t row = 0; !status && row < reading->cells.rows; row++)
        status =
            put_label(reading, &targets->labels[row], miniml_names_get(&targets->texts, row), 0);
    if (!status)
        status = number_labels(reading);
    reading->error = error;
    if (status == MINIML_ERROR_MEMORY)
        return MINIML_NO_MEMORY(error);
    for (size_t row = 0; !status && row < reading->cells.rows; row++)
        if (targets->labels[row] == MINIML_NO_LABEL)
            status = MINIML_ERROR_DATA;
    if (status) {
        miniml_release(targets->labels);
        targets->labels = NULL;
        miniml_names_release(&targets->classes);
    }
    return MINIML_OK;
}

miniml_status miniml_targets_finish(miniml_reading *reading) {
    if (!reading->targets.labels)
        return MINIML_OK;
    return reading->kind == MINIML_KIND_CLASSIFIER ? number_labels(reading)
                                                   : try_as_labels(reading);
}
