/* One instruction of simavr, with its fault in skips mended. */
#ifndef SIMAVR_STEP_H
#define SIMAVR_STEP_H

#include <simavr/sim_avr.h>

static unsigned opcode_at(const avr_t *chip, avr_flashaddr_t address)
{
    return chip->flash[address] | (unsigned)chip->flash[address + 1u] << 8;
}

static int is_skip(unsigned opcode)
{
    return (opcode & 0xFC00u) == 0x1000u || (opcode & 0xFC08u) == 0xFC00u || (opcode & 0xFD00u) == 0x9900u;
}

/* simavr 1.6 takes ADIW and SBIW of 12 to 15, modulo 16, for two-word instructions, and so skips too far. */
static int run_instruction(avr_t *chip)
{
    const avr_flashaddr_t from = chip->pc;
    const int state = avr_run(chip);
    if (chip->pc == from + 6u && is_skip(opcode_at(chip, from)) && (opcode_at(chip, from + 2u) & 0xFE00u) == 0x9600u) {
        chip->pc -= 2u;
        chip->cycle--;
    }
    return state;
}

#endif
