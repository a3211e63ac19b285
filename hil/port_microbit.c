/* The UART of the nRF51822 on a micro:bit, as QEMU models it: no pins or clocks are set up. */
#include "port.h"

#define UART(offset) (*(volatile uint32_t *)(0x40002000u + (offset)))
#define START_RX UART(0x000u)
#define START_TX UART(0x008u)
#define RX_READY UART(0x108u)
#define TX_READY UART(0x11Cu)
#define ENABLE UART(0x500u)
#define RXD UART(0x518u)
#define TXD UART(0x51Cu)
#define START_TIMER (*(volatile uint32_t *)0x40008000u)

void port_open(void)
{
    ENABLE = 4u;
    START_RX = 1u;
    START_TX = 1u;
    START_TIMER = 1u; /* wakes QEMU, which may otherwise never notice that the UART takes bytes now */
}

uint8_t port_read(void)
{
    while (RX_READY == 0u) {
    }
    RX_READY = 0u; /* first, since reading RXD raises it again if more is waiting */
    return (uint8_t)RXD;
}

void port_write(uint8_t byte)
{
    TX_READY = 0u;
    TXD = byte;
    while (TX_READY == 0u) {
    }
}
