/* Single characters of UTF-8. */
#ifndef MINIML_TEXT_UTF8_H
#define MINIML_TEXT_UTF8_H

#include "base/base.h"

/* Reads the character that starts the terminated `text` and returns its length in bytes; 0 if the
 * bytes are not well formed. */
size_t miniml_utf8_read(const char *text, uint32_t *code);

/* Writes a character's one to four bytes, and returns how many. */
size_t miniml_utf8_write(char *text, uint32_t code);

#endif
