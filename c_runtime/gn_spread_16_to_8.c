/* As gn_spread_16(), but the cell's fraction keeps only its high byte. */
GN_INLINE uint16_t gn_spread_16_to_8(const uint8_t *starts, uint16_t region, uint16_t fraction)
{
#if GN_AVR_ASSEMBLY
    const uint8_t *start = &starts[region];
    uint16_t position;
    __asm__("lpm %B0, Z+\n\t" "lpm r30, Z\n\t" "sub r30, %B0\n\t" "mul r30, %A2\n\t" "mov %A0, r1\n\t"
            "mul r30, %B2\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t" "clr r1"
            : "=&r"(position), "+&z"(start) : "r"(fraction));
    return position;
#else
    return (uint16_t)((uint32_t)gn_spread_16(starts, region, fraction) >> 8);
#endif
}
