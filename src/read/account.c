/* What became of each column, in words: the account of a file that is read, and the one refusal of
 * a file that is not. */
#include "read/inputs.h"

#include "base/memory.h"
#include "text/buffer.h"
#include "text/spelling.h"

/* ---- The account -------------------------------------------------------------------------------
 */

static const char *account_of(const miniml_reading *reading, size_t index) {
    const miniml_column *column = &reading->schema->columns[index];
    switch (column->role) {
    case MINIML_ROLE_NUMBER:
        return column->lenient                        ? "numbers, with words as missing"
               : strcmp(column->dress.unit, "%") == 0 ? "percentages, as fractions"
               : *column->dress.unit                  ? "numbers, less their unit"
                                                      : NULL;
    case MINIML_ROLE_CATEGORY:
        return column->pooled ? "categories, the rare ones pooled" : "categories";
    case MINIML_ROLE_WORDS:
        return "words";
    case MINIML_ROLE_DATE:
        return column->dates.day_first == MINIML_AUTO ? "dates or times"
               : column->dates.day_first              ? "dates, the day first"
                                                      : "dates, the month first";
    case MINIML_ROLE_WEIGHT:
        return "row weights";
    case MINIML_ROLE_TARGET:
        return NULL;
    default:
        return reading->held[index].account     ? reading->held[index].account
               : column->role == MINIML_ROLE_ID ? MINIML_AS_IDS
                                                : "left out";
    }
}

miniml_status miniml_give_account(miniml_reading *reading) {
    const miniml_schema *schema = reading->schema;
    miniml_dataset *dataset = reading->dataset;
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++)
        count += account_of(reading, i) != NULL;
    dataset->accounts = miniml_allocate(&dataset->allocator, count, sizeof *dataset->accounts);
    if (!dataset->accounts)
        return MINIML_NO_MEMORY(reading->error);
    dataset->contents.accounts = dataset->accounts;
    for (size_t i = 0; i < schema->column_count; i++)
        if (account_of(reading, i))
            dataset->accounts[dataset->contents.account_count++] =
                (miniml_account){i + 1, miniml_names_string(&schema->names, i),
                                 account_of(reading, i), schema->columns[i].width};
    return MINIML_OK;
}

/* ---- The refusal -------------------------------------------------------------------------------
 */

static void describe_fault(miniml_buffer *out, const miniml_reading *reading, size_t index) {
    static const char faults[][64] = {
        "",
        "is not a number",
        "is among numbers whose units or separators do not agree",
        "is not a date like the others",
        "may have the day or the month first",
        "is text, which may be a label that must stay out of the codes",
        "is not a number, and nor is any other cell of its column"};
    const miniml_held *held = &reading->held[index];
    const miniml_text text = miniml_names_get(&held->texts, held->example);
    const size_t line = held->texts.entries[held->example].note;
    float value;
    miniml_buffer_format(out, "%s %lu, column %lu", reading->unit, (unsigned long)line,
                         (unsigned long)index + 1);
    if (reading->schema->names.count)
        miniml_buffer_format(out, " (\"%s\")",
                             MINIML_SHOWN(miniml_names_get(&reading->schema->names, index)));
    miniml_buffer_format(out, ": \"%s\" %s", MINIML_SHOWN(text), faults[held->fault]);
    if (held->fault != MINIML_FAULT_NO_NUMBER)
        return;
    if (miniml_spells_number(text, reading->point == ',' ? '.' : ',', &value))
        miniml_buffer_text(out, " (set the option \"decimal\" if the file's mark was misjudged)");
    else if (line == reading->under_header && !reading->first_inputs)
        miniml_buffer_text(out, " (if this row holds names or units, leave just one row of names)");
}

/* Whether a shell and a list of columns would both take the text as it is. */
static bool is_plain(miniml_text text, const char *marks) {
    for (size_t i = 0; i < text.length; i++)
        if (!miniml_is_letter(text.at[i]) && !miniml_is_digit(text.at[i]) &&
            !strchr(marks, text.at[i]))
            return false;
    return text.length > 0;
}

/* Spells out an option for the columns that have one of the `faults`, after those that it `has`. */
static void add_option(miniml_buffer *out, const miniml_reading *reading, const char *option,
                       const char *has, unsigned faults, bool by_name) {
    const miniml_schema *schema = reading->schema;
    size_t count = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        const bool wanted = faults >> reading->held[i].fault & 1;
        if (wanted && !count++)
            miniml_buffer_format(out, " the option \"%s\" ", option);
        else if (wanted)
            miniml_buffer_char(out, ',');
        if (wanted && by_name && schema->names.count &&
            is_plain(miniml_names_get(&schema->names, i), "_."))
            miniml_buffer_text(out, miniml_names_get(&schema->names, i).at);
        else if (wanted)
            miniml_buffer_unsigned(out, i + 1);
    }
    for (miniml_text item; count && miniml_next_item(&has, &item);)
        miniml_buffer_format(out, is_plain(item, "_.") ? ",%.*s" : ",'%.*s'", (int)item.length,
                             item.at);
}

/* Describes the first `most` of the columns, and ends with the options for all `count`. */
static void write_refusal(miniml_buffer *out, const miniml_reading *reading, size_t count,
                          size_t most) {
    const miniml_options *options = &reading->options;
    unsigned faults = 0;
    out->size = 0;
    miniml_buffer_format(out, "%s, ", reading->input.name);
    for (size_t i = 0, done = 0; i < reading->schema->column_count; i++) {
        faults |= 1U << reading->held[i].fault;
        if (reading->held[i].fault && done++ < most) {
            describe_fault(out, reading, i);
            miniml_buffer_text(out, "; ");
        }
    }
    if (most < count)
        miniml_buffer_format(out, "and %lu more; ", (unsigned long)(count - most));
    miniml_buffer_text(out, "mend the file");
    const bool unordered = faults >> MINIML_FAULT_DAY_OR_MONTH & 1;
    if (unordered || !reading->first_inputs)
        miniml_buffer_format(out,
                             ", or add%s:", unordered ? " (with no if the month is first)" : "");
    if (!reading->first_inputs) {
        add_option(out, reading, "numeric", options->numeric, 1U << MINIML_FAULT_NO_NUMBER,
                   most == count);
        add_option(out, reading, "ignore", options->ignore,
                   1U << MINIML_FAULT_DRESSED | 1U << MINIML_FAULT_NO_DATE |
                       1U << MINIML_FAULT_LABEL | 1U << MINIML_FAULT_ALL_WORDS,
                   most == count);
    }
    if (unordered)
        miniml_buffer_text(out, " the option \"day_first\" yes");
}

miniml_status miniml_refuse_faults(const miniml_reading *reading) {
    size_t count = 0;
    for (size_t i = 0; i < reading->schema->column_count; i++)
        count += reading->held[i].fault != MINIML_FAULT_NONE;
    if (!count)
        return MINIML_OK;
    miniml_buffer out = miniml_buffer_start(&reading->runtime.allocator);
    size_t most = miniml_min(count, 8);
    do
        write_refusal(&out, reading, count, most);
    while (out.size >= sizeof reading->error->message && --most);
    const miniml_status status =
        out.failure ? MINIML_NO_MEMORY(reading->error)
                    : MINIML_FAIL(reading->error, MINIML_ERROR_DATA, "%s", out.bytes);
    miniml_buffer_release(&out);
    return status;
}
