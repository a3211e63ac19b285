/* left + (right - left) * fraction / 2^16, to the nearest */
GN_INLINE uint16_t gn_between_16(uint16_t left, uint16_t right, uint16_t fraction)
{
#if GN_AVR_ASSEMBLY
    uint8_t below;
    __asm__("sub %A1, %A0\n\t" "sbc %B1, %B0\n\t" "brcc 1f\n\t" "sub %A0, %A3\n\t" "sbc %B0, %B3\n"
            "1: mul %B1, %B3\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A1, %A3\n\t" "mov %2, r1\n\t"
            "mul %B1, %A3\n\t" "add %2, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "mul %A1, %B3\n\t" "add %2, r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1\n\t"
            "lsl %2\n\t" "adc %A0, r1\n\t" "adc %B0, r1"
            : "+&r"(left), "+&r"(right), "=&r"(below) : "r"(fraction));
    return left;
#else
    /* The line never passes its end. The limit is for an analyser, which cannot see that. */
    int32_t value;
    if (left <= right) {
        const uint32_t part = (((uint32_t)(uint16_t)(right - left) * fraction) + 32768u) >> 16;
        value = (int32_t)left + (int32_t)part;
        value = (value > (int32_t)right) ? (int32_t)right : value;
    } else {
        const uint32_t part = (((uint32_t)(uint16_t)(left - right) * fraction) + 32767u) >> 16;
        value = (int32_t)left - (int32_t)part;
        value = (value < (int32_t)right) ? (int32_t)right : value;
    }
    return (uint16_t)value;
#endif
}
