/* What must hold for every call that writes a file. */
#include "support/problem.h"
#include "support/sample_models.h"

#include "matrix/matrix.h"
#include "text/buffer.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum call { SAVE, CHECKPOINT, EXPORT, RESULTS, MATRIX, LOSS, CODES };

static const struct {
    enum call call;
    const char *model, *file;
} writers[] = {
    {SAVE, "regressor", "out"},        {CHECKPOINT, "checkpoint", "out"},
    {EXPORT, "classifier", "out.h"},   {EXPORT, "autoencoder", "out.onnx"},
    {RESULTS, "regressor", "out.csv"}, {RESULTS, "pca", "out.npy"},
    {MATRIX, "pca", "out.csv"},        {MATRIX, "pca", "out.npy"},
    {LOSS, "autoencoder", "out.svg"},  {CODES, "autoencoder", "out.svg"},
};

static allocation_counter counter;
static miniml_options options;
static miniml_model *model;
static miniml_dataset *data;
static const char *path;

static miniml_status write_file(int writer, miniml_error *error) {
    switch (writers[writer].call) {
    case SAVE:
        return miniml_model_save(model, path, error);
    case CHECKPOINT:
        return miniml_model_save_checkpoint(model, path, error);
    case EXPORT:
        return miniml_model_export(model, path, error);
    case RESULTS:
        return miniml_model_write_results(model, MINIML_OUTPUT_ANSWER, data, path, error);
    case MATRIX:
        return miniml_matrix_write(miniml_dataset_contents(data)->inputs, path, error);
    case LOSS:
        return miniml_model_plot_loss(model, path, error);
    default:
        return miniml_model_plot_codes(model, data, path, error);
    }
}

static void count_allocations(void) {
    counter = (allocation_counter){0};
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.allocator = counting_allocator(&counter);
}

/* Returns the bytes that the writer should give, and leaves an old file in their place. */
static const char *set_up(int writer, size_t *size) {
    count_allocations();
    model = golden_model(writers[writer].model, &options);
    data = golden_rows(model);
    path = scratch_path(writers[writer].file);
    ASSERT_OK(write_file(writer, &error));
    const char *bytes = file_contents(path, size);
    scratch_text(writers[writer].file, "old");
    return bytes;
}

static void tear_down(void) {
    miniml_dataset_free(data);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
}

static void assert_file(const char *bytes, size_t size) {
    size_t found;
    const char *contents = file_contents(path, &found);
    ck_assert(found == size && memcmp(contents, bytes, size) == 0);
}

START_TEST(each_allocation_may_fail) {
    size_t size;
    const char *whole = set_up(_i, &size);
    for (size_t turn = 1; counter.calls >= counter.fail_at; turn++) {
        counter.calls = 0;
        counter.fail_at = turn;
        const miniml_status status = write_file(_i, NULL);
        ck_assert(status == MINIML_OK || status == MINIML_ERROR_MEMORY);
        assert_file(status ? "old" : whole, status ? 3 : size);
        ck_assert_uint_eq(scratch_count(), 1);
        scratch_text(writers[_i].file, "old");
    }
    tear_down();
}
END_TEST

START_TEST(each_allocation_of_a_load_may_fail) {
    count_allocations();
    for (size_t turn = 1; counter.calls >= counter.fail_at; turn++) {
        counter = (allocation_counter){.fail_at = turn};
        const miniml_status status =
            miniml_model_load(&model, "tests/store/golden/checkpoint.safetensors", &options, NULL);
        ck_assert_int_eq(status, counter.calls >= turn ? MINIML_ERROR_MEMORY : MINIML_OK);
        ck_assert(!status == !!model);
        miniml_model_free(model);
        ASSERT_NO_LEAKS(&counter);
    }
}
END_TEST

/* Check logs to a file, so nothing may be asserted under the limit. */
static miniml_status write_under_limit(int writer, size_t bytes, miniml_error *error) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max});
    const miniml_status status = write_file(writer, error);
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}

START_TEST(each_write_may_fail) {
    size_t size;
    const char *whole = set_up(_i, &size);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t short_by = 1; short_by <= size; short_by += short_by < 3000 ? 4 : 500) {
        ASSERT_FAILS(write_under_limit(_i, size - short_by, &error), MINIML_ERROR_FILE, "large");
        ck_assert_uint_eq(scratch_count(), 1);
    }
    assert_file("old", 3);
    ASSERT_OK(write_under_limit(_i, size, &error));
    assert_file(whole, size);
    tear_down();
}
END_TEST

