/* The median of the values whose bit is set in the mask. Of two, the nearer to `guess`; of none, zero. */
GN_INLINE int16_t gn_median_s16(const int16_t *values, int16_t *sorted, uint16_t mask, int16_t guess)
{
    uint8_t count = 0u;
    int16_t *end = sorted;
    for (; mask != 0u; mask >>= 1, values++) {
        if (mask & 1u) {
            const int16_t value = *values;
            int16_t *place = end++;
            for (uint8_t before = count++; before > 0u && place[-1] > value; before--, place--) {
                *place = place[-1];
            }
            *place = value;
        }
    }
    if (count == 0u) {
        return 0;
    }
    const int16_t *const middle = &sorted[(uint8_t)(count - 1u) >> 1];
    const int16_t low = middle[0];
    if ((count & 1u) || guess <= low) {
        return low;
    }
    const int16_t high = middle[1];
    const uint16_t half = (uint16_t)((uint16_t)high - (uint16_t)low) >> 1;
    return (uint16_t)((uint16_t)guess - (uint16_t)low) > half ? high : low;
}
