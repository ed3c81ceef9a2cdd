#!/bin/sh
# Outputs that cannot or must not be written, full disks, closed pipes and Ctrl-C.
. tests/cli/common.sh

cp "$cancer/train.csv" data.csv
works train classifier data.csv -o model --epochs 2
cp model original

# These are found before the data is read.
refuses 1 'cannot write nowhere/model' train classifier data.csv -o nowhere/model
lacks err '^Read'
refuses 1 'cannot write nowhere/loss' train classifier data.csv -o model --plot nowhere/loss.svg
mkdir folder
refuses 1 'cannot write folder' train classifier data.csv -o folder
ln -s data.csv link.csv
cp data.csv rows
refuses 2 'replace the input' train classifier rows -o ./rows
rm rows
refuses 2 'replace the input' train classifier data.csv -o new --plot link.csv
refuses 2 'replace the input' predict model data.csv -o model
refuses 2 'both name' train classifier data.csv -o new --plot new
refuses 2 'both name' train classifier data.csv -o new --plot ./new
refuses 2 'both name' train classifier data.csv -o folder/../new --plot "$PWD/new"
if [ -z "${PORTABLE-}" ]; then
    ln -s new dangling
    refuses 2 'both name' train classifier data.csv -o new --plot dangling
    check rm dangling
fi
refuses 2 'name a file' train classifier data.csv -o -
refuses 2 'name a file' train classifier data.csv -o new --plot -
refuses 2 'name a file' export model -o -
works predict model data.csv -o -
has_lines out 456
check cmp data.csv "$cancer/train.csv"

# A failed run leaves the old file whole.
refuses 1 'absent.csv' train classifier absent.csv -o model
refuses 1 'nothing' train classifier data.csv -o model --target nothing
refuses 1 'diverged' train regressor data.csv -o model --target 1 --optimizer sgd --rate 1e9
small_disk() (ulimit -f 4 && miniml "$@")
exits 1 small_disk train classifier data.csv -o model --epochs 1
has err '^miniml: .*model'
check cmp model original
check test "$(echo *)" = 'data.csv err folder link.csv model original out'

if [ -c /dev/full ]; then
    full_disk() { miniml "$@" >/dev/full; }
    for words in 'predict model data.csv' 'eval model data.csv' 'info model' 'info model --json' \
        --help; do
        # shellcheck disable=SC2086 # the words are to be split
        exits 1 full_disk $words
        has err '^miniml: .*No space left'
        has_lines err 1
    done
fi

# A container's file is often a mount point, in a folder that may be read-only.
if [ -z "${PORTABLE-}" ] && unshare -rm mount --bind folder folder 2>/dev/null; then
    : >folder/model
    for access in rw ro; do
        echo old >volume
        exits 0 unshare -rm sh -ec "mount --bind folder folder; mount -o remount,bind,$access folder
            mount --bind volume folder/model
            '$MINIML' train classifier data.csv -o folder/model --epochs 2"
        check cmp volume original
        check test "$(ls -A folder)" = model
    done
fi

# The results are larger than a pipe holds, so the writer outlives the reader.
for _ in $(seq 40); do tail -n +2 "$cancer/train.csv"; done >>data.csv
{
    miniml predict model data.csv --probabilities 2>err
    echo $? >status
} | head -n 1 >out
has status '^1$'
has err '^miniml: .*Broken pipe'

# interrupt FLAG...: Ctrl-C, twice, once an endless fit shows progress.
interrupt() {
    "$MINIML" train classifier "$cancer/train.csv" -o stopped --layers 100 --epochs 200000 "$@" &
    process=$!
    for _ in $(seq 600); do
        grep -q 'epoch.*loss.*left' err && break
        sleep 0.1
    done
    kill -INT $process $process
    wait $process
}
exits 1 interrupt --folds 2
has err '^fold 1/2'
check test ! -e stopped
exits 0 interrupt
has err 'Saved the best model so far'

# However far it got, the saved model is the one that the report scored.
reported=$(sed -n 's/^Accuracy \(.*\)% on the 455 training rows.*/\1/p' err)
works eval stopped "$cancer/train.csv" --json
holds "(100 * $(figure accuracy) - $reported) ^ 2 < 0.01"

# It replaces neither a model nor a plot.
cp stopped first
echo old >loss.svg
echo old >stopped.stopped
exits 0 interrupt --plot loss.svg
has err 'so far as stopped.stopped-2\.$'
check cmp stopped first
check cmp loss.svg stopped.stopped
has loss.svg '^old$'
has loss.stopped.svg '<svg'
works info stopped.stopped-2

# With no epoch done there is nothing to save. The signal comes long before the first one ends.
interrupt_at_once() {
    "$MINIML" train classifier data.csv -o model --layers 1000,1000 --batch 1 &
    process=$!
    until grep -Eq '^(Read|miniml:)' err; do sleep 0.05; done
    kill -INT $process
    wait $process
}
exits 1 interrupt_at_once
has err '^miniml: stopped in the first epoch'
check cmp model original
check test ! -e model.stopped

finish
