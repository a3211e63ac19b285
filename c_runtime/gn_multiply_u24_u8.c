/* a * b, where a has at most 24 bits and the product fits 31 */
GN_INLINE int32_t gn_multiply_u24_u8(int32_t a, uint8_t b)
{
#if GN_AVR_ASSEMBLY
    int32_t product;
    __asm__("mul %A1, %2\n\t" "movw %A0, r0\n\t" "mul %C1, %2\n\t" "movw %C0, r0\n\t"
            "mul %B1, %2\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t" "clr r1\n\t" "adc %D0, r1"
            : "=&r"(product) : "r"(a), "r"(b));
    return product;
#else
    return GN_TIMES(a, (int32_t)b);
#endif
}
