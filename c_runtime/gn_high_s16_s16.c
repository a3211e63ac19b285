/* a * b / 2^16, rounded down */
GN_INLINE int16_t gn_high_s16_s16(int16_t a, int16_t b)
{
#if GN_AVR_ASSEMBLY
    int16_t high;
    uint8_t below;
    __asm__("muls %B2, %B3\n\t" "movw %A0, r0\n\t"
            "mul %A2, %A3\n\t" "mov %1, r1\n\t"
            "mulsu %B2, %A3\n\t" "sbci %B0, 0\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "mulsu %B3, %A2\n\t" "sbci %B0, 0\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "=&d"(high), "=&r"(below) : "a"(a), "a"(b));
    return high;
#else
    return (int16_t)(GN_TIMES((int32_t)a, (int32_t)b) >> 16);
#endif
}
