#include "support/sample_models.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "store/model_file.h"

#include <math.h>
#include <stdlib.h>

static const char *const golden_names[] = {"classifier", "regressor",  "autoencoder",
                                           "pca",        "checkpoint", "table",
                                           "amounts",    "words",      "detector"};

static const char *golden_path(const char *name, const char *ending) {
    static char path[100];
    snprintf(path, sizeof path, "tests/store/golden/%s.%s", name, ending);
    return path;
}

static void assert_same_file(const miniml_model *a, const miniml_model *b) {
    size_t a_size, b_size;
    unsigned char *a_bytes = saved_bytes(a, &a_size), *b_bytes = saved_bytes(b, &b_size);
    ck_assert(a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0);
    free(a_bytes);
    free(b_bytes);
}

/* ---- Round trips ---- */

START_TEST(every_shape_makes_the_round_trip) {
    miniml_model *model = sample_model((size_t)_i), *loaded;
    const char *path = scratch_path("model");
    ASSERT_OK(miniml_model_save(model, path, &error));
    ASSERT_OK(miniml_model_load(&loaded, path, NULL, &error));
    assert_same_file(model, loaded);

    miniml_matrix *x = sample_rows(8), *before, *after;
    const miniml_output output =
        miniml_model_detects(model) ? MINIML_OUTPUT_ERROR : MINIML_OUTPUT_ANSWER;
    ASSERT_OK(miniml_model_run(&before, model, output, x, &error));
    ASSERT_OK(miniml_model_run(&after, loaded, output, x, &error));
    ck_assert_mem_eq(miniml_matrix_row(before, 0), miniml_matrix_row(after, 0),
                     8 * miniml_matrix_columns(before) * sizeof(float));
    miniml_matrix_free(x);
    miniml_matrix_free(before);
    miniml_matrix_free(after);
    miniml_model_free(model);
    miniml_model_free(loaded);
}
END_TEST

START_TEST(memory_holds_the_files_bytes_at_any_alignment) {
    miniml_model *model = golden_model("classifier", NULL), *loaded;
    ASSERT_OK(miniml_model_save(model, scratch_path("model"), &error));
    size_t size, needed;
    const char *file = file_contents(scratch_path("model"), &size);
    char *memory = malloc(size + 1);
    ASSERT_FAILS(miniml_model_save_memory(model, memory + 1, size - 1, &needed, &error),
                 MINIML_ERROR_ARGUMENT, "needs");
    ck_assert_uint_eq(needed, size);
    ASSERT_OK(miniml_model_save_memory(model, memory + 1, size, &needed, &error));
    ck_assert(memcmp(memory + 1, file, size) == 0);
    ASSERT_OK(miniml_model_load_memory(&loaded, memory + 1, size, NULL, &error));
    free(memory);
    assert_same_file(model, loaded);
    miniml_model_free(model);
    miniml_model_free(loaded);
}
END_TEST

START_TEST(odd_numbers_and_options_survive) {
    miniml_model *model = sample_model(36), *loaded;
    model->summary.score = (double)NAN;
    model->summary.pca_error = HUGE_VAL;
    model->summary.thresholds[2] = 0.1 + 0.2;
    model->options.seed = UINT64_MAX;
    model->options.batch = MINIML_FULL_BATCH;
    model->options.rate = 1.0 / 3;
    model->options.threads = 5;
    ASSERT_OK(miniml_model_save(model, scratch_path("model"), &error));

    miniml_options host;
    miniml_options_init(&host, MINIML_PRESET_REGRESSOR);
    host.threads = 3;
    host.warm_start = 1;
    ASSERT_OK(miniml_model_load(&loaded, scratch_path("model"), &host, &error));
    ck_assert(isnan(loaded->summary.score) && loaded->summary.pca_error == HUGE_VAL);
    ck_assert(loaded->summary.thresholds[2] == model->summary.thresholds[2]);
    ck_assert(loaded->options.seed == UINT64_MAX && loaded->options.batch == MINIML_FULL_BATCH);
    ck_assert(loaded->options.rate == model->options.rate);
    ck_assert(loaded->options.threads == 3 && loaded->options.warm_start);
    assert_same_file(model, loaded);
    miniml_model_free(model);
    miniml_model_free(loaded);
}
END_TEST

static int stop_at_five(void *context, const miniml_progress *progress) {
    (void)context;
    return progress->epoch_ended && progress->epoch == 5;
}

