/* Watches a stream of sensor readings for faults. An autoencoder learns what healthy readings look
 * like, and a reading that it cannot reconstruct raises an alarm. The readings are simulated, so
 * this needs no files.
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

enum { SENSORS = 6, HEALTHY_ROWS = 4000, STREAM_ROWS = 2000, FAULT_EVERY = 200 };

/* From 0 to 1, and the same on every machine. */
static float draw(uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    return (float)(*state >> 8) / 16777216.0F;
}

/* A pump whose six sensors all follow its speed and its load, give or take 1%. */
static void read_sensors(uint32_t *state, float reading[SENSORS]) {
    float speed = 1 + draw(state);
    float load = 1 + draw(state);
    reading[0] = 1500 * speed;          /* revolutions a minute */
    reading[1] = 40 * speed / load;     /* flow */
    reading[2] = speed * speed * load;  /* pressure */
    reading[3] = 6 * speed * load;      /* current */
    reading[4] = 30 + 10 * load * load; /* temperature */
    reading[5] = 0.2F * (speed + load); /* vibration */
    for (size_t i = 0; i < SENSORS; i++)
        reading[i] *= 0.99F + 0.02F * draw(state);
}

static int learn(miniml_autoencoder **autoencoder, uint32_t *state, miniml_error *error) {
    static float healthy[HEALTHY_ROWS * SENSORS];
    for (size_t row = 0; row < HEALTHY_ROWS; row++)
        read_sensors(state, &healthy[row * SENSORS]);

    miniml_matrix *x = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_AUTOENCODER);
    options.validation = 0.25; /* the alarm's threshold comes from rows that it did not train on */

    int failed = miniml_options_set(&options, "layers", "32,2", error) ||
                 miniml_matrix_view(&x, healthy, HEALTHY_ROWS, SENSORS, SENSORS, NULL, error) ||
                 miniml_autoencoder_create(autoencoder, &options, error) ||
                 miniml_autoencoder_fit(*autoencoder, x, error);
    miniml_matrix_free(x);
    return failed;
}

static int watch(const miniml_model *model, uint32_t *state, void *scratch, miniml_error *error) {
    double threshold = miniml_model_summary(model)->thresholds[2]; /* the 99.9th percentile */
    int caught = 0;
    int false_alarms = 0;

    for (int row = 1; row <= STREAM_ROWS; row++) {
        float reading[SENSORS];
        float score = 0;
        int faulty = row % FAULT_EVERY == 0;
        read_sensors(state, reading);
        if (faulty)
            reading[1] *= 0.75F; /* a leak: this flow would be normal at another speed and load */

        if (miniml_model_run_row(model, MINIML_OUTPUT_ERROR, reading, &score, scratch, error))
            return 1;
        if ((double)score > threshold) {
            printf("reading %4d: error %.4f is above %.4f%s\n", row, (double)score, threshold,
                   faulty ? "" : " (a false alarm)");
            caught += faulty;
            false_alarms += !faulty;
        }
    }
    printf("faults=%d caught=%d false_alarms=%d\n", STREAM_ROWS / FAULT_EVERY, caught,
           false_alarms);
    return 0;
}

int main(void) {
    miniml_autoencoder *autoencoder = NULL;
    miniml_error error = {MINIML_ERROR_MEMORY, "out of memory"}; /* stands if malloc fails */
    uint32_t state = 1;

    int failed = learn(&autoencoder, &state, &error);
    if (!failed) {
        const miniml_model *model = miniml_autoencoder_model(autoencoder);
        void *scratch = malloc(miniml_model_scratch_size(model));
        failed = !scratch || watch(model, &state, scratch, &error);
        free(scratch);
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    miniml_autoencoder_free(autoencoder);
    return failed;
}
