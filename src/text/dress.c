#include "text/dress.h"

#include "text/spelling.h"

#include <math.h>

#define MOST_DIGITS 48
#define NO_BREAK "\xc2\xa0"
#define NARROW "\xe2\x80\xaf"

/* Takes `word` off the start of `rest`, if it is there. */
static bool take(miniml_text *rest, const char *word) {
    const size_t length = strlen(word);
    if (length > rest->length || memcmp(rest->at, word, length) != 0)
        return false;
    *rest = (miniml_text){rest->at + length, rest->length - length};
    return true;
}

static bool take_space(miniml_text *rest) {
    return take(rest, " ") || take(rest, NO_BREAK) || take(rest, NARROW);
}

static void take_spaces(miniml_text *rest) {
    while (take_space(rest))
        continue;
}

/* The currency that `rest` starts with, which is taken off it; or "". */
static const char *take_currency(miniml_text *rest) {
    static const char signs[][4] = {"$",
                                    "\xc2\xa3",
                                    "\xc2\xa5",
                                    "\xe2\x82\xac",
                                    "\xe2\x82\xb9",
                                    "\xe2\x82\xa9",
                                    "\xe2\x82\xbd",
                                    "\xe2\x82\xba",
                                    "\xef\xbf\xa5",
                                    "R$",
                                    "US$",
                                    "A$",
                                    "C$",
                                    "CHF",
                                    "EUR",
                                    "GBP",
                                    "USD"};
    for (size_t i = 0; i < MINIML_COUNT(signs); i++)
        if (take(rest, signs[i]))
            return signs[i];
    return "";
}

static size_t count_digits(miniml_text text) {
    size_t count = 0;
    while (count < text.length && miniml_is_digit(text.at[count]))
        count++;
    return count;
}

typedef struct plain_number {
    char text[MOST_DIGITS + sizeof ".e-2"];
    size_t length;
} plain_number;

/* Moves the digits that `rest` starts with, as far as they fit, and counts them. */
static size_t take_digits(miniml_text *rest, plain_number *plain) {
    const size_t count = count_digits(*rest);
    if (plain->length + count > MOST_DIGITS)
        return 0;
    memcpy(plain->text + plain->length, rest->at, count);
    plain->length += count;
    *rest = (miniml_text){rest->at + count, rest->length - count};
    return count;
}

static bool take_number(miniml_text *rest, char point, plain_number *plain) {
    const size_t first = take_digits(rest, plain);
    while (first && first <= 3 && plain->text[0] != '0') {
        miniml_text group = *rest;
        if (!(take(&group, point == '.' ? "," : ".") || take(&group, "'") || take_space(&group)) ||
            count_digits(group) != 3 || !take_digits(&group, plain))
            break;
        *rest = group;
    }
    if (!first || !take(rest, point == '.' ? "." : ","))
        return first > 0;
    plain->text[plain->length++] = '.';
    return take_digits(rest, plain) > 0;
}

static bool is_unit(miniml_text text) {
    for (size_t i = 0; i < text.length; i++)
        if (!miniml_is_letter(text.at[i]) && (unsigned char)text.at[i] < 0x80 &&
            (!text.at[i] || !strchr(i ? "%$/. " : "%$", text.at[i])))
            return false;
    return true;
}

bool miniml_spells_dressed(miniml_text text, char point, miniml_dress *dress, float *value) {
    plain_number plain = {{0}, 0};
    bool negative = take(&text, "-");
    const char *currency = take_currency(&text);
    take_spaces(&text);
    if (!negative && text.length > 2 && text.at[text.length - 1] == ')' && take(&text, "(")) {
        negative = true;
        text.length--;
        currency = *currency ? currency : take_currency(&text);
    }
    negative = negative || take(&text, "-");
    if (!take_number(&text, point, &plain))
        return false;
    take_spaces(&text);
    if ((*currency && text.length) || text.length >= sizeof dress->unit || !is_unit(text))
        return false;
    const miniml_text unit = *currency ? miniml_text_of(currency) : text;
    *dress = (miniml_dress){.point = point};
    memcpy(dress->unit, unit.at, unit.length);
    if (strcmp(dress->unit, "%") == 0)
        memcpy(plain.text + plain.length, "e-2", sizeof "e-2");
    if (!miniml_spells_number(miniml_text_of(plain.text), '.', value))
        return false;
    *value = negative ? -*value : *value;
    return isfinite(*value);
}

bool miniml_undress(miniml_text text, char point, const miniml_dress *dress, float *value) {
    miniml_dress own;
    return dress->point && miniml_spells_dressed(text, point, &own, value) &&
           (!*own.unit || strcmp(own.unit, dress->unit) == 0);
}

bool miniml_is_light_dress(const miniml_dress *dress) {
    miniml_text unit = miniml_text_of(dress->unit);
    take_currency(&unit);
    return !unit.length;
}
