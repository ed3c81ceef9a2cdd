#!/bin/sh
# miniml export --int8 writes a header, and says what it loses.
. tests/cli/common.sh

works train classifier "$cancer/train.csv" -o model --members 1 --epochs 5
works export model -o tumours.h --int8 "$cancer/test.csv"
has tumours.h 'int tumours_predict_int\('
has err 'on 114 rows'
has err 'a probability moves by at most 0\.0'
has err 'the label changes on [0-2] row'
has err 'accuracy goes from (0\.9|1\.0).* to (0\.9|1\.0)'

# Rows with no target, or no column for it, give the ranges just as well.
sed '2,$s/[^,]*$//' "$cancer/test.csv" >empty.csv
sed 's/,[^,]*$//' "$cancer/test.csv" >absent.csv
mkdir other
for rows in empty.csv absent.csv; do
    works export model -o other/tumours.h --int8 $rows
    check cmp -s tumours.h other/tumours.h
    has err 'the label changes'
    lacks err accuracy
done

works train detector absent.csv -o detector --epochs 2
works export detector -o detector.h --int8 absent.csv
has err 'an error moves by at most'

cp absent.csv rows.h
refuses 2 'rows.h' export model -o rows.h --int8 rows.h
check cmp -s absent.csv rows.h
refuses 2 'must end in .h' export model -o tumours.onnx --int8 absent.csv
refuses 1 'nowhere.csv' export model -o lost.h --int8 nowhere.csv
check test ! -e lost.h
finish
