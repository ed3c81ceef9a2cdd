# shellcheck shell=sh
# Sourced from the checkout's root by each shell test, which then runs in an empty folder.
set -u
root=$PWD
cancer=$root/examples/data/breast_cancer
wordnet=$root/examples/data/wordnet
folder=$(mktemp -d) && cd "$folder" || exit 1
trap 'cd / && rm -rf "$folder"' EXIT
export LC_ALL=C cancer wordnet
passed=0
failed=0

# check COMMAND...: it succeeds.
check() {
    if "$@"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $*"
        echo "  after: ${last-}"
        head -n 20 out err | cut -c 1-200
    fi
}

# exits STATUS COMMAND...: runs it, and keeps what it printed in the files out and err.
exits() {
    wanted=$1
    shift
    last=$*
    "$@" >out 2>err
    check test $? -eq "$wanted"
}

miniml() { "$MINIML" "$@"; }
works() { exits 0 miniml "$@"; }

# refuses STATUS PATTERN ARGUMENT...: miniml fails, says why, and prints no results.
refuses() {
    status=$1
    reason=$2
    shift 2
    exits "$status" miniml "$@"
    has err "^miniml: .*$reason"
    check test ! -s out
}

has() { check grep -Eq -e "$2" "$1"; }
lacks() { check test -z "$(grep -E -e "$2" "$1")"; }
has_lines() { check test "$(wc -l <"$1")" -eq "$2"; }
has_fields() { check test -z "$(awk -F, -v count="$2" 'NF != count' "$1")"; }

# figure NAME: the value of "NAME": 1.5 or NAME=1.5 on the last line of out.
figure() { tail -n 1 out | tr -d '":,{}' | tr '=' ' ' | xargs -n 2 | sed -n "s/^$1 //p"; }

# holds CONDITION: arithmetic, such as "0.97 > 0.9".
holds() { check awk "BEGIN { exit !($1) }"; }

finish() {
    echo "$passed passed, $failed failed"
    test "$failed" -eq 0
}
