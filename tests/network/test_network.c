/* The layout of a network's parameters. */
#include "support/numbers.h"

#include "base/memory.h"
#include "network/network.h"

static miniml_cells check_layout(const miniml_kernels *kernels, size_t number, uint64_t *state) {
    const miniml_layer layer = {1 + random_below(state, 140), number + 1, MINIML_ACTIVATION_RELU};
    const miniml_runtime runtime = {.kernels = kernels};
    const size_t count = layer.inputs * layer.outputs;
    float *drawn = fenced_floats(count);
    float *given = fenced_floats(count);
    float *back = fenced_floats(count);
    miniml_network network;
    ASSERT_OK(miniml_network_init(&network, &runtime, &layer, 1, &error));
    miniml_network_draw(&network, 0, MINIML_AUTO, number);
    miniml_network_get(&network, network.parameters, 0, drawn, NULL);

    random_fill(state, given, count, 0);
    miniml_network_set(&network, network.parameters, 0, given, given);
    miniml_network_get(&network, network.parameters, 0, back, NULL);
    ASSERT_SAME_BITS(back, given, count);
    double squares = 0;
    for (size_t at = 0; at < count; at++) {
        ASSERT_NEAR(*miniml_network_weight(&network, 0, at % layer.inputs, at / layer.inputs),
                    given[at], 0);
        squares += pow((double)given[at], 2);
    }
    ASSERT_NEAR(miniml_network_square_sum(&network, 0), squares, 1e-5 * squares);
    miniml_release(network.parameters);
    return (miniml_cells){drawn, 1, count, count};
}

START_TEST(weights_go_in_and_out_unchanged_and_are_drawn_alike_in_any_layout) {
    sweep_kernels(check_layout, 2 * MINIML_MAX_PANEL + 2);
}
END_TEST

START_TEST(refuses_layers_that_do_not_fit_or_cannot_be_held) {
    const miniml_runtime runtime = {.kernels = miniml_kernels_usable(0)};
    const miniml_layer layers[] = {{3, 4, 0}, {5, 0, 0}, {INT32_MAX, INT32_MAX, 0}};
    miniml_network network;
    ASSERT_FAILS(miniml_network_init(&network, &runtime, layers, 0, &error), MINIML_ERROR_LIMIT,
                 "layers");
    ASSERT_FAILS(miniml_network_init(&network, &runtime, layers, 2, &error), MINIML_ERROR_SHAPE,
                 "layer 1");
    ASSERT_FAILS(miniml_network_init(&network, &runtime, layers + 2, 1, &error),
                 MINIML_ERROR_MEMORY, "memory");
}
END_TEST

Suite *test_suite(void) {
    return SUITE("network", weights_go_in_and_out_unchanged_and_are_drawn_alike_in_any_layout,
                 refuses_layers_that_do_not_fit_or_cannot_be_held);
}
