/* All that agent_main.c needs of a board: a serial line at 115200 baud, 8N1. */
#ifndef GNEMBED_PORT_H
#define GNEMBED_PORT_H

#include <stdint.h>

void port_open(void);
uint8_t port_read(void);       /* waits for a byte */
void port_write(uint8_t byte); /* waits for room */

#endif
