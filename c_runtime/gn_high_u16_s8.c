/* a * b / 2^8, rounded down */
GN_INLINE int16_t gn_high_u16_s8(uint16_t a, int8_t b)
{
#if GN_AVR_ASSEMBLY
    const uint16_t high = gn_high_u16_u8(a, (uint8_t)b);
    return (int16_t)((b < 0) ? (high - a) : high);
#else
    return (int16_t)(GN_TIMES((int32_t)a, (int32_t)b) >> 8);
#endif
}
