/* The line from entry[0] to entry[1] at fraction / 2^8, to the nearest. Neighbours differ by under 2^15. */
GN_INLINE int32_t gn_interpolate_s32_8(const int32_t *entry, uint8_t fraction)
{
    uint16_t rise;
    const int32_t left = gn_read_rise(entry, &rise);
    return left + ((int32_t)gn_blend_8(32768u, (uint16_t)(rise + 32768u), fraction) - 32768);
}
