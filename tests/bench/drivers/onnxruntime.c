/* Runs a graph from "x" to "y" through ONNX Runtime's C API, on tensors that are made beforehand.
 * It serves one short-lived process, so a failure ends that process and nothing is freed. */
#include <onnxruntime/core/session/onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_CALLS 1024

typedef struct runner {
    OrtSession *session;
    size_t calls;
    OrtValue *inputs[MOST_CALLS], *outputs[MOST_CALLS];
} runner;

static const OrtApi *api(void) {
    return OrtGetApiBase()->GetApi(ORT_API_VERSION);
}

static void check(OrtStatus *status) {
    if (status) {
        fprintf(stderr, "ONNX Runtime: %s\n", api()->GetErrorMessage(status));
        exit(EXIT_FAILURE);
    }
}

static OrtValue *tensor(const OrtMemoryInfo *memory, float *cells, size_t rows, size_t columns) {
    int64_t shape[] = {(int64_t)rows, (int64_t)columns};
    OrtValue *value;
    check(api()->CreateTensorWithDataAsOrtValue(memory, cells, rows * columns * sizeof *cells,
                                                shape, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
                                                &value));
    return value;
}

/* x is calls x rows x inputs, and y is calls x rows x outputs. */
runner *create(const void *graph, size_t bytes, size_t threads, size_t calls, size_t rows,
               size_t inputs, size_t outputs, float *x, float *y) {
    OrtEnv *environment;
    OrtSessionOptions *options;
    OrtMemoryInfo *memory;
    runner *made = calls <= MOST_CALLS ? malloc(sizeof *made) : NULL;
    if (!made)
        exit(EXIT_FAILURE);
    check(api()->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "bench", &environment));
    check(api()->CreateSessionOptions(&options));
    check(api()->SetIntraOpNumThreads(options, (int)threads));
    check(api()->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
    check(api()->CreateSessionFromArray(environment, graph, bytes, options, &made->session));
    check(api()->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    made->calls = calls;
    for (size_t call = 0; call < calls; call++) {
        made->inputs[call] = tensor(memory, x + call * rows * inputs, rows, inputs);
        made->outputs[call] = tensor(memory, y + call * rows * outputs, rows, outputs);
    }
    return made;
}

/* Makes `count` passes over the calls. */
int run(size_t count, runner *made) {
    const OrtApi *ort = api();
    const char *input = "x", *output = "y";
    while (count--)
        for (size_t call = 0; call < made->calls; call++)
            check(ort->Run(made->session, NULL, &input,
                           (const OrtValue *const *)&made->inputs[call], 1, &output, 1,
                           &made->outputs[call]));
    return 0;
}
