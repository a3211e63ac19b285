/* sum + a * weight / 2^16, rounded down, for a weight of 16 bits. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_add_high_16(int32_t sum, uint16_t a, int32_t weight)
{
#if GN_AVR_ASSEMBLY
    uint16_t total = (uint16_t)sum;
    uint8_t byte, below;
    __asm__("ldi %1, lo8(%4)\n\t" "mul %A3, %1\n\t" "mov %2, r1\n\t"
            "mul %B3, %1\n\t" "add %2, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            ".if %4 & 0xFF00\n\t" "ldi %1, hi8(%4)\n\t" "mul %B3, %1\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A3, %1\n\t" "add %2, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t" ".endif\n\t"
            ".if %4 < 0\n\t" "sub %A0, %A3\n\t" "sbc %B0, %B3\n\t" ".endif"
            : "+&r"(total), "=&d"(byte), "=&r"(below) : "r"(a), "n"(weight));
    return total;
#else
    const int32_t high = (weight < 0) ? (GN_TIMES((int32_t)a, weight) >> 16) : (int32_t)(GN_TIMES((uint32_t)a, (uint32_t)weight) >> 16);
    return sum + high;
#endif
}
