/* Learns to balance a pole on a cart by Q-learning, one move at a time. The network gives the value
 * of pushing left and of pushing right, and each move teaches it about the push that was made.
 *
 *     q_learning
 */
#include <math.h>
#include <miniml.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATES = 4, ACTIONS = 2, GOAL = 500, MEMORY = 20000, REPLAYS = 8, MOST_EPISODES = 2000 };

typedef struct cart {
    float state[STATES]; /* position, speed, angle and spin, each about 1 at its limit */
} cart;

typedef struct move {
    cart before, after;
    int action, fell;
} move;

typedef struct agent {
    miniml_model *values;
    miniml_model *settled; /* an older copy, which gives steady targets */
    void *scratch;
    move memory[MEMORY];
    size_t moves;
    uint64_t random;
} agent;

static float uniform(agent *a) {
    a->random = a->random * 6364136223846793005U + 1442695040888963407U;
    return (float)(a->random >> 40) / 16777216;
}

/* A fiftieth of a second of Barto, Sutton and Anderson's cart, with a pole of one metre. */
static move push(cart before, int action) {
    const float *s = before.state;
    const float angle = 0.21F * s[2];
    const float shove = ((action ? 10.0F : -10.0F) + 0.05F * s[3] * s[3] * sinf(angle)) / 1.1F;
    const float turn = (9.8F * sinf(angle) - cosf(angle) * shove) /
                       (0.5F * (4.0F / 3 - 0.1F * cosf(angle) * cosf(angle) / 1.1F));
    const float thrust = shove - 0.05F * turn * cosf(angle) / 1.1F;
    const cart after = {{s[0] + 0.02F * s[1] / 2.4F, s[1] + 0.02F * thrust,
                         s[2] + 0.02F * s[3] / 0.21F, s[3] + 0.02F * turn}};
    return (move){before, after, action, fabsf(after.state[0]) > 1 || fabsf(after.state[2]) > 1};
}

/* A fall is worth -1. Any other move is worth a little less than the best one after it. */
static miniml_status replay(agent *a, miniml_error *error) {
    const size_t kept = a->moves < MEMORY ? a->moves : MEMORY;
    const move *m = &a->memory[(size_t)((double)uniform(a) * (double)kept)];
    float next[ACTIONS];
    float targets[ACTIONS] = {NAN, NAN}; /* nothing is known of the other push */
    const miniml_status status = miniml_model_run_row(a->settled, MINIML_OUTPUT_ANSWER,
                                                      m->after.state, next, a->scratch, error);
    if (status)
        return status;
    targets[m->action] = m->fell ? -1 : 0.98F * fminf(0, fmaxf(next[0], next[1]));
    return miniml_model_learn_row(a->values, m->before.state, targets, error);
}

static int learn(agent *a, move m, miniml_error *error) {
    if (a->moves % 100 == 0) {
        miniml_model_free(a->settled);
        if (miniml_model_copy(&a->settled, a->values, error))
            return 1;
    }
    a->memory[a->moves++ % MEMORY] = m;
    for (int i = 0; i < REPLAYS; i++)
        if (replay(a, error))
            return 1;
    return 0;
}

/* Counts the moves until the pole falls. While learning, one move in ten is at random. */
static int play(agent *a, int learns, int *length, miniml_error *error) {
    cart now;
    for (int i = 0; i < STATES; i++)
        now.state[i] = 0.2F * uniform(a) - 0.1F;
    for (*length = 0; *length < GOAL; ++*length) {
        float values[ACTIONS];
        if (miniml_model_run_row(a->values, MINIML_OUTPUT_ANSWER, now.state, values, a->scratch,
                                 error))
            return 1;
        const int explores = learns && uniform(a) < 0.1F;
        const move m = push(now, explores ? uniform(a) < 0.5F : values[1] > values[0]);
        if (learns && learn(a, m, error))
            return 1;
        if (m.fell)
            break;
        now = m.after;
    }
    return 0;
}

/* After each episode of learning it is tested, until it reaches the goal ten times in a row. */
static int solve(agent *a, miniml_error *error) {
    int episodes = 0, successes = 0;
    for (; successes < 10 && episodes < MOST_EPISODES; episodes++) {
        int length = 0;
        if (play(a, 1, &length, error))
            return 1;
        for (successes = 0; successes < 10; successes++) {
            if (play(a, 0, &length, error))
                return 1;
            if (length < GOAL)
                break;
        }
        if (episodes % 20 == 0)
            printf("episode %3d: the pole stood for %d moves\n", episodes + 1, length);
    }
    printf("solved=%d episodes=%d updates=%zu\n", successes == 10, episodes, a->moves * REPLAYS);
    return 0;
}

int main(void) {
    static agent a;
    miniml_error error = {.message = "out of memory"};
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_REGRESSOR);
    int failed = miniml_options_set(&options, "layers", "64,64", &error) ||
                 miniml_model_create_shaped(&a.values, STATES, ACTIONS, &options, &error);
    if (!failed) {
        a.scratch = malloc(miniml_model_scratch_size(a.values));
        failed = !a.scratch || solve(&a, &error);
    }
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    free(a.scratch);
    miniml_model_free(a.values);
    miniml_model_free(a.settled);
    return failed;
}
