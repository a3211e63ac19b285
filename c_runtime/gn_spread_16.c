/* From the fraction of a region to a cell and its fraction. The region's cells are start[0] to start[1]. */
GN_INLINE int32_t gn_spread_16(const uint8_t *start, uint16_t fraction)
{
#if GN_AVR_ASSEMBLY
    int32_t position;
    __asm__("lpm %C0, Z+\n\t" "lpm %D0, Z\n\t" "sub %D0, %C0\n\t"
            "mul %D0, %A2\n\t" "movw %A0, r0\n\t"
            "mul %D0, %B2\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t" "clr r1\n\t" "clr %D0"
            : "=&r"(position), "+z"(start) : "r"(fraction));
    return position;
#else
    const int32_t first = gn_read_u8(start);
    return first * 65536 + (gn_read_u8(&start[1]) - first) * (int32_t)fraction;
#endif
}
