/* a * b, where b is a constant of at most 24 bits and the product fits 31 */
GN_INLINE int32_t gn_multiply_u16_u24(uint16_t a, int32_t b)
{
#if GN_AVR_ASSEMBLY
    int32_t product;
    uint8_t byte;
    __asm__("ldi %1, lo8(%3)\n\t" "mul %A2, %1\n\t" "movw %A0, r0\n\t"
            "mul %B2, %1\n\t" "clr %C0\n\t" "clr %D0\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t"
            ".if %3 & 0xFF0000\n\t" "ldi %1, hlo8(%3)\n\t" "mul %A2, %1\n\t" "add %C0, r0\n\t" "adc %D0, r1\n\t"
            "mul %B2, %1\n\t" "add %D0, r0\n\t" ".endif\n\t"
            ".if %3 & 0xFF00\n\t" "ldi %1, hi8(%3)\n\t" "mul %B2, %1\n\t" "add %C0, r0\n\t" "adc %D0, r1\n\t"
            "mul %A2, %1\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t" "clr r1\n\t" "adc %D0, r1\n\t"
            ".else\n\t" "clr r1\n\t" ".endif"
            : "=&r"(product), "=&d"(byte) : "r"(a), "n"(b));
    return product;
#else
    return GN_TIMES((int32_t)a, b);
#endif
}
