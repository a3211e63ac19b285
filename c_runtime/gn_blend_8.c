/* left + (right - left) * fraction / 2^8, to the nearest */
GN_INLINE uint16_t gn_blend_8(uint16_t left, uint16_t right, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    __asm__("sub %A1, %A0\n\t" "sbc %B1, %B0\n\t" "brcc 1f\n\t" "sub %B0, %2\n"
            "1: mul %B1, %2\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A1, %2\n\t" "lsl r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "+&r"(left), "+&r"(right) : "r"(fraction));
    return left;
#else
    return (uint16_t)(left + ((((int32_t)right - left) * fraction + 128) >> 8));
#endif
}
