#include "text/spelling.h"

bool miniml_spells_missing(miniml_text text) {
    static const char words[][5] = {"",    "?",   "NA",   "N/A",  "n/a",  "NaN",
                                    "nan", "\\N", "NULL", "null", "#N/A", "<NA>"};
    for (size_t i = 0; text.length < sizeof *words && i < MINIML_COUNT(words); i++)
        if ((!text.length || words[i][0] == *text.at) &&
            miniml_text_equal(text, miniml_text_of(words[i])))
            return true;
    return false;
}

bool miniml_spells_no_number(miniml_text text) {
    static const char words[][8] = {"na",   "n/a",     "n.a",     "nan", "-nan", "null",
                                    "none", "missing", "unknown", "-",   "--",   "."};
    for (size_t i = 0; text.length < sizeof *words && i < MINIML_COUNT(words); i++)
        if (miniml_text_alike(text, miniml_text_of(words[i])))
            return true;
    return miniml_spells_missing(text);
}

miniml_text miniml_plain_word(miniml_text text) {
    if (text.length > 1 && text.at[0] == '\'' && strchr("=+-@", text.at[1]))
        return (miniml_text){text.at + 1, text.length - 1};
    const char *end = text.at + text.length;
    uint64_t whole;
    const char *point = miniml_parse_count(text.at + (text.length && *text.at == '-'), end, &whole);
    if (point && end - point == 2 && point[0] == '.' && point[1] == '0')
        text.length -= 2;
    return text;
}

size_t miniml_find_respelling(const miniml_names *words, miniml_text word) {
    const bool tiny = word.length < 3 && !miniml_text_alike(word, miniml_text_of("no"));
    return tiny ? MINIML_NOWHERE : miniml_names_find_alike(words, word);
}

size_t miniml_find_word(const miniml_names *words, miniml_text word) {
    const size_t index = miniml_names_find(words, word);
    return index != MINIML_NOWHERE ? index : miniml_find_respelling(words, word);
}

/* What follows the one number in the terminated `word`; NULL if it is not that simple. */
static const char *unit_of(const char *word) {
    const char *at = word;
    while (*at && !miniml_is_digit(*at) && !miniml_is_letter(*at) && !strchr("<>#", *at))
        at++;
    if (!miniml_is_digit(*at) || at - word > 4) /* a sign, a bracket and a currency at most */
        return NULL;
    /* The last bytes are those of the no-break spaces that stand between thousands. */
    at += strspn(at, "0123456789.,' \xc2\xa0\xe2\x80\xaf");
    at += *at == ')' || *at == '-';
    return strpbrk(at, "0123456789") ? NULL : at;
}

bool miniml_are_dressed_numbers(const miniml_names *words) {
    const char *unit = NULL;
    size_t count = 0;
    for (size_t i = 0; i < words->count; i++) {
        if (miniml_spells_no_number(miniml_names_get(words, i)))
            continue;
        const char *own = unit_of(miniml_names_get(words, i).at);
        if (!own || (unit && strcmp(unit, own) != 0))
            return false;
        unit = own;
        count++;
    }
    return count > 2; /* as two categories, they lose nothing */
}

bool miniml_next_item(const char **list, miniml_text *item) {
    if (!*list)
        return false;
    *list += strspn(*list, ", ");
    *item = (miniml_text){*list, strcspn(*list, ",")};
    *list += item->length;
    while (item->length && item->at[item->length - 1] == ' ')
        item->length--;
    return item->length > 0;
}

bool miniml_list_has(const char *list, miniml_text item) {
    for (miniml_text listed; miniml_next_item(&list, &listed);)
        if (miniml_text_equal(listed, item))
            return true;
    return false;
}
