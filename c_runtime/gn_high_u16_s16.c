/* a * b / 2^16, rounded down */
GN_INLINE int16_t gn_high_u16_s16(uint16_t a, int16_t b)
{
#if GN_AVR_ASSEMBLY
    uint16_t high = gn_high_u16_u16(a, (uint16_t)b);
    if (__builtin_constant_p(b)) {
        return (int16_t)((b < 0) ? (high - a) : high);
    }
    __asm__("sbrs %B2, 7\n\t" "rjmp 1f\n\t" "sub %A0, %A1\n\t" "sbc %B0, %B1\n" "1:" : "+r"(high) : "r"(a), "r"(b));
    return (int16_t)high;
#else
    return (int16_t)(GN_TIMES((int32_t)a, (int32_t)b) >> 16);
#endif
}
