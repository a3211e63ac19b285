/* sum + a * weight / 2^8, rounded down, for a weight of -256 to 255. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_add_high_8(int32_t sum, uint16_t a, int32_t weight)
{
#if GN_AVR_ASSEMBLY
    uint16_t total = (uint16_t)sum;
    uint8_t byte;
    __asm__("ldi %1, lo8(%3)\n\t" "mul %B2, %1\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A2, %1\n\t" "add %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            ".if %3 < 0\n\t" "sub %A0, %A2\n\t" "sbc %B0, %B2\n\t" ".endif"
            : "+&r"(total), "=&d"(byte) : "r"(a), "n"(weight));
    return total;
#else
    return sum + (GN_TIMES((int32_t)a, weight) >> 8);
#endif
}
