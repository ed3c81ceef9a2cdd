#!/bin/sh
# A regressor on a table with ids, text and gaps, and one imported from PyTorch.
. tests/cli/common.sh

awk 'BEGIN {
    print "house,area,town,price"
    for (i = 1; i <= 200; i++) {
        area = 40 + i * 37 % 101
        printf "h%d,%s,%s,%s\n", i, i % 100 ? area : "NA", i % 2 ? "north" : "south",
            i == 7 ? "" : 2.5 * area + 80 * (i % 2)
    }
}' >houses.csv

works train regressor houses.csv -o model --epochs 1
has err '^  house: left out as ids'
refuses 1 '' train classifier houses.csv -o model --id house
works train regressor houses.csv -o model --id house --folds 2
has err '199 rows, 1 number column and 1 text column \(3 inputs\)'
has err 'Filled 2 missing cells'
has err 'Left out 1 row with no target'
has err '^  r2 '
has err '^R squared'

works eval model houses.csv --json
holds "$(figure r2) > 0.97"
lacks out accuracy
works predict model houses.csv
has_lines out 201
has out '^h7,[0-9.]+$'
printf 'town,area,house\nwest,50,new\n' >new.csv
works predict model new.csv
has out '^new,'
has err '1 cell with a category unseen'

# Far cells are named, in training and afterwards.
{ cat houses.csv && printf 'h201,-9999,north,300\nh202,60,south,-99999\n'; } >far.csv
works train regressor far.csv -o far --epochs 1
has err '^  -9999 in row [0-9]+, area$'
has err '^  -99999 in row [0-9]+, price; the row is left out$'
has err 'scale standard keeps their rows'
works predict model far.csv
has err '^Found 1 cell far from what the model was trained on'

printf 'town,area\n,\nnorth,50\n,\nsouth,60\n,\n,\n' >gaps.csv
works predict model gaps.csv
has_lines out 5
has err '^Skipped 2 empty rows'
refuses 1 'no probabilities' predict model houses.csv --probabilities

printf '2020,2021,2022\n5.5,3.5,4.5\n3.5,4.5,5.5\n5.5,6.5,4.5\n' >years.csv
refuses 1 '--header to yes' train regressor years.csv -o years --target 2022
works train regressor years.csv -o years --target 2022,2020 --header yes --epochs 1
has err 'the targets are 2022, 2020\.'
works train regressor years.csv -o years --target 3,1 --epochs 1
has err 'the targets are column 3, column 1\.'

# The state of nn.Sequential(nn.Linear(2, 1)) with weights 2 and -1 and bias 0.5.
header='{"0.weight":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]},'
header=$header'"0.bias":{"dtype":"F32","shape":[1],"data_offsets":[8,12]}}'
printf '\200\0\0\0\0\0\0\0%-128s\0\0\0\100\0\0\200\277\0\0\0\077' "$header" >state
works import regressor state -o imported --activations linear
printf 'a,b\n3,1\n' >row.csv
works predict imported row.csv
has out '^5\.5$'
works info imported
lacks out 'Trained'
refuses 1 '' import regressor state -o imported --activations relu,linear

finish
