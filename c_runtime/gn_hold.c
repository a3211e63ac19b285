/* As gn_window(), and sets a bit of the flags if the value lay outside. */
GN_INLINE int32_t gn_hold(int32_t value, uint8_t type, int32_t low, int32_t high, uint8_t *flags, uint8_t bit)
{
#if GN_AVR_ASSEMBLY
    GN_RETURN_OFFSET(GN_CLAMP("ori %[flags], %[bit]\n") : [x] "+d"(x), [flags] "+d"(*flags) : GN_LIMITS, [bit] "n"(bit));
#else
    const int32_t offset = gn_window(value, type, low, high);
    if ((offset + low) != value) {
        *flags |= bit;
    }
    return offset;
#endif
}
