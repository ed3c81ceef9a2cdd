/* Watches a stream of sensor readings for faults. A detector learns what healthy readings look
 * like, raises an alarm at one that is unusual, and names the sensor. The readings are simulated,
 * so this needs no files.
 */
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

enum { SENSORS = 6, HEALTHY_ROWS = 4000, STREAM_ROWS = 2000, FAULT_EVERY = 200 };

static const char *const names[SENSORS] = {"speed",   "flow",        "pressure",
                                           "current", "temperature", "vibration"};

/* From 0 to 1, and the same on every machine. */
static float draw(uint32_t *state) {
    *state = *state * 1664525U + 1013904223U;
    return (float)(*state >> 8) / 16777216.0F;
}

/* A pump whose six sensors all follow its speed and its load, give or take 1%. */
static void read_sensors(uint32_t *state, float reading[SENSORS]) {
    float speed = 1 + draw(state);
    float load = 1 + draw(state);
    reading[0] = 1500 * speed;
    reading[1] = 40 * speed / load;
    reading[2] = speed * speed * load;
    reading[3] = 6 * speed * load;
    reading[4] = 30 + 10 * load * load;
    reading[5] = 0.2F * (speed + load);
    for (size_t i = 0; i < SENSORS; i++)
        reading[i] *= 0.99F + 0.02F * draw(state);
}

static int learn(miniml_autoencoder **detector, uint32_t *state, miniml_error *error) {
    static float healthy[HEALTHY_ROWS * SENSORS];
    for (size_t row = 0; row < HEALTHY_ROWS; row++)
        read_sensors(state, &healthy[row * SENSORS]);

    miniml_matrix *x = NULL;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_DETECTOR);
    options.false_alarms = 0.001;

    int failed = miniml_matrix_view(&x, healthy, HEALTHY_ROWS, SENSORS, SENSORS, NULL, error) ||
                 miniml_autoencoder_create(detector, &options, error) ||
                 miniml_autoencoder_fit(*detector, x, error);
    miniml_matrix_free(x);
    return failed;
}

static int watch(const miniml_model *model, uint32_t *state, void *scratch, miniml_error *error) {
    double threshold = miniml_model_summary(model)->threshold;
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
        if ((double)score <= threshold)
            continue;

        float shares[SENSORS];
        if (miniml_model_run_row(model, MINIML_OUTPUT_ERROR_SHARES, reading, shares, scratch,
                                 error))
            return 1;
        size_t worst = 0;
        for (size_t i = 1; i < SENSORS; i++)
            worst = shares[i] > shares[worst] ? i : worst;
        printf("reading %4d: error %.1f is above %.1f, most of all from %s%s\n", row, (double)score,
               threshold, names[worst], faulty ? "" : " (a false alarm)");
        caught += faulty;
        false_alarms += !faulty;
    }
    printf("faults=%d caught=%d false_alarms=%d\n", STREAM_ROWS / FAULT_EVERY, caught,
           false_alarms);
    return 0;
}

int main(void) {
    miniml_autoencoder *detector = NULL;
    miniml_error error = {MINIML_ERROR_MEMORY, "out of memory"}; /* stands if malloc fails */
    uint32_t state = 1;

    int failed = learn(&detector, &state, &error);
    if (!failed) {
        const miniml_model *model = miniml_autoencoder_model(detector);
        void *scratch = malloc(miniml_model_scratch_size(model));
        failed = !scratch || watch(model, &state, scratch, &error);
        free(scratch);
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);

    miniml_autoencoder_free(detector);
    return failed;
}
