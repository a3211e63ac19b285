#if GN_AVR_ASSEMBLY
/* Adds operand `a` times the constant `k` to operand 0. It leaves r1 to be cleared. */
#define GN_ADD_TIMES(a, k) ".set .Lgn_size, " k "\n\t" ".if " k " < 0\n\t" ".set .Lgn_size, -(" k ")\n\t" ".endif\n\t" \
    ".if .Lgn_size & 255\n\t" "ldi %1, lo8(.Lgn_size)\n\t" "mul " a ", %1\n\t" \
    ".if " k " < 0\n\t" "sub %A0, r0\n\t" "sbc %B0, r1\n\t" ".else\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t" ".endif\n\t" ".endif\n\t" \
    ".if .Lgn_size > 511\n\t" "ldi %1, hi8(.Lgn_size)\n\t" "mul " a ", %1\n\t" \
    ".if " k " < 0\n\t" "sub %B0, r0\n\t" ".else\n\t" "add %B0, r0\n\t" ".endif\n\t" \
    ".elseif .Lgn_size > 255\n\t" ".if " k " < 0\n\t" "sub %B0, " a "\n\t" ".else\n\t" "add %B0, " a "\n\t" ".endif\n\t" ".endif\n\t"
#endif

/* sum + a * weight, where the product's size fits 16 bits. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_add_product(int32_t sum, uint8_t a, int32_t weight)
{
#if GN_AVR_ASSEMBLY
    uint16_t total = (uint16_t)sum;
    uint8_t byte;
    __asm__(GN_ADD_TIMES("%2", "%3") "clr r1" : "+&r"(total), "=&d"(byte) : "r"(a), "n"(weight));
    return total;
#else
    const uint16_t size = (uint16_t)((weight < 0) ? -weight : weight);
    const int32_t product = (int32_t)(uint16_t)GN_TIMES((uint16_t)a, size);
    return sum + ((weight < 0) ? -product : product);
#endif
}
