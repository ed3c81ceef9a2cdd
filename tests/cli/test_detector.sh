#!/bin/sh
# A detector from a table to its scores, and a classifier's threshold.
. tests/cli/common.sh

readings() {
    awk -v rows="$1" -v labelled="$2" 'BEGIN {
        print "speed,flow" (labelled ? ",state" : "")
        for (i = 1; i <= rows; i++) {
            speed = i * 37 % 101
            broken = labelled && i % 10 == 0
            flow = 2 * (broken ? (speed + 50) % 101 : speed) + i % 7
            print speed "," flow (!labelled ? "" : broken ? ",fault" : ",healthy")
        }
    }'
}
readings 300 0 >healthy.csv
readings 200 1 >labelled.csv

works train detector healthy.csv -o model --epochs 20 --false-alarms 0.05
has err '^Model: detector 2-'
has err 'is an anomaly, with 5% false alarms'
works reconstruct model healthy.csv --errors
has_lines out 301
works eval model labelled.csv --target state --json
holds "$(figure roc_auc) > 0.99 && $(figure average_precision) > 0.9"
holds "$(figure recall) > 0.9 && $(figure false_alarms) < 0.2"
works eval model labelled.csv --target state
has out 'catches [0-9.]+% of the anomalies, with false alarms on [0-9.]+%'
lacks out 'need two labels'
grep -v fault labelled.csv >faultless.csv
works eval model faultless.csv --target state
has out 'need two labels'
printf 'speed,flow\n1e30,0\n50,103\n' >huge.csv
works reconstruct model huge.csv --errors
has out '^3\.40282[0-9]*e\+?38$'
works explain model huge.csv --rows
lacks out 'inf|nan'
refuses 1 'reconstruct --errors' predict model healthy.csv
refuses 2 'name it bars.svg' explain model healthy.csv --plot bars.png
refuses 2 'name it loss.svg' train detector healthy.csv -o model --plot loss.pdf
refuses 1 'needs 999 held-out rows' train detector healthy.csv -o model --false-alarms 0.001
refuses 1 'no code' encode model healthy.csv

works train detector labelled.csv --target state -o model --epochs 2
works eval model labelled.csv
has out 'roc_auc'
works eval model healthy.csv
lacks out 'roc_auc'

# The advice for a missing threshold can be followed.
advises() {
    head -n "$(($1 + 1))" healthy.csv >some.csv
    works train detector some.csv -o model --epochs 1 --validation "$2"
    has err "no threshold.*$3"
}
advises 300 0 'Leave out --validation'
advises 37 auto 'more rows'
advises 38 auto 'false-alarms 0.05'
works train detector some.csv -o model --epochs 1 --false-alarms 0.05
advises 198 auto 'false-alarms 0.01'
works train detector some.csv -o model --epochs 1 --false-alarms 0.01

# The rarer class sorts first, and has a third of the rows.
awk 'BEGIN {
    print "debt,loan"
    for (i = 1; i <= 300; i++) print i * 37 % 101 "," (i * 37 % 101 + i * 13 % 60 > 95 ? "bad" : "good")
}' >loans.csv
works train classifier loans.csv -o model --epochs 10 --threshold f1 --folds 2
has err 'the rarer class, bad, its best F1: 0\.[6-9]'
has err 'those of class good, the commoner'
has err 'For those of bad, train with --classes "good,bad"'
works eval model loans.csv
has out 'train with --classes'
works train classifier loans.csv -o model --epochs 2 --classes good,bad
works eval model loans.csv
has out 'those of class bad\.'
lacks out 'train with --classes'

awk 'BEGIN { print "x,y"; for (i = 1; i <= 60; i++) print i % 7 "," i * 37 % 101 * 100 }' >costs.csv
works train regressor costs.csv -o model --epochs 1
works eval model costs.csv
has out 'rmse +[0-9]{4}$'

works train classifier labelled.csv -o model --epochs 2 --threshold 0.9999
has err 'answers healthy from a probability of 0.9999'
works predict model labelled.csv
lacks out healthy

finish
