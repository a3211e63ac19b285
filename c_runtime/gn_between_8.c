/* left + (right - left) * fraction / 2^8, to the nearest */
GN_INLINE uint16_t gn_between_8(uint16_t left, uint16_t right, uint8_t fraction)
{
#if GN_AVR_ASSEMBLY
    __asm__("sub %A1, %A0\n\t" "sbc %B1, %B0\n\t" "brcc 1f\n\t" "sub %B0, %2\n"
            "1: mul %B1, %2\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %A1, %2\n\t" "lsl r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "+&r"(left), "+&r"(right) : "r"(fraction));
    return left;
#else
    /* The line never passes its end. The limit is for an analyser, which cannot see that. */
    int32_t value;
    if (left <= right) {
        const uint32_t part = (((uint32_t)(uint16_t)(right - left) * fraction) + 128u) >> 8;
        value = (int32_t)left + (int32_t)part;
        value = (value > (int32_t)right) ? (int32_t)right : value;
    } else {
        const uint32_t part = (((uint32_t)(uint16_t)(left - right) * fraction) + 127u) >> 8;
        value = (int32_t)left - (int32_t)part;
        value = (value < (int32_t)right) ? (int32_t)right : value;
    }
    return (uint16_t)value;
#endif
}