START_TEST(a_checkpoint_resumes_bit_for_bit) {
    miniml_matrix *x = sample_rows(60);
    int labels[60];
    for (int i = 0; i < 60; i++)
        labels[i] = i % 3 * 2 - 1;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.epochs = 10;
    options.validation = 0.2 * _i;
    miniml_classifier *whole, *stopped, *resumed;
    ASSERT_OK(miniml_classifier_create(&whole, &options, &error));
    ASSERT_OK(miniml_classifier_fit(whole, x, labels, &error));

    options.progress = stop_at_five;
    ASSERT_OK(miniml_classifier_create(&stopped, &options, &error));
    ck_assert_int_eq(miniml_classifier_fit(stopped, x, labels, NULL), MINIML_CANCELLED);
    const char *path = scratch_path("checkpoint");
    ASSERT_OK(miniml_model_save_checkpoint(miniml_classifier_model(stopped), path, &error));

    options.progress = NULL;
    options.warm_start = 1;
    ASSERT_OK(miniml_classifier_load(&resumed, path, &options, &error));
    ASSERT_OK(miniml_classifier_fit(resumed, x, labels, &error));
    assert_same_file(miniml_classifier_model(whole), miniml_classifier_model(resumed));
    miniml_classifier_free(whole);
    miniml_classifier_free(stopped);
    miniml_classifier_free(resumed);
    miniml_matrix_free(x);
}
END_TEST

START_TEST(partial_fits_go_on_from_a_checkpoint) {
    miniml_matrix *x = sample_rows(40);
    miniml_regressor *model, *loaded;
    const char *path = scratch_path("checkpoint");
    ASSERT_OK(miniml_regressor_create(&model, NULL, &error));
    ASSERT_OK(miniml_regressor_partial_fit(model, x, x, &error));
    ASSERT_OK(miniml_model_save_checkpoint(miniml_regressor_model(model), path, &error));
    ASSERT_OK(miniml_regressor_load(&loaded, path, NULL, &error));
    ASSERT_OK(miniml_regressor_partial_fit(model, x, x, &error));
    ASSERT_OK(miniml_regressor_partial_fit(loaded, x, x, &error));
    assert_same_file(miniml_regressor_model(model), miniml_regressor_model(loaded));
    miniml_regressor_free(model);
    miniml_regressor_free(loaded);
    miniml_matrix_free(x);
}
END_TEST

static int stop_at_call(void *calls_left, const miniml_progress *progress) {
    (void)progress;
    return --*(int *)calls_left == 0;
}

/* Loading is strict, so nothing that a fit can leave behind may fall foul of it. */
START_TEST(whatever_a_fit_leaves_can_be_loaded) {
    static const float sizes[] = {1, 0, 1e-44F, 1e-25F, 1e18F, 1e37F};
    const miniml_preset preset = (miniml_preset)_i;
    const char *path = scratch_path("model");
    uint64_t state = 1;
    int saved = 0;
    for (int round = 0; round < 60; round++) {
        float cells[20][3];
        int labels[20], calls_left = (int)random_below(&state, 12);
        const float size = sizes[random_below(&state, MINIML_COUNT(sizes))];
        for (int i = 0; i < 60; i++) {
            cells[i / 3][i % 3] = random_between(&state, 0, 1) * (i % 3 || round % 2 ? size : 1);
            labels[i / 3] = i % 2;
        }
        miniml_options options;
        miniml_options_init(&options, preset);
        ASSERT_OK(miniml_options_set(&options, "layers", preset == MINIML_PRESET_PCA ? "2" : "4,2",
                                     &error));
        options.scale = (int)random_below(&state, 5) - 1;
        options.activation = (int)random_below(&state, 4);
        options.epochs = options.pretrain_epochs = 3;
        options.rate = random_below(&state, 4) ? 0.01 : 1e20;
        options.validation = random_below(&state, 2) ? 0.25 : 0;
        options.progress = stop_at_call;
        options.progress_context = &calls_left;

        miniml_matrix *x;
        miniml_dataset *data;
        miniml_model *model, *loaded;
        ASSERT_OK(miniml_matrix_from_floats(&x, cells[0], 20, 3, NULL, &error));
        ASSERT_OK(miniml_dataset_view(&data, x, labels, x, NULL, &error));
        ASSERT_OK(miniml_model_create(&model, &options, &error));
        miniml_model_fit(model, data, NULL, NULL);
        if (model->network.depth) {
            ASSERT_OK(miniml_model_save_checkpoint(model, path, &error));
            ASSERT_OK(miniml_model_load(&loaded, path, NULL, &error));
            assert_same_file(model, loaded);
            miniml_model_free(loaded);
            saved++;
        }
        miniml_model_free(model);
        miniml_dataset_free(data);
        miniml_matrix_free(x);
    }
    ck_assert_int_gt(saved, 30);
}
END_TEST

