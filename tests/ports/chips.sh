# shellcheck shell=bash disable=SC2154
# The ports that run exported headers on bare chips, a part of tests/ports/run. Each model runs in
# some of three forms: `float`, the float header; `int8`, the integer header's float call; and
# `no_float`, its integer call. Flash is the code and constants that a call reaches, with libgcc's.

chip_rows=2
declare -A chip_flags=(
    [m0]="-mcpu=cortex-m0" [m4]="-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16")
declare -A chip_boards=([m0]=microbit [m4]=mps2-an386)

# chip_table COLUMNS: 600 noisy rows of four classes.
chip_table() {
    awk -v columns="$1" 'function draw() { return (state = state * 16807 % 2147483647) / 2147483647 }
    BEGIN {
        state = 1
        for (c = 0; c < columns; c++) printf "x%d,", c
        print "y"
        for (r = 0; r < 600; r++) {
            for (c = 0; c < columns; c++)
                printf "%.2f,", (draw() + draw() + (c % 4 == r % 4) * 6 / columns - 1) * (1 + c % 5)
            print r % 4
        }
    }'
}

# chip_model NAME: trains it unless that is done, and makes it the current model.
chip_model() {
    local flags
    model=$work/chips/$1 miniml=$(quiet_make artifact ARTIFACT=miniml ASSERTS=1)
    [[ ! -e $model/model.safetensors ]] || return 0
    mkdir -p "$model"
    case $1 in
    24-100-4 | 96-100-4) chip_table "${1%%-*}" && flags=(--layers 100) ;;
    table) chip_table 20 && flags=(--members 1) ;;
    tumours) cat examples/data/breast_cancer/train.csv && flags=(--members 1) ;;
    tumours-16) cat examples/data/breast_cancer/train.csv && flags=(--layers 16) ;;
    esac >"$model/data.csv"
    "$miniml" train classifier "$model/data.csv" -o "$model/model.safetensors" "${flags[@]}"
}

# chip_array NAME COLUMNS: the first rows of some CSV, up to that many columns.
chip_array() {
    echo "static const float $1[] MODEL_FLASH = {"
    sed -n "2,$((chip_rows + 1))p" | cut -d, -f"1-$2" | sed 's/$/,/'
    echo "};"
}

# chip_form FORM: writes the current model's model.h and rows.h.
chip_form() {
    local flags=() tolerance=1e-4F
    [[ $1 == float ]] || flags=(--int8 "$model/data.csv") tolerance=0.02F
    "$miniml" export "$model/model.safetensors" -o "$scratch/model.h" "${flags[@]}"
    {
        [[ $1 != no_float ]] || echo "#define NO_FLOAT"
        echo "#define ROWS $chip_rows"
        echo "#define TOLERANCE $tolerance"
        chip_array rows "$(sed -n 's/^#define MODEL_INPUTS //p' "$scratch/model.h")" <"$model/data.csv"
        "$miniml" predict "$model/model.safetensors" "$model/data.csv" --probabilities |
            chip_array expected ""
    } >"$scratch/rows.h"
}

# chip_cc COMPILER ARGUMENT...
chip_cc() {
    "$1" -Os -std=c99 -pedantic -Wall -Wextra -Werror -ffunction-sections -fdata-sections \
        -Wl,--gc-sections -I"$scratch" tests/ports/firmware_header.c "${@:2}"
}

# cortex_run CHIP FORM: runs the current model, and sets `instructions`, for a row, and `flash`.
cortex_run() {
    local flags
    read -ra flags <<<"${chip_flags[$1]}"
    chip_form "$2"
    chip_cc arm-none-eabi-gcc "${flags[@]}" -nostartfiles -o "$scratch/firmware" \
        -Wl,--undefined=vectors,--section-start=.vectors=0
    instructions=$(timeout 120 qemu-system-arm -M "${chip_boards[$1]}" -nographic -nic none \
        -semihosting -kernel "$scratch/firmware" -singlestep -d exec,nochain -D /dev/stdout \
        2>"$scratch/verdict" | awk -v rows=$chip_rows '
            $NF == "mark" && last != "mark" { counting = !counting }
            { count += counting; last = $NF }
            END { print int(count / rows) }')
    grep -qx right "$scratch/verdict" || fail "$model as $2: $(<"$scratch/verdict")"

    chip_cc arm-none-eabi-gcc "${flags[@]}" -nostdlib -Wl,--entry=predict -lc -lgcc \
        -o "$scratch/reached"
    flash=$(arm-none-eabi-size "$scratch/reached" | awk 'NR == 2 { print $1 + $2 }')
    if [[ $2 == no_float ]] && arm-none-eabi-nm "$scratch/reached" | grep '__aeabi_[fd]'; then
        fail "the integer call uses floats"
    fi
}

# cortex_headers CHIP SPEEDUP: an integer header takes that many times fewer instructions.
cortex_headers() {
    local name form most
    for name in 24-100-4 96-100-4 table; do
        chip_model $name
        for form in float int8 no_float; do
            cortex_run "$1" $form
            note "$name $form: $instructions instructions, $flash bytes"
            [[ $form != float ]] || most=$((instructions / $2))
            [[ $form == float ]] || ((instructions <= most)) || fail "$(<"$scratch/note")"
        done
    done
}

port_cortex_m0() { cortex_headers m0 10; }

# An Arduino Uno: 32 KB of flash, 2 KB of RAM and a 16-bit int.
port_avr() {
    local each
    for each in 24-100-4:{float,int8,no_float} {table,tumours}:{int8,no_float} tumours-16:float; do
        chip_model "${each%:*}"
        chip_form "${each#*:}"
        chip_cc avr-gcc -mmcu=atmega328p -o "$scratch/firmware"
        timeout 60 simavr -m atmega328p -f 16000000 "$scratch/firmware" >"$scratch/verdict" 2>&1
        grep -q right "$scratch/verdict" || fail "$each: $(<"$scratch/verdict")"
        read -r flash ram < <(avr-size "$scratch/firmware" | awk 'NR == 2 { print $1 + $2, $2 + $3 }')
        ((flash <= 32768 && ram < 100)) || fail "$each takes $flash of flash and $ram of RAM"
        note "$each $flash bytes"
    done
}
