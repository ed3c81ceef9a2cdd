# shellcheck shell=sh
. tests/cli/common.sh

# build NAME [ARGUMENT...]: compiles an example against the library that the tests use.
build() {
    name=$1
    shift
    # shellcheck disable=SC2086 # CC and the flags are lists of words
    exits 0 ${CC:-cc} -std=c99 ${CFLAGS-} ${LDFLAGS-} ${SANITIZE:+-fsanitize=$SANITIZE} \
        -I"$root/include" -o "$name" "$root/examples/$name.c" "$@" "${MINIML%/*}/libminiml.a" \
        -lm -pthread
}
