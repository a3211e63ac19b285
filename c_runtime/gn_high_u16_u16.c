/* a * b / 2^16, rounded down */
GN_INLINE uint16_t gn_high_u16_u16(uint16_t a, uint16_t b)
{
#if GN_AVR_ASSEMBLY
    uint16_t high;
    uint8_t below;
    __asm__("mul %B2, %B3\n\t" "movw %A0, r0\n\t"
            "mul %A2, %A3\n\t" "mov %1, r1\n\t"
            "mul %B2, %A3\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "mul %A2, %B3\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "=&r"(high), "=&r"(below) : "r"(a), "r"(b));
    return high;
#else
    return (uint16_t)(GN_TIMES((uint32_t)a, (uint32_t)b) >> 16);
#endif
}
