#if GN_AVR_ASSEMBLY
/* Interpolates in a table of 16-bit entries. The arithmetic is modular, so they may have a sign. */
GN_INLINE uint16_t gn_line_8(const void *table, uint16_t cell, uint8_t fraction)
{
    /* In a short table, the offset needs no carry. */
    const uint16_t offset = (__builtin_object_size(table, 0) <= 256u) ? (uint8_t)((uint8_t)cell * 2u) : (cell * 2u);
    const uint8_t *entry = (const uint8_t *)table + offset;
    uint16_t sum;
    uint8_t rise_low, rise_high;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+\n\t" "lpm %1, Z+\n\t" "lpm %2, Z\n\t" "sub %1, %A0\n\t" "sbc %2, %B0\n\t"
            "mulsu %2, %4\n\t" "add %A0, r0\n\t" "adc %B0, r1\n\t"
            "mul %1, %4\n\t" "lsl r0\n\t" "adc %A0, r1\n\t" "clr r1\n\t" "adc %B0, r1"
            : "=&r"(sum), "=&r"(rise_low), "=&a"(rise_high), "+z"(entry) : "a"(fraction));
    return sum;
}
#endif
