/* sum + a * weight, where the product's size fits 16 bits. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_add_product(int32_t sum, uint8_t a, int32_t weight)
{
    const uint16_t size = (uint16_t)((weight < 0) ? -weight : weight);
#if GN_AVR_ASSEMBLY
    uint16_t total = (uint16_t)sum;
    uint8_t byte;
    __asm__(".if %3 & 255\n\t" "ldi %1, lo8(%3)\n\t" "mul %2, %1\n\t"
            ".if %4\n\t" "sub %A0, r0\n\t" "sbc %B0, r1\n\t" ".else\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t" ".endif\n\t" ".endif\n\t"
            ".if %3 > 511\n\t" "ldi %1, hi8(%3)\n\t" "mul %2, %1\n\t"
            ".if %4\n\t" "sub %B0, r0\n\t" ".else\n\t" "add %B0, r0\n\t" ".endif\n\t"
            ".elseif %3 > 255\n\t" ".if %4\n\t" "sub %B0, %2\n\t" ".else\n\t" "add %B0, %2\n\t" ".endif\n\t" ".endif\n\t"
            "clr r1"
            : "+&r"(total), "=&d"(byte) : "r"(a), "n"((int32_t)size), "n"(weight < 0));
    return total;
#else
    const int32_t product = (int32_t)(uint16_t)GN_TIMES((uint16_t)a, size);
    return sum + ((weight < 0) ? -product : product);
#endif
}
