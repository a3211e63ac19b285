/* The line from entry[0] to entry[1] at fraction / 2^8, to the nearest */
GN_INLINE uint16_t gn_interpolate_u16_8(const uint16_t *entry, uint8_t fraction)
{
    uint16_t right;
    const uint16_t left = gn_read_pair(entry, &right);
    return gn_blend_8(left, right, fraction);
}
