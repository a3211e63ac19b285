/* a * b / 2^8, rounded down */
GN_INLINE int16_t gn_high_s16_u8(int16_t a, uint8_t b)
{
#if GN_AVR_ASSEMBLY
    const uint16_t high = gn_high_u16_u8((uint16_t)a, b);
    return (int16_t)(a < 0 ? high - ((uint16_t)b << 8) : high);
#else
    return (int16_t)(((int32_t)a * b) >> 8);
#endif
}