START_TEST(typed_calls_keep_to_their_kind) {
    const char *path = scratch_path("model");
    miniml_classifier *classifier;
    miniml_regressor *regressor;
    miniml_autoencoder *autoencoder;
    ASSERT_OK(miniml_classifier_create(&classifier, NULL, &error));
    ASSERT_FAILS(miniml_classifier_save(classifier, path, &error), MINIML_ERROR_UNFITTED, "");
    miniml_classifier_free(classifier);
    ASSERT_FAILS(miniml_classifier_load(&classifier, path, NULL, &error), MINIML_ERROR_FILE,
                 "No such");

    ASSERT_OK(miniml_autoencoder_load(&autoencoder, golden_path("autoencoder", "safetensors"), NULL,
                                      &error));
    ASSERT_OK(miniml_autoencoder_save(autoencoder, path, &error));
    miniml_autoencoder_free(autoencoder);
    ASSERT_FAILS(miniml_regressor_load(&regressor, path, NULL, &error), MINIML_ERROR_FORMAT,
                 "autoencoder, not regressor");
    ck_assert_ptr_null(regressor);

    ASSERT_OK(
        miniml_regressor_load(&regressor, golden_path("regressor", "safetensors"), NULL, &error));
    ASSERT_OK(miniml_regressor_save(regressor, path, &error));
    ASSERT_FAILS(miniml_regressor_save(regressor, NULL, &error), MINIML_ERROR_ARGUMENT, "path");
    ASSERT_FAILS(miniml_regressor_save(NULL, path, &error), MINIML_ERROR_ARGUMENT, "regressor");
    miniml_regressor_free(regressor);
}
END_TEST

/* ---- Golden files, which no later version may stop reading ---- */

START_TEST(golden_models_predict_as_they_did) {
    miniml_model *model = golden_model(golden_names[_i], NULL);
    miniml_dataset *data = golden_rows(model);
    miniml_matrix *answers;
    ASSERT_OK(miniml_model_run(
        &answers, model, miniml_model_detects(model) ? MINIML_OUTPUT_ERROR : MINIML_OUTPUT_ANSWER,
        miniml_dataset_contents(data)->inputs, &error));
    char *expected = file_contents(golden_path(golden_names[_i], "csv"), NULL);
    for (size_t i = 0; i < miniml_matrix_rows(answers) * miniml_matrix_columns(answers); i++) {
        const double value = strtod(expected, &expected);
        ck_assert_double_eq_tol((double)miniml_matrix_row(answers, 0)[i], value,
                                1e-5 * fmax(1, fabs(value)));
        ck_assert(*expected++ != '\0');
    }
    ck_assert_str_eq(expected, "");
    miniml_matrix_free(answers);
    miniml_dataset_free(data);
    miniml_model_free(model);
}
END_TEST

/* A later version may add members to an object, but must keep all that were there. */
static void assert_kept(const miniml_json *old, const miniml_json *now) {
    ck_assert_msg(now && now->type == old->type, "\"%s\" is gone", old->key ? old->key : "[]");
    if (old->type == MINIML_JSON_STRING && old->text[0] == '{') {
        miniml_json *inner[2];
        ASSERT_OK(miniml_json_parse(inner, old->text, old->count, &(miniml_allocator){0}, &error));
        ASSERT_OK(
            miniml_json_parse(inner + 1, now->text, now->count, &(miniml_allocator){0}, &error));
        assert_kept(inner[0], inner[1]);
        miniml_release(inner[0]);
        miniml_release(inner[1]);
    } else if (old->text && !(old->key && strcmp(old->key, "checksum") == 0)) {
        ck_assert_msg(old->count == now->count && memcmp(old->text, now->text, old->count) == 0,
                      "\"%s\" has changed", old->key ? old->key : "[]");
    }
    const miniml_json *twin = now->first;
    for (const miniml_json *child = old->first; child; child = child->next) {
        twin = child->key ? miniml_json_member(now, child->key) : twin;
        assert_kept(child, twin);
        twin = twin->next;
    }
}

