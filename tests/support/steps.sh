# shellcheck shell=bash
# For the longer scripts, which run from the checkout's root: named steps, and a count at the end.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
steps_passed=0 steps_failed=0

# step NAME COMMAND...: runs the command in a subshell that stops at the first failure. Its output
# is shown only if it fails, and the script goes on either way.
step() {
    local name=$1 start=$SECONDS status
    shift
    : >"$scratch/note"
    set +e
    (
        set -e
        shopt -s inherit_errexit
        "$@"
    ) >"$scratch/log" 2>&1 </dev/null
    status=$?
    set -e
    if ((status == 0)); then
        steps_passed=$((steps_passed + 1))
        echo "ok   $name ($((SECONDS - start)) s)$(<"$scratch/note")"
    else
        steps_failed=$((steps_failed + 1))
        tail -n 80 "$scratch/log"
        echo "FAIL $name"
    fi
}

# Adds a remark to the running step's line.
note() { printf '; %s' "$*" >>"$scratch/note"; }

fail() {
    echo "$*" >&2
    return 1
}

finish() {
    echo "$steps_passed passed, $steps_failed failed"
    ((steps_failed == 0 && steps_passed > 0))
}

# make on every core, unless a make above this script already shares out its jobs.
quiet_make() {
    if [[ ${MAKEFLAGS:-} == *jobserver* ]]; then
        make -s --no-print-directory "$@"
    else
        make -s --no-print-directory -j"$(getconf _NPROCESSORS_ONLN)" "$@"
    fi
}

# build_program PATH [SETTING...]: links PATH.c with the library, and prints where the result is.
build_program() { quiet_make artifact ARTIFACT="$1.exe" "${@:2}"; }
