/* The median of the values whose bit is set in the mask. Of two, the nearer to `guess`; of none, zero. */
GN_INLINE int32_t gn_median_s32(const int32_t *values, int32_t *sorted, uint16_t mask, int32_t guess)
{
    uint8_t count = 0u;
    int32_t *end = sorted;
    /*@ dynamic_split count; */
    for (; mask != 0u; mask >>= 1, values++) {
        if (mask & 1u) {
            const int32_t value = *values;
            int32_t *place = end++;
            *place = value; /* so that an analyser sees no gap, wherever the value ends up */
            for (uint8_t before = count++; before > 0u && place[-1] > value; before--, place--) {
                *place = place[-1];
            }
            *place = value;
        }
    }
    if (count == 0u) {
        return 0;
    }
    const int32_t *const middle = &sorted[(uint8_t)(count - 1u) >> 1];
    const int32_t low = middle[0];
    if ((count & 1u) || guess <= low) {
        return low;
    }
    const int32_t high = middle[1];
    const uint32_t half = (uint32_t)((uint32_t)high - (uint32_t)low) >> 1;
    return (uint32_t)((uint32_t)guess - (uint32_t)low) > half ? high : low;
}
