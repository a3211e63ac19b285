/* The 16550 UART of QEMU's RISC-V virt machine. */
#include "port.h"

#define UART(offset) (*(volatile uint8_t *)(0x10000000u + (offset)))
#define DATA UART(0u)
#define FIFO_CONTROL UART(2u)
#define LINE_CONTROL UART(3u)
#define LINE_STATUS UART(5u)
#define HAS_DATA 0x01u
#define HAS_ROOM 0x20u

void port_open(void)
{
    LINE_CONTROL = 0x03u; /* 8N1 */
    FIFO_CONTROL = 0xC1u; /* on, and 14 bytes deep */
    (void)DATA;           /* or QEMU may never notice that the FIFO has room */
}

uint8_t port_read(void)
{
    while ((LINE_STATUS & HAS_DATA) == 0u) {
    }
    return DATA;
}

void port_write(uint8_t byte)
{
    while ((LINE_STATUS & HAS_ROOM) == 0u) {
    }
    DATA = byte;
}
