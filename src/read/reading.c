#include "read/reading.h"

const char *miniml_show(char shown[MINIML_SHOWN_SIZE], miniml_text text) {
    size_t length = text.length;
    if (length >= MINIML_SHOWN_SIZE)
        for (length = MINIML_SHOWN_SIZE - 4; length && (text.at[length] & 0xc0) == 0x80;)
            length--;
    for (size_t i = 0; i < length; i++) {
        shown[i] = text.at[i];
        if ((unsigned char)shown[i] < ' ' || shown[i] == '\x7f') /* a terminal would obey it */
            shown[i] = '?';
    }
    (void)snprintf(shown + length, MINIML_SHOWN_SIZE - length, "%s",
                   length < text.length ? "..." : "");
    return shown;
}

void miniml_reading_locate(const miniml_reading *reading, size_t line, size_t column) {
    if (!reading->error)
        return;
    const miniml_error cause = *reading->error;
    char at_line[32] = "", at_column[32] = "", name[MINIML_SHOWN_SIZE + 8] = "";
    if (line)
        (void)snprintf(at_line, sizeof at_line, ", %s %lu", reading->unit, (unsigned long)line);
    if (column != MINIML_NOWHERE)
        (void)snprintf(at_column, sizeof at_column, ", column %lu", (unsigned long)column + 1);
    if (reading->schema && column < reading->schema->names.count)
        (void)snprintf(name, sizeof name, " (\"%s\")",
                       MINIML_SHOWN(miniml_names_get(&reading->schema->names, column)));
    miniml_describe(reading->error, (miniml_status)cause.status, "%s%s%s%s: %s",
                    reading->input.name, at_line, at_column, name, cause.message);
}
