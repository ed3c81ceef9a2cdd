#!/bin/sh
# Control characters in a user's file never reach a terminal, and a terminal gets a bar.
. tests/cli/common.sh

controls=$(printf '[\001-\011\013\014\016-\037\177]|\302[\200-\237]')
printf 'x,wi\033[1mdth,kind\n' >data.csv
for row in 1 2 3 4 5 6; do
    printf '%d,1,red\033[31m\007\n-%d,2,é\302\233\177\n' $row $row >>data.csv
done

works train classifier data.csv -o model --epochs 5
lacks err "$(printf '\r')"
works info model
has out 'red\?\[31m\?'
has out 'é'
lacks out "$controls"
works eval model data.csv
lacks out "$controls"
refuses 1 '' info "$(printf 'no\033[2Jfile')"
lacks err "$controls"

# A pipe gets labels as the file spelled them.
works predict model data.csv
has out "$controls"

# ISO C cannot tell a terminal from a pipe.
if [ -z "${PORTABLE-}" ] && script -qec true /dev/null </dev/null >/dev/null 2>&1; then
    on_terminal() { script -qec "$*" /dev/null </dev/null; }
    exits 0 on_terminal "'$MINIML' predict model data.csv"
    has out 'red\?\[31m'
    lacks out "$controls"
    exits 0 on_terminal "'$MINIML' info model --json"
    lacks out "$controls"
    exits 0 on_terminal timeout --foreground --preserve-status -s INT 2 \
        "'$MINIML' train classifier '$cancer/train.csv' -o model --epochs 200000"
    has out '\[[#.]+\] epoch [0-9]+/200000  loss [0-9.e-]+  [0-9]+:[0-9][0-9] left'
fi

finish
