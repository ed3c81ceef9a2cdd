/* Prints the best seconds for one row: miniml's and FANN's updates of 4-64-64-2, and then miniml's
 * update and prediction of a message of 40 words among 2^18. */
#include <floatfann.h>
#include <math.h>
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS = 8192, WORDS = 40, WIDTH = 1 << 18, JOBS = 4 };

typedef struct bench {
    miniml_model *small, *wide;
    struct fann *peer;
    void *scratch;
    float x[ROWS][4], y[ROWS][2], counts[WORDS];
    uint32_t words[ROWS][WORDS];
} bench;

static int run(bench *b, int job, size_t r) {
    float result[2] = {(float)(r % 2), 0};
    if (job == 0)
        return miniml_model_learn_row(b->small, b->x[r], b->y[r], NULL) != MINIML_OK;
    if (job == 1) {
        fann_train(b->peer, b->x[r], b->y[r]);
        return 0;
    }
    return (job == 2
                ? miniml_model_learn_sparse_row(b->wide, b->words[r], b->counts, WORDS, result,
                                                NULL)
                : miniml_model_run_sparse_row(b->wide, MINIML_OUTPUT_ANSWER, b->words[r], b->counts,
                                              WORDS, result, b->scratch, NULL)) != MINIML_OK;
}

static int set_up(bench *b) {
    uint32_t random = 1;
    for (size_t r = 0; r < ROWS; r++) {
        for (uint32_t j = 0; j < WORDS; j++) {
            random = random * 1664525 + 1013904223;
            b->words[r][j] = j * (WIDTH / WORDS) + (random >> 8) % (WIDTH / WORDS);
            b->x[r][j % 4] = (float)(random >> 8) / 8388608 - 1;
            b->counts[j] = 1;
        }
        b->y[r][0] = b->x[r][0] * b->x[r][1];
        b->y[r][1] = sinf(b->x[r][2]);
    }
    b->peer = fann_create_standard(4, 4, 64, 64, 2); /* with its fast stepwise sigmoid */
    miniml_options small, wide;
    miniml_options_init(&small, MINIML_PRESET_REGRESSOR);
    miniml_options_init(&wide, MINIML_PRESET_CLASSIFIER);
    wide.scale = MINIML_SCALE_TFIDF;
    if (!b->peer || miniml_options_set(&small, "layers", "64,64", NULL) ||
        miniml_model_create_shaped(&b->small, 4, 2, &small, NULL) ||
        miniml_model_create_shaped(&b->wide, WIDTH, 2, &wide, NULL))
        return 1;
    fann_set_activation_function_output(b->peer, FANN_LINEAR);
    fann_set_learning_rate(b->peer, 0.01F);
    b->scratch = malloc(miniml_model_scratch_size(b->wide));
    return !b->scratch;
}

int main(void) {
    static bench b;
    if (set_up(&b))
        return 1;
    for (int job = 0; job < JOBS; job++) {
        double best = (double)INFINITY;
        for (int round = 0; round < 10; round++) {
            const clock_t start = clock();
            for (size_t r = 0; r < ROWS; r++)
                if (run(&b, job, r))
                    return 1;
            best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC / ROWS);
        }
        printf("%g\n", best);
    }
    return 0;
}
