#include "support/datasets.h"

#include "data/dataset.h"
#include "text/buffer.h"

miniml_options options_from(const char *settings) {
    miniml_options options;
    miniml_preset preset = MINIML_PRESET_CLASSIFIER;
    if (strstr(settings, "regressor") == settings)
        preset = MINIML_PRESET_REGRESSOR;
    if (strstr(settings, "autoencoder") == settings)
        preset = MINIML_PRESET_AUTOENCODER;
    miniml_options_init(&options, preset);

    char *rest = file_contents(scratch_text("settings", settings), NULL);
    for (char *name = strtok_r(rest, "&", &rest); name; name = strtok_r(NULL, "&", &rest)) {
        char *equals = strchr(name, '=');
        if (!equals)
            continue;
        *equals = '\0';
        ASSERT_OK(miniml_options_set(&options, name, equals + 1, &error));
    }
    return options;
}

static void describe_row(miniml_buffer *out, const miniml_matrix *matrix, size_t row) {
    for (size_t column = 0; column < matrix->columns; column++) {
        float value = 0;
        (void)miniml_matrix_get(matrix, row, column, &value, NULL);
        miniml_buffer_text(out, column ? "," : "");
        miniml_buffer_float(out, value);
    }
}

static void describe_target(miniml_buffer *out, const miniml_dataset *dataset, size_t row) {
    const miniml_contents *contents = &dataset->contents;
    if (contents->labels) {
        const char *name = miniml_dataset_label_name(dataset, contents->labels[row]);
        miniml_buffer_format(out, ">%s%s%d", name ? name : "", name ? "#" : "",
                             contents->labels[row]);
    } else if (contents->targets) {
        miniml_buffer_char(out, '=');
        describe_row(out, contents->targets, row);
    } else if (miniml_dataset_target_text_name(dataset)) {
        miniml_buffer_format(out, "~%s", miniml_dataset_target_text(dataset, row));
    }
}

const char *describe_dataset(const miniml_dataset *dataset) {
    static char text[4096];
    const miniml_contents *contents = miniml_dataset_contents(dataset);
    const miniml_allocator standard = {NULL, NULL, NULL};
    miniml_buffer out = miniml_buffer_start(&standard);
    for (size_t row = 0; row < contents->rows; row++) {
        miniml_buffer_text(&out, row ? "|" : "");
        if (miniml_dataset_id_name(dataset))
            miniml_buffer_format(&out, "%s:", miniml_dataset_id(dataset, row));
        describe_row(&out, contents->inputs, row);
        describe_target(&out, dataset, row);
    }
    const char *const names[] = {"missing", "unseen", "unlabelled", "dropped"};
    const size_t counts[] = {contents->missing_cells, contents->unseen_categories,
                             contents->unlabelled_rows, contents->dropped_cells};
    for (size_t i = 0; i < MINIML_COUNT(names); i++)
        if (counts[i])
            miniml_buffer_format(&out, " %s=%zu", names[i], counts[i]);
    (void)snprintf(text, sizeof text, "%s", out.bytes);
    miniml_buffer_release(&out);
    return text;
}

/* False if an allocation failed. */
static bool read_and_compare(const char *path, const char *later, const miniml_options *options,
                             const char *expected) {
    miniml_dataset *first = NULL, *second = NULL;
    miniml_error error = {MINIML_OK, ""};
    miniml_status status = miniml_dataset_read(&first, path, options, &error);
    if (!status && later)
        status = miniml_dataset_read_like(&second, later, first, options, &error);
    const char *got = status ? error.message : describe_dataset(later ? second : first);
    miniml_dataset_free(first);
    miniml_dataset_free(second);
    if (status == MINIML_ERROR_MEMORY && strstr(got, "memory"))
        return false;
    if (status ? *expected != '!' || !strstr(got, expected + 1) : strcmp(got, expected) != 0)
        ck_abort_msg("expected %s, but got %s", expected, got);
    return true;
}

void check_read(const char *path, const char *later, const char *settings, const char *expected) {
    miniml_options options = options_from(settings);
    for (size_t fail_at = 1;; fail_at++) {
        allocation_counter counter = {.fail_at = fail_at};
        options.allocator = counting_allocator(&counter);
        const bool done = read_and_compare(path, later, &options, expected);
        ASSERT_NO_LEAKS(&counter);
        if (counter.calls < fail_at) {
            ck_assert(done);
            ck_assert_uint_lt(counter.peak_bytes, 1 << 20); /* whatever the file claims */
            return;
        }
    }
}

void check_read_case(const read_case *test) {
    const char *later = test->later ? scratch_text("later", test->later) : NULL;
    check_read(scratch_text("first", test->text), later, test->settings, test->expected);
}
