/* From a region and its fraction to a cell and its fraction. The table holds each region's first cell. */
GN_INLINE uint16_t gn_spread_8(const uint8_t *starts, uint16_t region, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    const uint8_t *start = &starts[region];
    uint16_t position;
    __asm__("lpm %B0, Z+\n\t" "lpm %A0, Z\n\t" "sub %A0, %B0\n\t"
            "mul %A0, %2\n\t" "mov %A0, r0\n\t" "add %B0, r1\n\t" "clr r1"
            : "=&r"(position), "+z"(start) : "r"(fraction));
    return position;
#else
    /*@ split region; */;
    const uint16_t first = gn_read_u8(&starts[region]);
    const uint16_t cells = (uint16_t)(gn_read_u8(&starts[region + 1u]) - first);
    return (uint16_t)((first * 256u) + (uint16_t)(cells * fraction));
#endif
}