static void die(int number) {
    (void)number;
    raise(SIGKILL);
}

/* The limit on a file's size stops the process at a chosen byte. */
START_TEST(a_kill_leaves_the_old_file) {
    size_t size;
    const char *whole = set_up(_i, &size);
    for (size_t written = 0; written < size; written += size / 3 - 1) {
        const pid_t child = fork();
        if (child == 0) {
            signal(SIGXFSZ, die);
            _exit((int)write_under_limit(_i, written, NULL));
        }
        int outcome;
        ck_assert_int_eq(waitpid(child, &outcome, 0), child);
        ck_assert(WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL);
        assert_file("old", 3);
    }
    ASSERT_OK(write_file(_i, &error));
    assert_file(whole, size);
    tear_down();
}
END_TEST

/* An installed locale if there is one, and otherwise one made on the spot. */
static bool use_decimal_comma(void) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        const char *source =
            scratch_text("comma.def", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
                                      "grouping 3\nEND LC_NUMERIC\n");
        char command[1000];
        snprintf(command, sizeof command, "localedef -c -i '%s' '%s' >/dev/null 2>&1", source,
                 scratch_path("comma"));
        if (system(command) == -1) /* NOLINT(cert-env33-c): it warns of the missing categories */
            return false;
        setenv("LOCPATH", scratch_path(""), 1);
        setlocale(LC_NUMERIC, "comma");
    }
    return strcmp(localeconv()->decimal_point, ",") == 0;
}

START_TEST(a_decimal_comma_changes_no_byte) {
    const char *bytes[MINIML_COUNT(writers)];
    size_t sizes[MINIML_COUNT(writers)];
    for (int i = 0; i < (int)MINIML_COUNT(writers); i++) {
        bytes[i] = set_up(i, &sizes[i]);
        tear_down();
    }
    if (!use_decimal_comma())
        fputs("no locale with a decimal comma: comparing in the C locale\n", stderr);
    for (int i = 0; i < (int)MINIML_COUNT(writers); i++) {
        size_t size;
        const char *again = set_up(i, &size);
        ck_assert(size == sizes[i] && memcmp(again, bytes[i], size) == 0);
        tear_down();
    }
}
END_TEST

/* Enough rows for threads and for several batches, with the longest floats and any other bits. */
START_TEST(csv_is_the_same_on_any_threads_and_from_sparse_rows) {
    enum { ROWS = 4000, COLUMNS = 31 };
    static float cells[ROWS * COLUMNS];
    uint64_t state = 1;
    miniml_buffer wanted = miniml_buffer_start(&(miniml_allocator){0});
    for (size_t i = 0; i < MINIML_COUNT(cells); i++) {
        const uint32_t bits = (uint32_t)random_bits(&state) & 0xFF7FFFFFU;
        memcpy(&cells[i], &bits, sizeof bits);
        cells[i] = i < 2 * COLUMNS ? -1.2345678e15F : bits % 3 ? cells[i] : 0;
        miniml_buffer_float(&wanted, cells[i]);
        miniml_buffer_char(&wanted, (i + 1) % COLUMNS ? ',' : '\n');
    }
    miniml_matrix *matrix = (_i % 2 ? held_sparse : held_matrix)(cells, ROWS, COLUMNS);
    matrix->runtime.threads = _i / 2 ? 3 : 1;
    ASSERT_OK(miniml_matrix_write(matrix, scratch_path("out.csv"), &error));
    ck_assert(strcmp(file_contents(scratch_path("out.csv"), NULL), wanted.bytes) == 0);
    miniml_buffer_release(&wanted);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("writers", each_allocation_of_a_load_may_fail, a_decimal_comma_changes_no_byte);
    suite_add_loop(suite, each_allocation_may_fail, MINIML_COUNT(writers));
    suite_add_loop(suite, each_write_may_fail, MINIML_COUNT(writers));
    suite_add_loop(suite, a_kill_leaves_the_old_file, MINIML_COUNT(writers));
    suite_add_loop(suite, csv_is_the_same_on_any_threads_and_from_sparse_rows, 4);
    return suite;
}
