/* left + rise * fraction / 2^8, to the nearest. The caller keeps 16 bits, and the assembly works out no more. */
GN_INLINE int32_t gn_blend_8(int32_t left, int16_t rise, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    uint16_t sum = (uint16_t)left;
    __asm__("mulsu %B1, %2\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A1, %2\n\t" "lsl r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "+&r"(sum) : "a"(rise), "a"(fraction));
    return sum;
#else
    return left + ((((int32_t)rise * (int32_t)fraction) + 128) >> 8);
#endif
}
