# shellcheck shell=bash disable=SC2154
# The Cortex-M4 port, a part of tests/ports/run: exported headers, and then the common model through
# a predict-only link of the library. Sizes are code and constants, in bytes.

m4_flags=(-Os -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16)

m4_cc() {
    arm-none-eabi-gcc "${m4_flags[@]}" -std=c99 -pedantic -Wall -Wextra -Werror \
        -ffunction-sections -fdata-sections -Iinclude -Itests/ports "$@"
}

# m4_run INPUT...: links the firmware with these, and runs it.
m4_run() {
    m4_cc tests/ports/firmware.c "$scratch/arrays.c" "$@" -lm --specs=rdimon.specs \
        -Wl,--gc-sections,--undefined=vectors,--section-start=.vectors=0 -o "$scratch/firmware"
    timeout 60 qemu-system-arm -M mps2-an386 -nographic -nic none -semihosting \
        -kernel "$scratch/firmware"
}

# m4_size INPUT...: of all that `predict` reaches in these.
m4_size() {
    m4_cc -r -nostdlib -Wl,--gc-sections,--undefined=predict "$@" -o "$scratch/reached.o"
    arm-none-eabi-size "$scratch/reached.o" | awk 'NR == 2 { print $1 + $2 }'
}

port_cortex_m4() {
    local library
    cortex_headers m4 1
    cat >"$scratch/arrays.c" <<END
#include "firmware.h"
const float expected_probabilities[] = {$(sed '/^[a-z]/d; s/$/,/' "$reference/probabilities.csv")};
const unsigned char model_file[] = {$(od -An -v -tu1 "$reference/model.safetensors" | sed 's/[0-9]\+/&,/g')};
const size_t model_file_size = sizeof model_file;
END
    library=$(quiet_make artifact ARTIFACT=libminiml.a CC=arm-none-eabi-gcc AR=arm-none-eabi-ar \
        CFLAGS="${m4_flags[*]}" PORTABLE=1 WERROR=1)
    m4_run tests/ports/firmware_library.c "$library"
    note "library $(m4_size tests/ports/firmware_library.c "$library")"
    note "with newlib-nano $(m4_size tests/ports/firmware_library.c "$library" \
        -Wl,--start-group -lm -lc_nano -lgcc -Wl,--end-group)"
}
