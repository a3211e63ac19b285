/* a / b, rounded down and at most 65535, which is also what b = 0 gives. a is not negative. */
GN_INLINE uint16_t gn_divide(int32_t a, uint16_t b)
{
    uint16_t rest = (uint16_t)((uint32_t)a >> 16), quotient = (uint16_t)a;
    uint8_t bits = 16u;
    if (rest >= b) {
        return 65535u;
    }
#if GN_AVR_ASSEMBLY
    __asm__("1: lsl %A0\n\t" "rol %B0\n\t" "rol %A1\n\t" "rol %B1\n\t" "brcs 2f\n\t"
            "cp %A1, %A3\n\t" "cpc %B1, %B3\n\t" "brcs 3f\n"
            "2: sub %A1, %A3\n\t" "sbc %B1, %B3\n\t" "inc %A0\n"
            "3: dec %2\n\t" "brne 1b"
            : "+&r"(quotient), "+&r"(rest), "+&r"(bits) : "r"(b));
#else
    /* Long division: small chips have no divider, and the compiler's routine does twice the work. */
    for (; bits > 0u; bits--) {
        const uint32_t doubled = ((uint32_t)rest << 1) | (uint32_t)(quotient >> 15);
        const uint8_t fits = doubled >= b;
        rest = (uint16_t)(fits ? doubled - b : doubled);
        quotient = (uint16_t)((unsigned)quotient << 1 | fits);
    }
#endif
    return quotient;
}
