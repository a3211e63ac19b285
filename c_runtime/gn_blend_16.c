/* left + rise * fraction / 2^16, to the nearest. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_blend_16(int32_t left, int16_t rise, uint16_t fraction)
{
#if GN_AVR_ASSEMBLY
    uint16_t sum = (uint16_t)left;
    uint8_t below;
    __asm__("sbrs %B2, 7\n\t" "rjmp 1f\n\t" "sub %A0, %A3\n\t" "sbc %B0, %B3\n"
            "1: mul %B2, %B3\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A2, %A3\n\t" "mov %1, r1\n\t"
            "mul %B2, %A3\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "mul %A2, %B3\n\t" "add %1, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "lsl %1\n\t" "adc %A0, r1\n\t" "adc %B0, r1"
            : "+&r"(sum), "=&r"(below) : "r"(rise), "r"(fraction));
    return sum;
#else
    return left + ((((int32_t)rise * (int32_t)fraction) + 32768) >> 16);
#endif
}
