/* a * 2^bits, which fits 16 bits, for 3 to 7 bits. At -Os, avr-gcc would shift in a loop. */
GN_INLINE uint16_t gn_shift_up(uint16_t a, uint8_t bits)
{
#if GN_AVR_ASSEMBLY
    uint16_t product = a;
    uint8_t factor;
    if (bits == 3u) {
        __asm__("lsl %A0\n\t" "rol %B0\n\t" "lsl %A0\n\t" "rol %B0\n\t" "lsl %A0\n\t" "rol %B0" : "+r"(product));
    } else {
        __asm__("ldi %1, 1 << %2\n\t" "mul %B0, %1\n\t" "mov %B0, r0\n\t"
                "mul %A0, %1\n\t" "mov %A0, r0\n\t" "add %B0, r1\n\t" "clr r1"
                : "+r"(product), "=&d"(factor) : "n"(bits));
    }
    return product;
#else
    return (uint16_t)(a << bits);
#endif
}
