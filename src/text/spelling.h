/* What the text of one cell stands for. */
#ifndef MINIML_TEXT_SPELLING_H
#define MINIML_TEXT_SPELLING_H

#include "text/names.h"
#include "text/number.h"

/* Whether all of `text` is a number, which may be too large for a float. */
static inline bool miniml_spells_number(miniml_text text, char point, float *value) {
    return miniml_parse_float(text.at, text.at + text.length, point, value) ==
           text.at + text.length;
}

static inline bool miniml_spells_count(miniml_text text, uint64_t *value) {
    return miniml_parse_count(text.at, text.at + text.length, value) == text.at + text.length;
}

static inline bool miniml_is_space(char c) {
    return c == ' ' || c == '\t';
}

static inline const char *miniml_skip_spaces(const char *at, const char *end) {
    while (at < end && miniml_is_space(*at))
        at++;
    return at;
}

/* A cell without its padding. */
static inline miniml_text miniml_trim(const char *at, const char *end) {
    at = miniml_skip_spaces(at, end);
    while (end > at && miniml_is_space(end[-1]))
        end--;
    return (miniml_text){at, (size_t)(end - at)};
}

/* Nothing, "NA", "?" and their like. */
bool miniml_spells_missing(miniml_text text);

/* Those, and words such as "None" and "-" that are missing among numbers but a category among text.
 */
bool miniml_spells_no_number(miniml_text text);

/* A category or label, less what programs add to one: the ".0" of "12.0", and the apostrophe that
 * keeps a spreadsheet from running "+" as a formula. */
miniml_text miniml_plain_word(miniml_text text);

/* Another spelling of `word` among `words`, or MINIML_NOWHERE. Case counts in the shortest words,
 * such as letters and genotypes. */
size_t miniml_find_respelling(const miniml_names *words, miniml_text word);

/* The index of `word`, or else of another spelling of it. */
size_t miniml_find_word(const miniml_names *words, miniml_text word);

/* Whether the words are all numbers with the same unit, sign or grouping, such as "$1,200". */
bool miniml_are_dressed_numbers(const miniml_names *words);

/* Takes the next item off an option's list, which may be NULL. */
bool miniml_next_item(const char **list, miniml_text *item);

bool miniml_list_has(const char *list, miniml_text item);

#endif
