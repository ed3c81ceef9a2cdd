/* Learns apples (0) from lemons (1) by weight in grams and width in centimetres. */
#include <miniml.h>
#include <stdio.h>

int main(void) {
    const float fruit[] = {182, 8, 164, 7.5F, 203, 8.5F, 96, 5.5F, 118, 6, 84, 5};
    const int labels[] = {0, 0, 0, 1, 1, 1};
    const float unknown[] = {175, 8, 101, 6};
    int answers[2] = {0};
    miniml_matrix *x = NULL;
    miniml_matrix *query = NULL;
    miniml_classifier *model = NULL;
    miniml_error error;

    int failed = miniml_matrix_from_floats(&x, fruit, 6, 2, NULL, &error) ||
                 miniml_matrix_from_floats(&query, unknown, 2, 2, NULL, &error) ||
                 miniml_classifier_create(&model, NULL, &error) ||
                 miniml_classifier_fit(model, x, labels, &error) ||
                 miniml_classifier_predict(model, query, answers, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%d %d\n", answers[0], answers[1]); /* 0 1 */

    miniml_classifier_free(model);
    miniml_matrix_free(query);
    miniml_matrix_free(x);
    return failed;
}
