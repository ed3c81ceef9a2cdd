#!/bin/sh
# Two processes on this machine come within a point of one.
. tests/examples/common.sh

# Open MPI's own leaks and races would be reported as ours.
if ! mpirun --version 2>/dev/null | grep -q 'Open MPI' || ! command -v mpicc >/dev/null ||
    [ -n "${SANITIZE-}" ]; then
    echo "skipped: needs Open MPI, and no sanitizer"
    finish
    exit
fi

# mpirun does not run as root, so root hands the job to the user "nobody".
unprivileged() {
    if [ "$(id -u)" -eq 0 ]; then
        chmod -R a+rwX .
        setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$PWD" TMPDIR=/tmp "$@"
    else
        "$@"
    fi
}

CC=mpicc
build mpi_training
cp "$wordnet/train.svm" "$wordnet/test.svm" .
exits 0 unprivileged mpirun -n 2 --host localhost:2 --mca btl self,vader \
    --mca oob_tcp_if_include 127.0.0.0/8 ./mpi_training .
holds "$(figure processes) == 2 && $(figure accuracy) > 0.75"
holds "($(figure accuracy) - $(figure one_process_accuracy)) ^ 2 <= 0.01 ^ 2"

finish
