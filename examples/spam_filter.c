/* A mail filter that learns in place. It files each line of its input, and takes a line such as
 * "spam<tab>Win a prize" as a correction. A label that it has not met becomes a new folder. All
 * that it learns is in the model file, so the next run goes on from there.
 *
 *     spam_filter filter.safetensors sorted.csv < mail    the first run; columns "label" and "text"
 *     spam_filter filter.safetensors < mail
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SURE 0.6F /* a probability */
#define DIGITS 16 /* room for an int */

typedef struct filter {
    miniml_model *model;
    miniml_record *message;
} filter;

static int fit(miniml_model **model, const char *path, miniml_error *error) {
    miniml_dataset *sorted = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.target = "label";
    options.text = "text";
    const int failed = miniml_dataset_read(&sorted, path, &options, error) ||
                       miniml_model_create(model, &options, error) ||
                       miniml_model_fit(*model, sorted, NULL, error);
    miniml_dataset_free(sorted);
    return failed;
}

/* The name of the class at `index`: its label's text or, where labels are numbers, its digits. */
static const char *folder_name(const filter *f, size_t index, char digits[DIGITS]) {
    const int label = miniml_model_summary(f->model)->classes[index];
    const char *name = miniml_model_label_name(f->model, label);
    (void)snprintf(digits, DIGITS, "%d", label);
    return name ? name : digits;
}

static int find_folder(const filter *f, const char *name, size_t *index) {
    char digits[DIGITS];
    for (*index = 0; *index < miniml_model_summary(f->model)->class_count; ++*index)
        if (strcmp(folder_name(f, *index, digits), name) == 0)
            return 1;
    return 0;
}

/* Text labels are numbered from 0. A record suits one shape of model, so a new class needs another.
 */
static int add_folder(filter *f, const char *name, miniml_error *error) {
    const miniml_summary *summary = miniml_model_summary(f->model);
    int label = 0;
    while (miniml_model_label_name(f->model, label))
        label++;
    if (!miniml_model_label_name(f->model, summary->classes[0])) {
        char digits[DIGITS];
        label = (int)strtol(name, NULL, 10);
        (void)snprintf(digits, sizeof digits, "%d", label);
        if (strcmp(digits, name) != 0) {
            (void)snprintf(error->message, sizeof error->message,
                           "this filter's folders are numbers, and \"%.80s\" is not", name);
            return 1;
        }
        name = NULL;
    }
    miniml_record_free(f->message);
    f->message = NULL;
    return miniml_classifier_add_class(miniml_model_classifier(f->model), label, name, error) ||
           miniml_record_create(&f->message, f->model, error);
}

static int correct(filter *f, const char *folder, const char *text, miniml_error *error) {
    size_t index = 0;
    while (!find_folder(f, folder, &index))
        if (add_folder(f, folder, error))
            return 1;
    const float target = (float)index;
    float *chances = malloc(miniml_model_summary(f->model)->class_count * sizeof *chances);
    if (!chances) {
        (void)snprintf(error->message, sizeof error->message, "out of memory");
        return 1;
    }
    /* It learns only while in doubt, so a run of one correction does not draw in other mail. */
    const int failed =
        miniml_record_set(f->message, &(miniml_field){"text", text, 0}, 1, error) ||
        miniml_record_run(f->message, MINIML_OUTPUT_ANSWER, chances, error) ||
        (chances[index] < SURE && miniml_record_learn(f->message, f->model, &target, error));
    free(chances);
    return failed;
}

static int file(filter *f, const char *text, miniml_error *error) {
    char digits[DIGITS];
    float index = 0;
    if (miniml_record_set(f->message, &(miniml_field){"text", text, 0}, 1, error) ||
        miniml_record_run(f->message, MINIML_OUTPUT_CLASS, &index, error))
        return 1;
    printf("%s\t%s\n", folder_name(f, (size_t)index, digits), text);
    return 0;
}

/* Reads a line without its end. Of a very long one, it keeps the start. */
static int read_line(char *line, size_t room) {
    size_t length = 0;
    int c = 0;
    while ((c = getchar()) != EOF && c != '\n')
        if (c != '\r' && length + 1 < room)
            line[length++] = (char)c;
    line[length] = 0;
    return c != EOF || length > 0;
}

static int read_mail(filter *f, miniml_error *error) {
    static char line[1 << 16];
    while (read_line(line, sizeof line)) {
        char *tab = strchr(line, '\t');
        if (tab)
            *tab = 0;
        if (tab ? correct(f, line, tab + 1, error) : file(f, line, error))
            return 1;
    }
    return 0;
}

int main(int count, char **arguments) {
    if (count != 2 && count != 3) {
        (void)fputs("usage: spam_filter MODEL [SORTED.csv] < MAIL\n", stderr);
        return 2;
    }
    filter f = {NULL, NULL};
    miniml_error error;
    int failed = count == 3 ? fit(&f.model, arguments[2], &error)
                            : miniml_model_load(&f.model, arguments[1], NULL, &error) != MINIML_OK;
    if (!failed) { /* a bad line ends the run, but the corrections before it are kept */
        failed = miniml_record_create(&f.message, f.model, &error) || read_mail(&f, &error);
        if (miniml_model_save_checkpoint(f.model, arguments[1], &error))
            failed = 1;
    }
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    miniml_record_free(f.message);
    miniml_model_free(f.model);
    return failed;
}
