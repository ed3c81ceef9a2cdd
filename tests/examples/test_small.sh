#!/bin/sh
# The examples that take a moment, run whole.
. tests/examples/common.sh

build quickstart
exits 0 ./quickstart
has out '^0 1$'

build breast_cancer
exits 0 ./breast_cancer "$cancer"
check test "$(grep -c iteration out)" -eq 10
has out 'misclassified rows'
has out 'over 10 seeds'
has classic_loss.svg '</svg>'
holds "$(figure classic_accuracy) > 0.7 && $(figure accuracy) > 0.94"
exits 1 ./breast_cancer nowhere
has err 'nowhere/train.csv'

build principal_components
exits 0 ./principal_components "$cancer/train.csv"
has out '^Component 1 explains 44.5% '
has out 'column 4 goes from'

build anomaly_stream
exits 0 ./anomaly_stream
holds "$(figure caught) >= 9 && $(figure false_alarms) <= 10"

# Apple's linker has no --wrap, so there only the example's own count is checked.
if [ "$(uname)" = Darwin ]; then
    build realtime
    exits 0 ./realtime "$cancer"
else
    build realtime "$root/tests/examples/heap_probe.c" \
        -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc \
        -Wl,--wrap=miniml_model_load_memory,--wrap=miniml_classifier_predict_row
    exits 0 ./realtime "$cancer"
    has err '^before=[1-9][0-9]* during=0 predictions=114$'
fi
holds "$(figure allocations) == 0 && $(figure right) > 107"

finish