START_TEST(golden_models_are_saved_again_whole) {
    miniml_model *model = golden_model(golden_names[_i], NULL);
    ASSERT_OK(miniml_model_save_checkpoint(model, scratch_path("again"), &error));
    const char *paths[] = {golden_path(golden_names[_i], "safetensors"), scratch_path("again")};
    miniml_safetensors files[2];
    for (int i = 0; i < 2; i++) {
        size_t size;
        const char *bytes = file_contents(paths[i], &size);
        ASSERT_OK(miniml_safetensors_open(&files[i], bytes, size, &(miniml_allocator){0}, &error));
    }
    assert_kept(files[0].header, files[1].header);
    const size_t size = (size_t)(files[0].end - files[0].data);
    ck_assert(files[1].data + size == files[1].end && !memcmp(files[0].data, files[1].data, size));
    miniml_safetensors_close(&files[0]);
    miniml_safetensors_close(&files[1]);
    miniml_model_free(model);
}
END_TEST

/* ---- Damage ---- */

static void assert_refused(const void *bytes, size_t size, size_t at) {
    miniml_model *model;
    miniml_error error = {0, ""};
    const miniml_status status = miniml_model_load_memory(&model, bytes, size, NULL, &error);
    if ((status != MINIML_ERROR_FORMAT && status != MINIML_ERROR_VERSION) || model ||
        !strstr(error.message, "cannot load"))
        ck_abort_msg("damage at byte %zu gives status %d", at, status);
}

START_TEST(every_truncation_and_changed_byte_is_refused) {
    size_t size;
    char *bytes = file_contents(golden_path("classifier", "safetensors"), &size);
    uint64_t state = 1;
    for (size_t at = 0; at < size; at++) {
        char *cut = malloc(at + 1); /* so that a sanitizer sees a read past the end */
        assert_refused(memcpy(cut + 1, bytes, at), at, at);
        free(cut);

        const char kept = bytes[at];
        for (int change = 0; change < 10; change++) {
            bytes[at] =
                (char)(kept ^ (change < 8 ? 1 << change : 1 + (int)random_below(&state, 255)));
            assert_refused(bytes, size, at);
        }
        bytes[at] = kept;
    }
    assert_refused(bytes, size + 1, size);
}
END_TEST

START_TEST(other_files_are_refused_by_name) {
    miniml_model *model;
    ASSERT_FAILS(miniml_model_load(&model, scratch_text("empty", ""), NULL, &error),
                 MINIML_ERROR_FORMAT, "empty: it is empty");
    ASSERT_FAILS(miniml_model_load(&model, scratch_text("model.pt", "PK\3\4..."), NULL, &error),
                 MINIML_ERROR_FORMAT, "torch.save");
    ASSERT_FAILS(miniml_model_load(&model, golden_path("rows", "csv"), NULL, &error),
                 MINIML_ERROR_FORMAT, "rows.csv: it is not a safetensors file");
    ASSERT_FAILS(miniml_model_load_memory(&model, "\2\0\0\0\0\0\0\0{}", 10, NULL, &error),
                 MINIML_ERROR_FORMAT, "miniml_model_import");
}
END_TEST

static miniml_status load_sealed(char *bytes, size_t size, miniml_error *error) {
    ck_assert(miniml_checksum_file(bytes, size, bytes + MINIML_CHECKSUM_AT));
    allocation_counter counter = {0};
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.allocator = counting_allocator(&counter);
    miniml_model *model;
    const miniml_status status = miniml_model_load_memory(&model, bytes, size, &options, error);
    miniml_model_free(model);
    ASSERT_NO_LEAKS(&counter);
    ck_assert_uint_lt(counter.peak_bytes, 200000);
    return status;
}

/* The checkpoint's file with the first `old` in its header changed, and a checksum to match. An
 * apostrophe stands for an escaped quote. */
static miniml_status load_edited(const char *old, const char *now, miniml_error *error) {
    char texts[2][200];
    for (int i = 0; i < 2; i++) {
        char *to = texts[i];
        for (const char *from = i ? now : old; *from; from++)
            to += *from == '\'' ? sprintf(to, "\\\"") : sprintf(to, "%c", *from);
    }
    size_t size;
    const char *file = file_contents(golden_path("checkpoint", "safetensors"), &size);
    const size_t length = miniml_get_32((const unsigned char *)file);
    const char *header = file + 8, *found = strstr(header, texts[0]);
    ck_assert_msg(found, "no %s", texts[0]);

    static char edited[20000];
    const char *rest = found + strlen(texts[0]);
    size_t end = 8 + (size_t)sprintf(edited + 8, "%.*s%s%.*s", (int)(found - header), header,
                                     texts[1], (int)(header + length - rest), rest);
    while (end % 8)
        edited[end++] = ' ';
    miniml_put_bytes(edited, end - 8, 8);
    memcpy(edited + end, header + length, size - 8 - length);
    return load_sealed(edited, end + size - 8 - length, error);
}

