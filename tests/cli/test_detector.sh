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
refuses 1 'needs 999 held-out rows' train detector healthy.csv -o model --false-alarms 0.001
refuses 1 'no code' encode model healthy.csv

works train detector labelled.csv --target state -o model --epochs 2
works eval model labelled.csv
has out 'roc_auc'
works eval model healthy.csv
lacks out 'roc_auc'

works train classifier labelled.csv -o model --epochs 2 --threshold 0.9999
has err 'answers healthy from a probability of 0.9999'
works predict model labelled.csv
lacks out healthy

finish
