/* a * b / 2^16, rounded down */
GN_INLINE int32_t gn_high_s32_u16(int32_t a, uint16_t b)
{
    return GN_TIMES((int32_t)(int16_t)(a >> 16), (int32_t)b) + (int32_t)gn_high_u16_u16((uint16_t)a, b);
}
