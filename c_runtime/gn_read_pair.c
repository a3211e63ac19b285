#if GN_AVR_ASSEMBLY
/* Returns an entry of 16 bits, and gives the rise to the next. */
GN_INLINE uint16_t gn_read_pair(const void *entry, int16_t *rise)
{
    uint16_t left;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+\n\t" "lpm %A1, Z+\n\t" "lpm %B1, Z\n\t" "sub %A1, %A0\n\t" "sbc %B1, %B0"
            : "=&r"(left), "=&r"(*rise), "+z"(entry));
    return left;
}
#endif
