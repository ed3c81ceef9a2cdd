#!/bin/sh
# Help, and wrong usage, which exits with 2 before any file is read or written.
. tests/cli/common.sh

works --version
has out '^miniml [0-9]+\.[0-9]+\.[0-9]+$'
exits 2 miniml
has err '^Usage'
works --help
mv out overview

# The manual page knows every verb and flag that the help does.
sed 's/\\-/-/g; s/\\fR/ /g' "$root/docs/miniml.1" >manual
for verb in train predict encode reconstruct eval export import info; do
    has overview "miniml $verb "
    has manual "miniml $verb"
    works "$verb" --help
    has out "^Usage: miniml $verb "
    sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p' out >>flags
done
has flags '^--weight-decay$'
sort -u flags >unique
while read -r flag; do
    has manual "$flag( |\"|\$)"
done <unique

refuses 2 "no verb 'fit'" fit
refuses 2 'needs the kind of model and DATA' train data.csv -o model
refuses 2 'miniml export' train classifier data.csv -o model.h
refuses 2 'not a .csv file' train classifier data.csv -o other.csv
refuses 2 '--balanced needs a value' train classifier data.csv --balanced -o model
refuses 2 'needs --encoder' train classifier data.csv --freeze-encoder yes -o model
refuses 2 'needs -o' train classifier data.csv
refuses 2 '-o needs a value' train classifier data.csv -o
refuses 2 '--target needs a value' train classifier data.csv -o model --target --classic
refuses 2 "'forest' is not" train forest data.csv -o model
refuses 2 'too many' train classifier data.csv more.csv -o model
refuses 2 'no flag --colour' train classifier data.csv -o model --colour red
refuses 2 'no flag -x' train classifier data.csv -o model -x
refuses 2 'no flag --preset' train classifier data.csv -o model --preset regressor
refuses 2 'takes no value' train classifier data.csv -o model --classic=yes
refuses 2 'twice' train classifier data.csv -o model --ignore 1 --ignore 2
refuses 2 'epochs' train classifier data.csv -o model --epochs many
refuses 2 'epochs' train classifier data.csv -o model --epochs -1
refuses 2 'validation' train classifier data.csv -o model --validation 1.5
refuses 2 'layers' train classifier data.csv -o model --layers 10,0
refuses 2 'scale' train classifier data.csv -o model --scale huge
refuses 2 '--folds' train classifier data.csv -o model --folds 1
refuses 2 '--folds' train classifier data.csv -o model --folds 3x
refuses 2 '--classic' train regressor data.csv -o model --classic
refuses 2 '--layers' train autoencoder data.csv -o model
refuses 2 '--encoder' train autoencoder data.csv -o model --layers 2 --encoder other
refuses 2 '--pretrain' train classifier data.csv -o model --pretrain pca
refuses 2 'needs MODEL and DATA' predict model
refuses 2 'no flag --epochs' predict model data.csv --epochs 3
refuses 2 'threads' predict model data.csv --threads some
refuses 2 'no flag -o' eval model data.csv -o scores
refuses 2 'needs -o' export model
refuses 2 'list one for each' import classifier "$root/tests/fuzz/seeds/import/two" -o model
has err '--activations'
refuses 2 'give none' import regressor "$root/tests/fuzz/seeds/fann_net/scaled.net" -o model \
    --activations linear
refuses 2 "'gelu' is not" import classifier state -o model --activations relu,gelu
check test ! -e model

# The library's messages name options. The command's name flags, but leave the user's text alone.
printf 'a,b,y\n1,2,0\n3,4,1\n' >data.csv
refuses 2 '--weight-decay must be' train classifier data.csv -o model --weight-decay much
for text in id '5"' 'the option "id"' 'a" or the option "id" b' '"' ' '; do
    refuses 1 "--target names \"x$text.\"" train classifier data.csv -o model --target "x$text."
done
printf '1 1:1\n0 2:1\n' >data.svm
refuses 1 'libsvm file has no named columns' train classifier data.svm -o model --ignore 1
lacks err 'option|"'

finish
