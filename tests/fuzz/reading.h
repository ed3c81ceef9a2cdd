/* What the fuzzers of data files share. Each reads its input as a first file, under options that
 * the input's length picks, and then as a later file and as a file of labels. */
#ifndef MINIML_TESTS_FUZZ_READING_H
#define MINIML_TESTS_FUZZ_READING_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/memory.h"
#include "data/dataset.h"
#include "store/schema_json.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const miniml_allocator standard = {NULL, NULL, NULL};

static void require(bool holds) {
    if (!holds)
        abort();
}

/* Makes a file in memory, and returns its descriptor. */
static int make_file(char path[32], const uint8_t *bytes, size_t size) {
    const int file = memfd_create("fuzz", 0);
    require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    (void)snprintf(path, 32, "/dev/fd/%d", file);
    return file;
}

/* Whatever was read is finite, and has a schema that survives being saved. */
static void check_dataset(const miniml_dataset *data) {
    const miniml_contents *contents = &data->contents;
    require(contents->rows && contents->inputs->columns == data->schema->inputs);
    require(!miniml_matrix_check(contents->inputs, "inputs", NULL));
    require(!contents->targets || !miniml_matrix_check(contents->targets, "targets", NULL));
    require(!miniml_dataset_id_name(data) || data->ids.count == contents->rows);
    require(!data->target_texts.count || data->target_texts.count == contents->rows);
    for (size_t row = 0; row < contents->rows; row++) {
        const miniml_row cells = miniml_row_of(contents->inputs, row);
        require(!cells.sparse ||
                !miniml_row_check_indexes(&cells, row, data->schema->inputs, NULL));
        require(!contents->labels || data->schema->number_labels ||
                miniml_dataset_label_name(data, contents->labels[row]));
    }

    miniml_buffer text = miniml_buffer_start(&standard);
    miniml_json_writer json = {&text, false};
    miniml_json *root = NULL;
    miniml_schema *schema = NULL;
    miniml_schema_write(&json, NULL, data->schema);
    require(!miniml_json_parse(&root, text.bytes, text.size, &standard, NULL) &&
            !miniml_schema_read(&schema, root, data->schema->inputs, &standard, NULL) &&
            !miniml_schema_agree(data->schema, schema, true, NULL));
    miniml_schema_free(schema);
    miniml_release(root);
    miniml_buffer_release(&text);
}

static miniml_dataset *try_reading(const char *path, const miniml_dataset *first,
                                   const miniml_options *options) {
    miniml_dataset *data;
    miniml_error error = {MINIML_OK, ""};
    const miniml_status status = first
                                     ? miniml_dataset_read_like(&data, path, first, options, &error)
                                     : miniml_dataset_read(&data, path, options, &error);
    require(status ? !data && error.status == (int)status && error.message[0] : data != NULL);
    if (data)
        check_dataset(data);
    require(!data || !first || !miniml_schema_agree(first->schema, data->schema, false, NULL));
    return data;
}

static void fuzz_reading(const uint8_t *bytes, size_t size, miniml_format format) {
    const char *const columns[] = {NULL, NULL, "1", NULL, "2,a", NULL, "3"};
    char path[32], half[32];
    const int files[] = {make_file(path, bytes, size),
                         make_file(half, bytes + size / 2, size - size / 2)};
    miniml_options options;
    miniml_options_init(&options, (miniml_preset)(size % 3));
    options.format = size % 2 ? (int)format : MINIML_AUTO;
    options.target = columns[size % 7];
    options.id = size % 5 ? NULL : "1";
    options.categorical = size % 11 ? NULL : "2";
    options.text = size % 17 ? NULL : "3";
    options.weight = size % 19 ? NULL : "2";
    options.numeric = size % 23 ? NULL : "1";
    options.transpose = size % 8 == 0;
    options.keep_unlabelled = size % 13 == 0;

    miniml_dataset *first = try_reading(path, NULL, &options);
    miniml_options_init(&options, (miniml_preset)(size / 3 % 3));
    if (first) {
        miniml_dataset_free(try_reading(path, first, NULL));
        miniml_dataset_free(try_reading(half, first, &options));
    }
    options.labels = path;
    miniml_dataset_free(try_reading(path, first, &options));
    miniml_dataset_free(first);
    close(files[0]);
    close(files[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
