/* The line from table[cell] to the next entry at fraction / 2^8, to the nearest */
GN_INLINE uint8_t gn_interpolate_u8_8(const uint8_t *table, uint16_t cell, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    const uint8_t *entry = &table[cell];
    uint8_t left, rise;
    __asm__("lpm %0, Z+\n\t" "lpm %1, Z\n\t" "sub %1, %0\n\t" "brcc 1f\n\t" "sub %0, %3\n"
            "1: mul %1, %3\n\t" "lsl r0\n\t" "adc %0, r1\n\t" "clr r1"
            : "=&r"(left), "=&r"(rise), "+z"(entry) : "r"(fraction));
    return left;
#else
    /*@ split cell; */;
    const int16_t left = (int16_t)gn_read_u8(&table[cell]);
    const int16_t rise = (int16_t)((int16_t)gn_read_u8(&table[cell + 1u]) - left);
    return (uint8_t)gn_blend_8(left, rise, fraction);
#endif
}
