/* From a region and its fraction to a cell and its fraction. The table holds each region's first cell. */
GN_INLINE int32_t gn_spread_16(const uint8_t *starts, uint16_t region, uint16_t fraction)
{
#if GN_AVR_ASSEMBLY
    const uint8_t *start = &starts[region];
    int32_t position;
    __asm__("lpm %C0, Z+\n\t" "lpm %D0, Z\n\t" "sub %D0, %C0\n\t"
            "mul %D0, %A2\n\t" "movw %A0, r0\n\t"
            "mul %D0, %B2\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t" "clr r1\n\t" "clr %D0"
            : "=&r"(position), "+z"(start) : "r"(fraction));
    return position;
#else
    /*@ split region; */;
    const int32_t first = (int32_t)gn_read_u8(&starts[region]);
    const int32_t cells = (int32_t)gn_read_u8(&starts[region + 1u]) - first;
    return (first * 65536) + (cells * (int32_t)fraction);
#endif
}
