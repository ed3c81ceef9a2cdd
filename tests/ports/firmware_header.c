/* Runs an exported header on a bare Cortex-M or AVR chip, and prints "right" or "wrong". chips.sh
 * makes model.h, and rows.h with ROWS rows, their probabilities and the TOLERANCE for those. */
#include "model.h"
#include "rows.h"

/* ---- The chip ---- */

#ifdef __AVR__
#include <avr/io.h>
#include <avr/sleep.h>

static void finish(const char *verdict) {
    UCSR0B = 1 << TXEN0;
    for (; *verdict; verdict++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = (uint8_t)*verdict;
    }
    sleep_mode(); /* with interrupts off, which ends simavr */
}
#else
int main(void);

static void semihost(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void finish(const char *verdict) {
    enum { WRITE = 4, EXIT = 0x18, APPLICATION_EXIT = 0x20026 };
    semihost(WRITE, (uintptr_t)verdict);
    semihost(EXIT, APPLICATION_EXIT);
}

/* A header has no variables, so there is no memory to set up. */
void _start(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    main();
}

__attribute__((section(".vectors"))) const struct {
    uintptr_t stack;
    void (*start)(void);
} vectors = {0x20001000, _start};
#endif

/* ---- The model ---- */

#ifdef NO_FLOAT
typedef int32_t number;
#define PREDICT model_predict_int
#define ONE 65536.0F

static number number_of(float cell, size_t column) {
    for (int i = 0; i < model_input_decimals[column]; i++)
        cell *= 10;
    return (number)(cell + (cell < 0 ? -0.5F : 0.5F));
}
#else
typedef float number;
#define PREDICT model_predict
#define ONE 1
#define number_of(cell, column) (cell)
#endif

/* What is measured: the flash that this reaches, and the instructions between two marks. */
__attribute__((noinline, noclone)) void predict(const number *row, number *probabilities) {
    PREDICT(row, probabilities);
}

__attribute__((noinline)) void mark(void) {
    __asm__ volatile("" ::: "memory");
}

int main(void) {
    int right = 1;
    for (size_t r = 0; r < ROWS; r++) {
        number row[MODEL_INPUTS], probabilities[MODEL_OUTPUTS];
        for (size_t i = 0; i < MODEL_INPUTS; i++)
            row[i] = number_of(MODEL_READ(float, rows[r * MODEL_INPUTS + i]), i);
        mark();
        predict(row, probabilities);
        mark();
        for (size_t j = 0; j < MODEL_OUTPUTS; j++) {
            const float miss =
                (float)probabilities[j] / ONE - MODEL_READ(float, expected[r * MODEL_OUTPUTS + j]);
            right = right && miss < TOLERANCE && -miss < TOLERANCE;
        }
    }
    finish(right ? "right\n" : "wrong\n");
    return 0;
}
