/* Starts QEMU's mps2-an386 board. Newlib's semihosting makes main's result the exit status. */
#include "firmware.h"

void _start(void);

static void reset(void) {
    /* The floating-point unit is off until the coprocessor access register allows it. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFU << 20;
    __asm__ volatile("dsb\n isb" ::: "memory");
    _start();
}

/* Linked at address 0, where the CPU looks for its first stack pointer and instruction. */
__attribute__((section(".vectors"))) const struct {
    uintptr_t stack;
    void (*start)(void);
} vectors = {0x20010000, reset};

int main(void) {
    for (size_t row = 0; row < COMMON_ROWS; row++) {
        float cells[COMMON_COLUMNS], probabilities[SAMPLE_CLASSES] = {0};
        sample_row(cells, row, COMMON_COLUMNS);
        predict(cells, probabilities);
        for (size_t i = 0; i < SAMPLE_CLASSES; i++)
            if (!sample_close(probabilities[i], expected_probabilities[row * SAMPLE_CLASSES + i]))
                return 1;
    }
    return 0;
}
