/* From the fraction of a region to a cell and its fraction. The region's cells are start[0] to start[1]. */
GN_INLINE uint16_t gn_spread_8(const uint8_t *start, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    uint16_t position;
    __asm__("lpm %B0, Z+\n\t" "lpm %A0, Z\n\t" "sub %A0, %B0\n\t"
            "mul %A0, %2\n\t" "mov %A0, r0\n\t" "add %B0, r1\n\t" "clr r1"
            : "=&r"(position), "+z"(start) : "r"(fraction));
    return position;
#else
    const unsigned first = gn_read_u8(start);
    return (uint16_t)((first << 8) + (gn_read_u8(&start[1]) - first) * fraction);
#endif
}
