# shellcheck shell=bash disable=SC2034,SC2154 # tests/ports/run owns the variables
# The ports to Windows, which run under Wine.

under_wine() {
    runner=(wine)
    export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all
    export WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=d'
    trap 'wineserver --wait' EXIT
}

# mingw [CFLAG...]
mingw() {
    # MinGW's own isfinite and isnan set off that warning.
    settings=(CC=x86_64-w64-mingw32-gcc-win32 AR=x86_64-w64-mingw32-ar
        CPPFLAGS=-Wno-float-conversion CFLAGS="$*")
    under_wine
}

port_mingw() { mingw -O2 && native_port; }

# At these levels vectors go through the stack, which GCC does not align on Windows.
port_mingw_unpatched() {
    local level kernels
    for level in -O0 -Os; do
        mingw $level -dP -wrapper "$PWD/tests/ports/unpatch"
        for kernels in "${native_kernels[@]}"; do
            MINIML_ISA=$kernels self_test "$kernels"
        done
    done
    same_bits "${native_kernels[@]}"
}

# clang_cl [CFLAG...]
clang_cl() {
    built=build/$port
    CFLAGS="$*" cmake -S tests/ports -B "$built" -DCMAKE_BUILD_TYPE=Release \
        --toolchain "$PWD/tests/ports/clang_cl.cmake"
    quiet_make -C "$built" all miniml_command
    under_wine
    native_port
}

# The host asks for fast maths, which must not reach the library.
port_clang_cl() {
    clang_cl /fp:fast -Wno-overriding-t-option
    wine "$built/miniml/miniml.exe" train classifier examples/data/breast_cancer/train.csv \
        -o "$work/$port/tumours.safetensors"
}

# The code that is there for Microsoft's compiler, built by a clang-cl that hides its own name.
# Unlike that compiler, it must be told of all the instructions on its command line.
port_msvc_branches() {
    has_cpu_flag avx512f || { note "skipped, since this CPU has no AVX-512" && return; }
    clang_cl -U__clang__ -march=skylake-avx512 -Qunused-arguments /clang:-ffp-contract=off \
        /clang:-Wno-unknown-pragmas -U_InterlockedCompareExchange128 -Dfmaf=__builtin_fmaf
}
