#!/bin/sh
# A 300 x 2000 gene table, as R and pandas write it, through an autoencoder to a classifier.
. tests/cli/common.sh

# genes QUOTE CORNER SEPARATOR: three tissues, each with its own third of the genes raised.
genes() {
    awk -v quote="$1" -v corner="$2" -v gap="$3" 'BEGIN {
        split("liver lung skin", tissues)
        printf "%s", corner
        for (gene = 1; gene <= 2000; gene++)
            printf "%s", quote "G" gene quote gap
        print quote "tissue" quote
        state = 1
        for (row = 1; row <= 300; row++) {
            printf "%s", quote "S" row quote gap
            for (gene = 1; gene <= 2000; gene++) {
                state = state * 16807 % 2147483647
                printf "%.4f%s", 5 + (gene % 3 == row % 3) + 2 * state / 2147483647, gap
            }
            print quote tissues[1 + row % 3] quote
        }
    }'
}
genes '' ',' ',' >pandas.csv            # DataFrame.to_csv
genes '"' '"",' ',' >r.csv              # write.csv
genes '"' '' '\t' >r.tsv                # write.table, whose header is one name short
genes '"' '"";' ';' | tr . , >r-csv2.csv # write.csv2

refuses 1 'tissue' train autoencoder pandas.csv -o model --layers 16,4 --id 1
for table in pandas.csv r.csv r.tsv r-csv2.csv; do
    works train autoencoder $table -o model --layers 16,4 --epochs 2 --id 1 --target tissue
    has err '300 rows, 2000 number columns'
    has err "PCA's is"
    works encode model $table -o codes-$table
    check cmp codes-pandas.csv codes-$table
done
has_lines codes-r.csv 301
has_fields codes-r.csv 6
has codes-r.csv '^S300,.*,liver$'

works train classifier codes-r.csv -o tissues --id 1
works eval tissues codes-r.csv --json
holds "$(figure accuracy) == 1"

works encode model pandas.csv --plot codes.svg
check cmp out codes-pandas.csv
has codes.svg '>lung<'
works reconstruct model pandas.csv
has_fields out 2001
works reconstruct model pandas.csv --errors
mean=$(awk -F, 'NR > 1 { sum += $2 } END { print sum / 300 }' out)
works eval model pandas.csv --json
holds "($(figure reconstruction_error) / $mean - 1) ^ 2 < 1e-8"
refuses 1 'use encode' predict model pandas.csv

# A stacked model goes from the raw table to the answer.
works train classifier pandas.csv -o stacked --encoder model --target tissue --layers none \
    --epochs 30 --freeze-encoder yes
has err 'classifier 2000-16-4-3'
works predict stacked pandas.csv
has out '^S300,liver$'
refuses 1 'autoencoder' train classifier pandas.csv -o stacked --encoder tissues

# With steps too small to gain anything, the start is the best epoch.
works train autoencoder pandas.csv -o unmoved --layers 4 --epochs 1 --rate 1e-9 --target tissue
has err 'did not beat PCA, so the model is PCA, refitted on all rows'

# An autoencoder that does not start as PCA is still set beside it.
works train autoencoder pandas.csv -o classic --classic --layers 8,4 --epochs 1 \
    --pretrain-epochs 1 --id 1 --ignore tissue
has err '^  Stage 3'
has err "^On all 300 rows its error is .*; PCA's is"

# Three tissues differ in two directions.
works train pca pandas.csv -o pca --layers 3 --target tissue
has err '^Explained variance: 20\.[0-9]%, (19|20)[.0-9]*%, 0\.[0-9]+%; 40\.[0-9]+% in all'
works encode pca pandas.csv
has_lines out 301
has_fields out 5
works info pca --json
has out '"variances":.*"total_variance":'
refuses 2 'number of components' train pca pandas.csv -o pca
refuses 2 'number of components' train pca pandas.csv -o pca --layers 4,2
refuses 2 'no loss' train pca pandas.csv -o pca --layers 2 --plot loss.svg

finish
