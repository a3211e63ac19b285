/* a * b / 2^16, rounded down */
GN_INLINE int16_t gn_high_u16_s16(uint16_t a, int16_t b)
{
#if GN_AVR_ASSEMBLY
    const uint16_t high = gn_high_u16_u16(a, (uint16_t)b);
    return (int16_t)((b < 0) ? (high - a) : high);
#else
    return (int16_t)(GN_TIMES((int32_t)a, (int32_t)b) >> 16);
#endif
}
