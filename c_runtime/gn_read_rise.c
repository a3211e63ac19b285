/* Returns entry[0], and gives the low 16 bits of entry[1] - entry[0]. */
GN_INLINE int32_t gn_read_rise(const int32_t *entry, uint16_t *rise)
{
#if GN_AVR_ASSEMBLY
    int32_t first;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+\n\t" "lpm %C0, Z+\n\t" "lpm %D0, Z+\n\t"
            "lpm %A1, Z+\n\t" "lpm %B1, Z\n\t" "sub %A1, %A0\n\t" "sbc %B1, %B0"
            : "=&r"(first), "=&r"(*rise), "+z"(entry));
    return first;
#else
    const int32_t first = gn_read_s32(entry);
    *rise = (uint16_t)(gn_read_s32(&entry[1]) - first);
    return first;
#endif
}
