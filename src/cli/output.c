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

/* ---- The library's messages say `the option "index_base"` where the command has --index-base --
 */

static size_t starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? strlen(start) : 0;
}

/* The option whose name, in quotes, follows one of `leads` at the start of `text`; or NULL. */
static const char *option_after(const char *text, const char *const *leads, size_t *lead) {
    for (; *leads; leads++) {
        *lead = starts_with(text, *leads);
        for (size_t i = 0; *lead && miniml_options_name(i); i++) {
            size_t length = starts_with(text + *lead, miniml_options_name(i));
            if (length && text[*lead + length] == '"')
                return miniml_options_name(i);
        }
    }
    return NULL;
}

/* The length of the user's text that opens with this quote. It may hold quotes of its own, so in
 * doubt it runs on: to the last quote that closes nothing else, or to the message's end. */
static size_t quoted_length(const char *text) {
    size_t length = 0, depth = 1;
    for (const char *at = strchr(text + 1, '"'); at; at = strchr(at + 1, '"')) {
        if (strchr(" (", at[-1]) && !strchr(" ", at[1]))
            depth++;
        else if (depth == 0 || (--depth == 0 && !length))
            length = (size_t)(at - text) + 1;
    }
    return length ? length : strlen(text);
}

/* Never makes the text longer. */
static void spell_as_flags(char *out, const char *text) {
    static const char *const openings[] = {"the option \"", "the options \"", NULL};
    static const char *const joins[] = {", \"", " or \"", " and \"", ", or \"", ", and \"", NULL};
    bool in_list = false;
    for (char previous = ' '; *text; previous = text[-1]) {
        size_t lead = 0;
        const char *name = option_after(text, in_list ? joins : openings, &lead);
        size_t kept = *text == '"' && strchr(" (", previous) ? quoted_length(text) : 1;
        if (name)
            kept = in_list ? lead - 1 : 0;
        memcpy(out, text, kept);
        out += kept;
        text += name ? lead + strlen(name) + 1 : kept;
        in_list = name != NULL;
        if (name) {
            *out++ = '-';
            *out++ = '-';
            for (; *name; name++)
                *out++ = (char)(*name == '_' ? '-' : *name);
        }
    }
    *out = '\0';
}

static int fail_in_flags(int exit_status, const miniml_error *error) {
    char text[sizeof error->message];
    spell_as_flags(text, error->message);
    return fail(exit_status, "%s", text);
}

int fail_with(const miniml_error *error) {
    return fail_in_flags(EXIT_FAILED, error);
}

int fail_over_arguments(const miniml_error *error) {
    return fail_in_flags(error->status == MINIML_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED, error);
}

/* ---- Results and files ---- */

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
    if (strcmp(path, "-") == 0)
        return fail(EXIT_USAGE, "this cannot go to standard output: name a file, not '-'");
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

/* A name with no ending may be a device or a pipe. */
static int check_plot_name(const char *path) {
    const char *ending = path ? strrchr(path, '.') : NULL;
    if (!ending || strpbrk(ending, "/\\") || strcmp(ending, ".svg") == 0 ||
        strcmp(ending, ".SVG") == 0)
        return EXIT_OK;
    return fail(EXIT_USAGE, "a plot is SVG, not a %s file: name it %.*s.svg", ending,
                (int)(ending - path), path);
}

int check_outputs(const request *given, const char *const *inputs, size_t count) {
    const char *output = given->flags[FLAG_OUTPUT];
    const char *plot = given->flags[FLAG_PLOT];
    if (output && plot && same_file(plot, output))
        return fail(EXIT_USAGE, "-o and --plot both name %s", output);
    int status = check_output(output, inputs, count);
    if (!status)
        status = check_output(plot, inputs, count);
    return status ? status : check_plot_name(plot);
}
