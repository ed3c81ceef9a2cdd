/* Messages, standard output, and the checks that come before any file is written. */
#include "cli/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define LINE_SIZE 2048

/* Names and labels come from files, and must not be able to drive a terminal. UTF-8 spells the
 * controls U+0080 to U+009F as C2 80 to C2 9F; C2 BF is an inverted question mark. */
static int printable(int previous, int byte) {
    if (previous == 0xC2 && byte >= 0x80 && byte <= 0x9F)
        return 0xBF;
    return byte < ' ' || byte == 0x7F ? '?' : byte;
}

static void put_line(FILE *stream, const char *prefix, char *text) {
    unsigned char *bytes = (unsigned char *)text;
    for (size_t i = 0; bytes[i]; i++)
        bytes[i] = (unsigned char)printable(i ? bytes[i - 1] : 0, bytes[i]);
    fprintf(stream, "%s%s\n", prefix, text);
}

void say(FILE *stream, const char *format, ...) {
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_line(stream, "", text);
}

int fail(int exit_status, const char *format, ...) {
    char text[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_line(stderr, "miniml: ", text);
    return exit_status;
}

int fail_with(const miniml_error *error) {
    return fail(EXIT_FAILED, "%s", error->message);
}

int fail_over_arguments(const miniml_error *error) {
    bool misuse = error->status == MINIML_ERROR_ARGUMENT;
    return fail(misuse ? EXIT_USAGE : EXIT_FAILED, "%s", error->message);
}

/* A pipe or file gets the library's bytes as they are. A terminal gets them through a filter. */
int open_results(FILE **stream) {
    *stream = terminal_columns(stdout) ? tmpfile() : stdout;
    if (!*stream)
        return fail(EXIT_FAILED, "cannot make a temporary file: %s", strerror(errno));
    return EXIT_OK;
}

int close_results(FILE *stream, int exit_status) {
    bool written = fflush(stream) == 0 && !ferror(stream);
    if (stream != stdout) {
        written = written && fseek(stream, 0, SEEK_SET) == 0;
        int previous = 0;
        for (int byte = getc(stream); written && byte != EOF; byte = getc(stream)) {
            putchar(byte == '\n' ? byte : printable(previous, byte));
            previous = byte;
        }
        written = written && !ferror(stream) && fflush(stdout) == 0 && !ferror(stdout);
        fclose(stream);
    }
    if (!written && exit_status == EXIT_OK)
        return fail(EXIT_FAILED, "cannot write to standard output: %s", strerror(errno));
    return exit_status;
}

static int check_output(const char *path, const char *const *inputs, size_t count) {
    if (!path)
        return EXIT_OK;
    for (size_t i = 0; i < count; i++)
        if (inputs[i] && same_file(path, inputs[i]))
            return fail(EXIT_USAGE, "writing %s would replace the input %s", path, inputs[i]);
    if (!can_write(path))
        return fail(EXIT_FAILED, "cannot write %.1000s: %s", path, strerror(errno));
    return EXIT_OK;
}

/* A model saved under such a name would pass for an export, or replace a user's data. */
int check_model_name(const char *path) {
    static const char *const endings[] = {".h", ".onnx", ".csv", ".tsv", ".npy", ".svm", ".svg"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT(endings); i++)
        if (strcmp(ending, endings[i]) == 0)
            return fail(EXIT_USAGE, "a model is not a %s file: name it MODEL.safetensors%s", ending,
                        i < 2 ? ", and then use 'miniml export'" : "");
    return EXIT_OK;
}

int check_outputs(const request *given, const char *const *inputs, size_t count) {
    const char *output = given->flags[FLAG_OUTPUT];
    const char *plot = given->flags[FLAG_PLOT];
    if (output && plot && same_file(output, plot))
        return fail(EXIT_USAGE, "-o and --plot both name %s", output);
    int status = check_output(output, inputs, count);
    return status ? status : check_output(plot, inputs, count);
}
