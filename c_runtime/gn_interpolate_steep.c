/* The line from entry[0] to entry[1] at fraction / 2^16, to the nearest */
GN_INLINE int32_t gn_interpolate_steep(const int32_t *entry, uint16_t fraction)
{
    const int32_t left = gn_read_s32(entry);
    const int32_t rise = gn_read_s32(&entry[1]) - left;
    const int32_t whole = (int32_t)(int16_t)(rise >> 16) * (int32_t)fraction;
    return left + (whole + (int32_t)gn_blend_16(0u, (uint16_t)rise, fraction));
}
