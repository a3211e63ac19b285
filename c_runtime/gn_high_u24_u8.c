/* a * b / 2^8, rounded down, where a is not negative and the product fits 24 bits */
GN_INLINE uint16_t gn_high_u24_u8(int32_t a, uint8_t b)
{
#if GN_AVR_ASSEMBLY
    uint16_t high;
    __asm__("mul %B1, %2\n\t" "movw %A0, r0\n\t" "mul %C1, %2\n\t" "add %B0, r0\n\t"
            "mul %A1, %2\n\t" "add %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "=&r"(high) : "r"(a), "r"(b));
    return high;
#else
    return (uint16_t)((uint32_t)GN_TIMES(a, (int32_t)b) >> 8);
#endif
}
