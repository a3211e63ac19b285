/* Runs ATmega328P firmware in simavr, with its UART on a pseudo-terminal whose path it prints.
 *
 *     cc -O2 simavr_pty.c -lsimavr -lelf -o simavr_pty && ./simavr_pty FIRMWARE.elf
 */
#define _GNU_SOURCE
#include <poll.h>
#include <pty.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "simavr_step.h"

#define HERTZ 16000000u
#define CYCLES_A_TURN (HERTZ / 1000u)
/* After this many milliseconds without a byte, the chip runs no faster than a real one. */
#define BUSY_TURNS 20u

static int line, has_room;
static unsigned quiet_turns;

static void on_output(avr_irq_t *irq, uint32_t value, void *unused)
{
    const uint8_t byte = (uint8_t)value;
    (void)irq, (void)unused;
    quiet_turns = 0u;
    if (write(line, &byte, 1u) != 1) {
        exit(EXIT_FAILURE);
    }
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *unused)
{
    (void)unused;
    if (value != 0u) {
        has_room = irq->irq == UART_IRQ_OUT_XON;
    }
}

static void deliver(avr_irq_t *input)
{
    struct pollfd waiting = { .fd = line, .events = POLLIN };
    uint8_t byte;
    while (has_room && poll(&waiting, 1u, quiet_turns > BUSY_TURNS) > 0 && read(line, &byte, 1u) == 1) {
        quiet_turns = 0u;
        avr_raise_irq(input, byte);
    }
    quiet_turns++;
}

int main(int argc, char **argv)
{
    /* simavr reports its loading on standard output, which is for the path alone. */
    FILE *announcements = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);

    static elf_firmware_t firmware;
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    if (argc != 2 || elf_read_firmware(argv[1], &firmware) || !avr || avr_init(avr)) {
        fputs("usage: simavr_pty FIRMWARE.elf\n", stderr);
        return EXIT_FAILURE;
    }
    firmware.frequency = HERTZ;
    avr_load_firmware(avr, &firmware);

    uint32_t no_flags = 0u; /* it would print each line, and sleep at each poll of the UART */
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_flags);
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_output, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XON, on_flow, NULL);
    avr_irq_register_notify(uart + UART_IRQ_OUT_XOFF, on_flow, NULL);

    /* The far end stays open here too, so that programs may come and go. */
    int far_end;
    struct termios raw = { .c_cflag = CREAD };
    cfmakeraw(&raw);
    if (openpty(&line, &far_end, NULL, &raw, NULL)) {
        perror("openpty");
        return EXIT_FAILURE;
    }
    fprintf(announcements, "%s\n", ttyname(far_end));
    fclose(announcements);

    for (;;) {
        for (const avr_cycle_count_t until = avr->cycle + CYCLES_A_TURN; avr->cycle < until;) {
            const int state = run_instruction(avr);
            if (state == cpu_Done || state == cpu_Crashed) {
                return EXIT_FAILURE;
            }
        }
        deliver(uart + UART_IRQ_INPUT);
    }
}
