/* USART0 of an ATmega328P at 16 MHz, as on an Arduino Uno. */
#include <avr/io.h>

#include "port.h"

void port_open(void)
{
    UCSR0A = _BV(U2X0);
    UBRR0 = 16u;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
}

uint8_t port_read(void)
{
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

void port_write(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}
