#!/bin/sh
# A classifier's way from a file to its predictions and exports.
. tests/cli/common.sh

works train classifier "$cancer/train.csv" -o model --plot loss.svg
check test ! -s out
has err '455 rows, 30 number columns; the target is diagnosis'
has err '^Accuracy [0-9.]+% on 2[0-9]+ validation rows; always .* commonest class gives 6'
lacks err '--folds'
lacks err 'no header'
has loss.svg '</svg>'

works eval model "$cancer/test.csv" --json
accuracy=$(figure accuracy)
holds "$accuracy > 0.94 && $(figure rows) == 114"
works eval model "$cancer/test.csv"
has out '^ +[0-9]+ +[0-9]+  malignant$'

lacks err unseen
sed '2,4s/[a-z]*$/other/' "$cancer/test.csv" >other.csv
works eval model other.csv
has err '3 rows with a label unseen in training, such as "other".*no confusion matrix'

# Predictions are the file's own labels, and agree with the score.
works predict model "$cancer/test.csv"
mv out labels.csv
has_lines labels.csv 115
right=$(paste -d, labels.csv "$cancer/test.csv" | awk -F, 'NR > 1 && $1 == $NF' | wc -l)
holds "($right / 114 - $accuracy) ^ 2 < 1e-12"
works predict model "$cancer/test.csv" --probabilities -o chances.csv
has chances.csv 'benign.*malignant'
has_fields chances.csv 2
works predict model "$cancer/test.csv" --probabilities -o chances.npy
has chances.npy '\(114, 2\)'

# A later file may lack the target, or some of its cells, and order its columns otherwise.
awk -F, '{ for (i = 30; i > 1; i--) printf "%s,", $i; print $1 }' "$cancer/test.csv" >reversed.csv
works predict model reversed.csv
check cmp out labels.csv
sed '2,4s/[a-z]*$//' "$cancer/test.csv" >unlabelled.csv
works predict model unlabelled.csv
check cmp out labels.csv
works eval model unlabelled.csv --json
has err 'Left out 3 rows'
refuses 1 'reversed.csv has no targets.*--target' eval model reversed.csv
cut -d, -f2- "$cancer/test.csv" >short.csv
refuses 1 'mean_radius' predict model short.csv

works info model
has out '^Model: classifier 30-64-64-1 x 5 members, curves on 30 inputs'
has out '^  worst_symmetry$'
works info model --json
has out '"malignant"'
works export model -o tumours.h
has tumours.h 'static const float'
works export model -o tumours.onnx
check test -s tumours.onnx
refuses 2 'onnx' export model -o tumours.txt
refuses 1 'use predict' encode model "$cancer/test.csv"
refuses 1 '' info "$cancer/test.csv"

# Flags reach the library, in either spelling and in any place.
works train classifier "$cancer/train.csv" -o first --epochs 3 --weight-decay 0.1 --threads 1
has err 'for 3 epochs on 409 rows a member'
works train --weight-decay=0.1 --epochs=3 -o second classifier -- "$cancer/train.csv"
check cmp first second
works train classifier "$cancer/train.csv" -o second --epochs 3 --weight-decay 0.1 --seed 9
exits 1 cmp first second
works train classifier "$cancer/train.csv" -o linear --layers none --balanced yes --validation 0.2
has err 'classifier 30-[12],'
has err '^Accuracy [0-9.]+% on 9[0-2] validation rows'
lacks err '--folds'
works train classifier "$cancer/train.csv" -o classic --classic
has err 'classifier 30-100-1, .*scale none'
has err '^Accuracy [0-9.]+% on the 455 training rows'
has err '--folds'
has err 'for 100 epochs on 455 rows, batch 455, rate 0.01'
works train classifier "$cancer/train.csv" -o folded --epochs 3 --weight-decay 0.1 --folds 3
has err '^  accuracy +0\.9'
check cmp first folded

tail -n +2 "$cancer/train.csv" >headless.csv
works train classifier headless.csv -o headless --epochs 1
has err '455 rows, 30 number columns; the target is column 31'
has err '^Found no header'

printf 'a,region\n1,EU\n2,NA\n3,AS\n' >regions.csv
works train classifier regions.csv -o regions --epochs 1
has err 'NA .*--classes'
lacks err regressor
seq 30 | awk '{ print $1 "," $1 * 1000 }' >prices.csv
works train classifier prices.csv -o prices --epochs 1
has err 'train a regressor'
works train autoencoder prices.csv -o codes --layers 1 --epochs 1
works info codes
has out '^Half of the rows have an error below [^,]*$'

# A libsvm file that stops short of the training file's width.
head -n 1000 "$wordnet/train.svm" >words.svm
works train classifier words.svm -o topics --scale tfidf --layers none --epochs 5
printf '3 1:1 5:2\n4 2:1\n' >two.svm
works predict topics two.svm
has_lines out 3

finish
