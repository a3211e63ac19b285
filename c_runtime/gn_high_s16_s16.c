/* a * b / 2^16, rounded down */
GN_INLINE int16_t gn_high_s16_s16(int16_t a, int16_t b)
{
#if GN_AVR_ASSEMBLY
    const uint16_t high = (uint16_t)gn_high_u16_s16((uint16_t)a, b);
    return (int16_t)(a < 0 ? high - (uint16_t)b : high);
#else
    return (int16_t)(((int32_t)a * b) >> 16);
#endif
}
