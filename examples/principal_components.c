/* Finds the two main ways in which tumours differ, and shows what a tumour far along the first of
 * them looks like, in the table's own units.
 *
 *     principal_components examples/data/breast_cancer/train.csv */
#include <miniml.h>

#include <math.h>
#include <stdio.h>

#define COMPONENTS 2
#define SHOWN_COLUMNS 4

/* Decodes the codes that lie two deviations either side of the mean. */
static int show_extremes(const miniml_pca *pca, double variance, miniml_error *error) {
    const float reach = 2 * (float)sqrt(variance);
    const float cells[2][COMPONENTS] = {{-reach, 0}, {reach, 0}};
    miniml_matrix *codes = NULL;
    miniml_matrix *rows = NULL;
    int failed = miniml_matrix_view(&codes, cells[0], 2, COMPONENTS, COMPONENTS, NULL, error) ||
                 miniml_pca_decode(&rows, pca, codes, error);
    for (size_t c = 0; !failed && c < SHOWN_COLUMNS && c < miniml_matrix_columns(rows); c++)
        printf("  Along the first, column %zu goes from %.4g to %.4g.\n", c + 1,
               (double)miniml_matrix_row(rows, 0)[c], (double)miniml_matrix_row(rows, 1)[c]);
    miniml_matrix_free(rows);
    miniml_matrix_free(codes);
    return failed;
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "examples/data/breast_cancer/train.csv";
    miniml_dataset *table = NULL;
    miniml_pca *pca = NULL;
    miniml_error error;
    miniml_options options;
    miniml_options_init(&options, MINIML_PRESET_PCA);
    options.scale = MINIML_SCALE_STANDARD; /* the columns differ in their units */

    int failed =
        miniml_dataset_read(&table, path, NULL, &error) ||
        miniml_pca_fit(&pca, miniml_dataset_contents(table)->inputs, COMPONENTS, &options, &error);
    if (!failed) {
        const miniml_summary *summary = miniml_model_summary(miniml_pca_model(pca));
        for (size_t i = 0; i < COMPONENTS; i++)
            printf("Component %zu explains %.1f%% of the variance.\n", i + 1,
                   100 * summary->variances[i] / summary->total_variance);
        failed = show_extremes(pca, summary->variances[0], &error);
    }
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    miniml_pca_free(pca);
    miniml_dataset_free(table);
    return failed;
}