static const struct {
    const char *old, *now;
    miniml_status status;
    const char *message;
} edits[] = {
    {"version\":\"1", "version\":\"12", MINIML_ERROR_VERSION, "version 12, from a newer miniml"},
    {"version\":\"1", "version\":\"x", MINIML_ERROR_FORMAT, "no format version"},
    {"'seed'", "'a_later_option':'1','seed'", MINIML_OK, ""},
    {"'seed'", "'target':'x','threads':'junk','seed'", MINIML_OK, ""},
    {"'seed':'", "'seed':'x", MINIML_ERROR_FORMAT, "seed"},
    {"'seed':", "'seed':1,'x':", MINIML_ERROR_FORMAT, "seed"},
    {"'preset':'", "'preset':'x", MINIML_ERROR_FORMAT, "preset"},
    {"\"summary\":\"{", "\"summary\":\"", MINIML_ERROR_FORMAT, "summary"},
    {"'kind':'classifier", "'kind':'pca", MINIML_ERROR_FORMAT, "kind"},
    {"'outputs':", "'outputs':10000000", MINIML_ERROR_FORMAT, "layers"},
    {"'outputs':", "'outputs':-", MINIML_ERROR_FORMAT, "outputs"},
    {"'activation':'", "'activation':'softmax','x':'", MINIML_ERROR_FORMAT, ""},
    {"'activation':'", "'activation':'x", MINIML_ERROR_FORMAT, "activation"},
    {"'encoder_layers':0", "'encoder_layers':9", MINIML_ERROR_FORMAT, ""},
    {"'classes':[0", "'classes':[7", MINIML_ERROR_FORMAT, "classes"},
    {"'classes':[", "'classes':[-1,", MINIML_ERROR_FORMAT, ""},
    {"'scale':'standard", "'scale':'tfidf", MINIML_ERROR_FORMAT, "scaling"},
    {"'scale':'standard", "'scale':'shared", MINIML_ERROR_FORMAT, "scaling"},
    {"'best_epoch':", "'best_epoch':99", MINIML_ERROR_FORMAT, "history"},
    {"'stage':0", "'stage':1", MINIML_ERROR_FORMAT, "history"},
    {"'thresholds':[", "'thresholds':[],'x':[", MINIML_ERROR_FORMAT, "thresholds"},
    {"'pause':'fit", "'pause':'partial", MINIML_ERROR_FORMAT, "does not use"},
    {"'pause':'fit", "'pause':'none", MINIML_ERROR_FORMAT, "pause"},
    {"\"0.bias", "\"1.bias", MINIML_ERROR_FORMAT, "\"0.bias\" is missing"},
    {"\"0.bias", "\"2.bias", MINIML_ERROR_FORMAT, "shares its name"},
    {"offsets\":[0,", "offsets\":[4,", MINIML_ERROR_FORMAT, "cut short"},
};

START_TEST(nonsense_under_a_right_checksum_is_refused) {
    ASSERT_FAILS(load_edited(edits[_i].old, edits[_i].now, &error), edits[_i].status,
                 edits[_i].message);
}
END_TEST

START_TEST(a_weight_that_is_nan_is_refused) {
    size_t size;
    char *bytes = file_contents(golden_path("regressor", "safetensors"), &size);
    miniml_put_bytes(bytes + size - 4, 0x7FC00000, 4);
    ASSERT_FAILS(load_sealed(bytes, size, &error), MINIML_ERROR_FORMAT, "NaN");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite =
        SUITE("model_file", memory_holds_the_files_bytes_at_any_alignment,
              odd_numbers_and_options_survive, partial_fits_go_on_from_a_checkpoint,
              typed_calls_keep_to_their_kind, every_truncation_and_changed_byte_is_refused,
              other_files_are_refused_by_name, a_weight_that_is_nan_is_refused);
    suite_add_loop(suite, every_shape_makes_the_round_trip, SAMPLE_MODELS);
    suite_add_loop(suite, whatever_a_fit_leaves_can_be_loaded,
                   MINIML_PRESET_CLASSIC_AUTOENCODER + 1);
    suite_add_loop(suite, a_checkpoint_resumes_bit_for_bit, 2);
    suite_add_loop(suite, golden_models_predict_as_they_did, MINIML_COUNT(golden_names));
    suite_add_loop(suite, golden_models_are_saved_again_whole, MINIML_COUNT(golden_names));
    suite_add_loop(suite, nonsense_under_a_right_checksum_is_refused, MINIML_COUNT(edits));
    return suite;
}
