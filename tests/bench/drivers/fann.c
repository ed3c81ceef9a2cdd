/* Single rows through a three-layer sigmoid network of FANN's, with one output. */
#include <floatfann.h>
#include <string.h>

/* `weights` holds each unit's weights and then its bias, unit after unit. */
struct fann *create(size_t inputs, size_t hidden, const float *weights) {
    struct fann *network = fann_create_standard(3, (unsigned)inputs, (unsigned)hidden, 1U);
    if (!network)
        return NULL;
    /* At the default steepness of 0.5, this is the usual sigmoid. */
    fann_set_activation_function_hidden(network, FANN_SIGMOID);
    fann_set_activation_function_output(network, FANN_SIGMOID);
    memcpy(network->weights, weights, network->total_connections * sizeof *weights);
    return network;
}

/* Makes `count` passes over the rows. The scaling here is quicker than fann_scale_input. */
int run_rows(size_t count, size_t rows, const float *x, float *y, struct fann *network,
             const float *offsets, const float *factors, float *restrict scaled) {
    size_t inputs = fann_get_num_input(network);
    while (count--)
        for (size_t row = 0; row < rows; row++) {
            for (size_t i = 0; i < inputs; i++)
                scaled[i] = (x[row * inputs + i] - offsets[i]) * factors[i];
            y[row] = fann_run(network, scaled)[0];
        }
    return 0;
}
