/* Learns exclusive or from four rows. */
#include <miniml.h>
#include <stdio.h>

int main(void) {
    const float cells[] = {0, 0, 0, 1, 1, 0, 1, 1};
    const int labels[] = {0, 1, 1, 0};
    int answers[4] = {0};
    miniml_matrix *x = NULL;
    miniml_classifier *model = NULL;
    miniml_error error;

    int failed = miniml_matrix_from_floats(&x, cells, 4, 2, NULL, &error) ||
                 miniml_classifier_create(&model, NULL, &error) ||
                 miniml_classifier_fit(model, x, labels, &error) ||
                 miniml_classifier_predict(model, x, answers, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%d %d %d %d\n", answers[0], answers[1], answers[2], answers[3]);

    miniml_classifier_free(model);
    miniml_matrix_free(x);
    return failed;
}
