#!/bin/sh
# Each folder of src/ includes only itself and those before it. The command and the examples
# include nothing of the library but its public header.
set -eu

status=0
refuse() { # refuse FOLDER ALLOWED: prints the includes that name another folder
    if grep -rnE '^ *# *include "[^"]*/' "$1" --include='*.[ch]' | grep -vE "include \"($2)/[^/]*\""; then
        status=1
    fi
}

allowed=
for folder in base text kernels matrix data network train models read store export; do
    allowed=${allowed:+$allowed|}$folder
    # The AVX-512 header takes a stand-in for its intrinsics from the tests, when asked to.
    refuse "src/$folder" "$allowed$([ "$folder" != kernels ] || echo '|support')"
done
refuse src/cli cli
refuse examples '^$'

for folder in src/*/; do
    if ! basename "$folder" | grep -qxE "$allowed|cli"; then
        echo "$folder has no place in the order"
        status=1
    fi
done
exit $status
