/* The line from entry[0] to entry[1] at fraction / 2^8, to the nearest */
GN_INLINE uint8_t gn_interpolate_u8_8(const uint8_t *entry, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    uint16_t pair = pgm_read_word(entry);
    __asm__("sub %B0, %A0\n\t" "brcc 1f\n\t" "sub %A0, %1\n"
            "1: mul %B0, %1\n\t" "lsl r0\n\t" "adc %A0, r1\n\t" "clr r1"
            : "+&r"(pair) : "r"(fraction));
    return (uint8_t)pair;
#else
    const uint16_t left = gn_read_u8(entry);
    const uint16_t rise = (uint16_t)(gn_read_u8(&entry[1]) - left);
    return (uint8_t)((((unsigned)left << 8) + (unsigned)rise * fraction + 128u) >> 8);
#endif
}
