/* Predicts where memory must not be allocated, as in an audio callback or a control loop. The model
 * is loaded from bytes into a static arena, and after that nothing is allocated at all.
 *
 *     realtime examples/data/breast_cancer
 */
#include <miniml.h>
#include <stdio.h>

/* Hands out its memory in order, and never takes any back. */
typedef struct arena {
    union {
        long double number; /* these members align a cell as malloc would */
        long long integer;
        char bytes[16];
    } cells[16384];
    size_t used;
    size_t requests;
} arena;

static void *arena_allocate(void *context, size_t bytes) {
    arena *memory = context;
    size_t cells = bytes / sizeof memory->cells[0] + 1;
    memory->requests++;
    if (cells > sizeof memory->cells / sizeof memory->cells[0] - memory->used)
        return NULL;
    memory->used += cells;
    return &memory->cells[memory->used - cells];
}

static void arena_release(void *context, void *block) {
    (void)context;
    (void)block;
}

/* Done beforehand, on any machine. The bytes could as well come from flash or from a socket. */
static int train_to_bytes(const miniml_contents *train, void *bytes, size_t capacity, size_t *size,
                          miniml_error *error) {
    miniml_classifier *model = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.members = 1; /* a fifth of the default's size and time */
    int failed =
        miniml_classifier_create(&model, &options, error) ||
        miniml_classifier_fit(model, train->inputs, train->labels, error) ||
        miniml_model_save_memory(miniml_classifier_model(model), bytes, capacity, size, error);
    miniml_classifier_free(model);
    return failed;
}

/* The real-time part: no allocation, lock or system call. */
static int count_right(const miniml_classifier *classifier, const miniml_contents *test,
                       void *scratch, size_t *right, miniml_error *error) {
    for (size_t i = 0; i < test->rows; i++) {
        const float *row = miniml_matrix_row(test->inputs, i);
        int label = 0;
        if (miniml_classifier_predict_row(classifier, row, &label, scratch, error))
            return 1;
        *right += label == test->labels[i];
    }
    return 0;
}

static int load_and_predict(const void *bytes, size_t size, const miniml_contents *test,
                            miniml_error *error) {
    static arena memory;
    miniml_model *model = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_CLASSIFIER);
    options.allocator = (miniml_allocator){arena_allocate, arena_release, &memory};
    options.threads = 1;
    if (miniml_model_load_memory(&model, bytes, size, &options, error))
        return 1;

    /* If the arena is full, this is NULL, and the first prediction says so. */
    void *scratch = arena_allocate(&memory, miniml_model_scratch_size(model));
    size_t requests = memory.requests;
    size_t right = 0;
    int failed = count_right(miniml_model_classifier(model), test, scratch, &right, error);
    if (!failed) {
        printf("A model of %zu bytes loaded into %zu bytes of arena.\n", size,
               memory.used * sizeof memory.cells[0]);
        printf("rows=%zu right=%zu allocations=%zu\n", test->rows, right,
               memory.requests - requests);
    }
    miniml_model_free(model);
    return failed;
}

int main(int argc, char **argv) {
    const char *folder = argc > 1 ? argv[1] : "examples/data/breast_cancer";
    char train_path[FILENAME_MAX];
    char test_path[FILENAME_MAX];
    snprintf(train_path, sizeof train_path, "%s/train.csv", folder);
    snprintf(test_path, sizeof test_path, "%s/test.csv", folder);

    static unsigned char bytes[1 << 17];
    size_t size = 0;
    miniml_dataset *train = NULL;
    miniml_dataset *test = NULL;
    miniml_error error;
    int failed =
        miniml_dataset_read(&train, train_path, NULL, &error) ||
        miniml_dataset_read_like(&test, test_path, train, NULL, &error) ||
        train_to_bytes(miniml_dataset_contents(train), bytes, sizeof bytes, &size, &error) ||
        load_and_predict(bytes, size, miniml_dataset_contents(test), &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    miniml_dataset_free(test);
    miniml_dataset_free(train);
    return failed;
}
