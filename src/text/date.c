#include "text/date.h"

#include "text/number.h"

typedef struct scanner {
    const char *at, *end;
} scanner;

/* A number, or a month's name, which has no digits. */
typedef struct field {
    int value;
    size_t digits;
} field;

/* Takes one of the characters, if it comes next. */
static bool take(scanner *rest, const char *characters) {
    const bool found = rest->at < rest->end && *rest->at && strchr(characters, *rest->at);
    rest->at += found;
    return found;
}

static bool take_number(scanner *rest, field *number) {
    uint64_t value;
    const char *after = miniml_parse_whole(rest->at, rest->end, 9999, &value);
    if (!after)
        return false;
    *number = (field){(int)value, (size_t)(after - rest->at)};
    rest->at = after;
    return true;
}

/* Takes one of the `words`, which each end in a space, whole or cut to three letters or more.
 * Returns which, from 1; or 0. */
static int take_word(scanner *rest, const char *words) {
    size_t length = 0;
    while (rest->at + length < rest->end && miniml_is_letter(rest->at[length]))
        length++;
    for (int number = 1; length && *words; number++) {
        const size_t whole = strcspn(words, " ");
        if (length <= whole && length >= miniml_min(whole, 3) &&
            miniml_text_alike((miniml_text){rest->at, length}, (miniml_text){words, length})) {
            rest->at += length;
            return number;
        }
        words += whole + 1;
    }
    return 0;
}

static bool take_field(scanner *rest, field *found) {
    if (take_number(rest, found)) {
        take_word(rest, "st nd rd th ");
        return true;
    }
    *found = (field){take_word(rest, "january february march april may june july august september "
                                     "october november december "),
                     0};
    return found->value > 0;
}

static bool take_marks(scanner *rest) {
    return take(rest, "-/., ") && (take(rest, " ") || true);
}

/* False if there is no such day. */
static bool count_days(field year, int month, int day, int64_t *days) {
    static const int starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    const int y = year.value + (year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900);
    const bool leap = y % 4 == 0 && (y % 100 != 0 || y % 400 == 0);
    if ((year.digits != 2 && year.digits != 4) || y < 1000 || month < 1 || month > 12 || day < 1 ||
        day > starts[month] - starts[month - 1] + (leap && month == 2))
        return false;
    const int leaps = (y - 1) / 4 - (y - 1) / 100 + (y - 1) / 400 - 477; /* since 1970 */
    *days = 365 * (y - 1970) + leaps + starts[month - 1] + (leap && month > 2) + day - 1;
    return true;
}

static bool take_date(scanner *rest, int day_first, int64_t *days) {
    field a, b, c;
    if (take_word(rest, "monday tuesday wednesday thursday friday saturday sunday "))
        take_marks(rest);
    if (!take_field(rest, &a))
        return false;
    const bool dotted = rest->at < rest->end && *rest->at == '.';
    if (!take_marks(rest) || !take_field(rest, &b))
        return false;
    if (rest->at == rest->end) /* a month: 2024-01 or Jan 2024, but not the number 2024.01 */
        return a.digits == 4 ? !dotted && b.digits != 1 && count_days(a, b.value, 1, days)
                             : !a.digits && b.digits == 4 && count_days(b, a.value, 1, days);
    if (!take_marks(rest) || !take_number(rest, &c))
        return false;
    if (a.digits == 4)
        return count_days(a, b.value, c.value, days);
    if (dotted && c.digits != 4 && (a.digits == 1 || b.digits == 1)) /* the version 1.2.10 */
        return false;
    if (!a.digits || !b.digits)
        day_first = a.digits > 0;
    else if (dotted && day_first == MINIML_AUTO)
        day_first = 1;
    int64_t other;
    const bool as_day = day_first != 0 && count_days(c, b.value, a.value, days);
    const bool as_month = day_first != 1 && count_days(c, a.value, b.value, &other);
    if (as_month && !as_day)
        *days = other;
    return as_day && as_month ? *days == other : as_day || as_month;
}

/* Fractions of a second and the zone are skipped. */
static bool take_time(scanner *rest, int *seconds) {
    field hour, minute, second = {0, 2}, zone;
    if (!take_number(rest, &hour) || !take(rest, ":") || !take_number(rest, &minute) ||
        (take(rest, ":") && !take_number(rest, &second)))
        return false;
    if (take(rest, ".,"))
        while (take(rest, "0123456789"))
            continue;
    take(rest, " ");
    const int half = take_word(rest, "am pm ");
    take(rest, " ");
    take_word(rest, "z utc gmt ");
    if (take(rest, "+-") &&
        (!take_number(rest, &zone) || (take(rest, ":") && !take_number(rest, &zone))))
        return false;
    *seconds = ((half ? hour.value % 12 + 12 * (half - 1) : hour.value) * 60 + minute.value) * 60 +
               second.value;
    return hour.value <= (half ? 12 : 23) && minute.digits == 2 && minute.value < 60 &&
           second.digits == 2 && second.value <= 60;
}

bool miniml_spells_date(miniml_text text, int day_first, int64_t *seconds) {
    scanner rest = {text.at, text.at + text.length};
    const bool time_alone = text.length > 2 && (text.at[1] == ':' || text.at[2] == ':');
    int64_t days = 0;
    int time = 0;
    if (!time_alone && !take_date(&rest, day_first, &days))
        return false;
    if ((time_alone || take(&rest, "T") || take_marks(&rest)) && !take_time(&rest, &time))
        return false;
    *seconds = days * MINIML_DAY + time;
    return rest.at == rest.end;
}
