/* Returns entry[0], and gives the rise to entry[1], which fits 16 bits. */
GN_INLINE int32_t gn_read_rise(const int32_t *entry, int16_t *rise)
{
#if GN_AVR_ASSEMBLY
    int32_t left;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+\n\t" "lpm %C0, Z+\n\t" "lpm %D0, Z+\n\t"
            "lpm %A1, Z+\n\t" "lpm %B1, Z\n\t" "sub %A1, %A0\n\t" "sbc %B1, %B0"
            : "=&r"(left), "=&r"(*rise), "+z"(entry));
#else
    const int32_t left = gn_read_s32(entry);
    *rise = (int16_t)(gn_read_s32(&entry[1]) - left);
#endif
    return left;
}
