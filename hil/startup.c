/* From reset to main on Cortex-M and RISC-V, with startup.ld. The firmware has no data to copy. */
#include <stdint.h>

extern uint32_t zeroed_start[], zeroed_end[], stack_top[];
int main(void);

void reset(void)
{
    for (volatile uint32_t *word = zeroed_start; word < zeroed_end; word++) {
        *word = 0u;
    }
    (void)main();
}

#if defined(__riscv)
__asm__(".pushsection .start, \"ax\"\n"
        ".global riscv_start\n"
        "riscv_start: la sp, stack_top\n"
        "j reset\n"
        ".popsection");
#else
__attribute__((section(".start"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void);
} vectors = { stack_top, reset };
#endif
