/* Feeds vectors to AVR firmware in simavr, and measures each call of one function.
 *
 *     runner MCU FLASH_IMAGE SERVE TIMED INBOX OUTBOX INPUT_WORDS RESULT_WORDS
 *
 * The firmware calls SERVE for ever, which reads INBOX and fills OUTBOX. For each vector in the file
 * "inputs", the file "replies" gets the results, the cycles of TIMED and its peak stack, all as
 * little-endian 32-bit words. The replies stop short where the firmware crashes or hangs.
 */
#include <simavr/sim_avr.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "simavr_step.h"

#define MOST_CYCLES_A_VECTOR 10000000u
#define OUT_WITHOUT_REGISTER 0xFE0Fu
#define OUT_SPH 0xBE0Eu
#define OUT_SPL 0xBE0Du

static avr_t *avr;
static avr_cycle_count_t deadline;

static unsigned stack_pointer(void)
{
    return avr->data[R_SPL] | (unsigned)avr->data[R_SPH] << 8;
}

/* Runs one instruction. */
static void step(void)
{
    const int state = run_instruction(avr);
    if (state != cpu_Running || avr->cycle > deadline || avr->pc >= avr->flashend) {
        exit(EXIT_SUCCESS);
    }
}

static void run_to(avr_flashaddr_t address)
{
    while (avr->pc != address) {
        step();
    }
}

/* From the call instruction to the return, so the stack includes the return address. */
static void measure_call(avr_flashaddr_t function, uint32_t *cycles, uint32_t *stack)
{
    avr_cycle_count_t start;
    unsigned top;
    do {
        start = avr->cycle;
        top = stack_pointer();
        step();
    } while (avr->pc != function);

    const avr_flashaddr_t caller = 2u * (avr->data[top] | (unsigned)avr->data[top - 1u] << 8);
    unsigned lowest = stack_pointer();
    int is_half_written = 0;
    while (avr->pc != caller) {
        /* A new frame writes the pointer's high byte first. Until the low byte follows, it means nothing. */
        const unsigned opcode = opcode_at(avr, avr->pc) & OUT_WITHOUT_REGISTER;
        is_half_written = opcode == OUT_SPH || (is_half_written && opcode != OUT_SPL);
        step();
        if (!is_half_written && stack_pointer() < lowest) {
            lowest = stack_pointer();
        }
    }
    *cycles = (uint32_t)(avr->cycle - start);
    *stack = top - lowest;
}

static void put_word(uint32_t word, FILE *file)
{
    for (unsigned shift = 0; shift < 32; shift += 8) {
        putc((int)(word >> shift & 0xFFu), file);
    }
}

static int fail(const char *why)
{
    fprintf(stderr, "error: %s\n", why);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    enum { SERVE, TIMED, INBOX, OUTBOX, INPUT_WORDS, RESULT_WORDS, NUMBERS };
    unsigned given[NUMBERS];
    if (argc != 3 + NUMBERS) {
        return fail("wrong arguments");
    }
    for (int i = 0; i < NUMBERS; i++) {
        given[i] = (unsigned)atol(argv[3 + i]);
    }
    FILE *image = fopen(argv[2], "rb"), *inputs = fopen("inputs", "rb"), *replies = fopen("replies", "wb");
    avr = avr_make_mcu_by_name(argv[1]);
    if (!image || !inputs || !replies || !avr || avr_init(avr)) {
        return fail("cannot start");
    }
    avr->codeend = (uint32_t)fread(avr->flash, 1, avr->flashend + 1u, image);
    if (getc(image) != EOF) {
        return fail("the C does not fit the chip's flash");
    }

    deadline = MOST_CYCLES_A_VECTOR;
    run_to(given[SERVE]);
    while (fread(avr->data + given[INBOX], 4, given[INPUT_WORDS], inputs) == given[INPUT_WORDS]) {
        uint32_t cycles, stack;
        deadline = avr->cycle + MOST_CYCLES_A_VECTOR;
        measure_call(given[TIMED], &cycles, &stack);
        run_to(given[SERVE]);
        fwrite(avr->data + given[OUTBOX], 4, given[RESULT_WORDS], replies);
        put_word(cycles, replies);
        put_word(stack, replies);
    }
    return EXIT_SUCCESS;
}
