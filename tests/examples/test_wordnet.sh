#!/bin/sh
# The WordNet examples, on so few rows that only their workings are tested and not their figures.
. tests/examples/common.sh

# The first rows, with every word past the 80th taken out.
for part in train test; do
    head -n 600 "$wordnet/$part.svm" | sed -E 's/ (8[1-9]|9[0-9]|[0-9]{3,}):[0-9]+//g' >$part.svm
done

build reduce_2000_to_50
exits 0 ./reduce_2000_to_50 .
has out 'epoch +1 of'
has out '^error=[0-9.]+ pca_error=[0-9.]+ accuracy=[0-9.]+ pca_accuracy=[0-9.]+$'
has autoencoder_loss.svg '</svg>'
holds "$(figure accuracy) > 0.25"

build classic_autoencoder
exits 0 ./classic_autoencoder .
check test "$(grep -c '^pretraining' out)" -eq 3
has out '^fine-tuning'
holds "$(figure error) > 0 && $(figure mean_error) > 0"

build few_labels
exits 0 ./few_labels .
holds "$(figure accuracy) > 0.25 && $(figure alone_accuracy) > 0.25"

for name in reduce_2000_to_50 classic_autoencoder few_labels; do
    exits 1 ./$name nowhere
    has err 'nowhere/train.svm'
done

finish
