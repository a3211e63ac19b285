/* This computer as the board: the line is standard input and output. */
#include <stdio.h>
#include <stdlib.h>

#include "port.h"

void port_open(void)
{
    setbuf(stdout, NULL);
}

uint8_t port_read(void)
{
    const int byte = getchar();
    if (byte == EOF) {
        exit(EXIT_SUCCESS);
    }
    return (uint8_t)byte;
}

void port_write(uint8_t byte)
{
    putchar(byte);
}
