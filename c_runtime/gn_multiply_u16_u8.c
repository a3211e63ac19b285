/* a * b, in 24 bits */
GN_INLINE int32_t gn_multiply_u16_u8(uint16_t a, uint8_t b)
{
#if GN_AVR_ASSEMBLY
    int32_t product;
    __asm__("mul %A1, %2\n\t" "movw %A0, r0\n\t"
            "mul %B1, %2\n\t" "clr %C0\n\t" "clr %D0\n\t" "add %B0, r0\n\t" "adc %C0, r1\n\t" "clr r1"
            : "=&r"(product) : "r"(a), "r"(b));
    return product;
#else
    return GN_TIMES((int32_t)a, (int32_t)b);
#endif
}
