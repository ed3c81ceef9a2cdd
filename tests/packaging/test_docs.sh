#!/bin/sh
# Every ```c block of the README and the manual compiles without a warning, and the README shows
# examples/quickstart.c as it is.
set -eu

blocks=$(mktemp -d)
trap 'rm -rf "$blocks"' EXIT

# A block's first line is a #line, so that an error names its place in the page.
awk -v folder="$blocks" '
    /^ *```/ && block { close(block); block = ""; next }
    block { print >block }
    /^ *```c *$/ {
        page = FILENAME
        sub(/.*\//, "", page)
        block = folder "/" page "." FNR ".c"
        printf "#line %d \"%s\"\n", FNR + 1, FILENAME >block
    }' README.md docs/*.md

passed=0 failed=0
count() { if "$@"; then passed=$((passed + 1)); else failed=$((failed + 1)); fi; }

compiles() {
    cc -std=c99 -pedantic -Wall -Wextra -Werror -Wno-unused-function -Iinclude -c "$1" -o "$1.o"
}

shows_quickstart() {
    for block in "$blocks"/README.md.*.c; do
        if sed 1d "$block" | cmp -s - examples/quickstart.c; then
            return 0
        fi
    done
    echo "no block of README.md is examples/quickstart.c"
    return 1
}

for block in "$blocks"/*.c; do
    count compiles "$block"
done
count shows_quickstart
echo "$passed passed, $failed failed"
