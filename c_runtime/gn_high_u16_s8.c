/* a * b / 2^8, rounded down */
GN_INLINE int16_t gn_high_u16_s8(uint16_t a, int8_t b)
{
#if GN_AVR_ASSEMBLY
    int16_t high;
    __asm__("mulsu %2, %B1\n\t" "movw %A0, r0\n\t"
            "mulsu %2, %A1\n\t" "sbci %B0, 0\n\t" "add %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "=&d"(high) : "a"(a), "a"(b));
    return high;
#else
    return (int16_t)(GN_TIMES((int32_t)a, (int32_t)b) >> 8);
#endif
}
