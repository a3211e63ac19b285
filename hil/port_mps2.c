/* UART0 of Arm's MPS2 board with the AN386 Cortex-M4 image, at 25 MHz. */
#include "port.h"

#define UART(offset) (*(volatile uint32_t *)(0x40004000u + (offset)))
#define DATA UART(0x00u)
#define STATE UART(0x04u)
#define CONTROL UART(0x08u)
#define BAUD_DIVIDER UART(0x10u)
#define TX 1u
#define RX 2u

void port_open(void)
{
    BAUD_DIVIDER = 25000000u / 115200u;
    CONTROL = TX | RX;
    (void)DATA; /* or QEMU may never notice that the UART takes bytes now */
}

uint8_t port_read(void)
{
    while ((STATE & RX) == 0u) {
    }
    return (uint8_t)DATA;
}

void port_write(uint8_t byte)
{
    while ((STATE & TX) != 0u) {
    }
    DATA = byte;
}
