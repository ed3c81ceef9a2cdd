#include "base/base.h"

#include <stdarg.h>
#include <string.h>

#define QUOTED(token) #token
#define VERSION(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *miniml_version(void) {
    return VERSION(MINIML_VERSION_MAJOR, MINIML_VERSION_MINOR, MINIML_VERSION_PATCH);
}

void miniml_describe(miniml_error *error, miniml_status status, const char *format, ...) {
    if (!error)
        return;
#ifdef __NEWLIB__ /* It is usually built without %zu. There, size_t is as wide as long. */
    char plain[sizeof error->message];
    (void)snprintf(plain, sizeof plain, "%s", format);
    for (char *size = plain; (size = strstr(size, "%zu")) != NULL;)
        size[1] = 'l';
    const char *usable = plain;
#else
    const char *usable = format;
#endif
    va_list arguments;
    va_start(arguments, format);
    error->status = (int)status;
    if (vsnprintf(error->message, sizeof error->message, usable, arguments) < 0)
        error->message[0] = '\0';
    va_end(arguments);
}
