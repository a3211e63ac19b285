/* Returns entry[0], and gives entry[1] too. */
GN_INLINE uint16_t gn_read_pair(const uint16_t *entry, uint16_t *next)
{
#if GN_AVR_ASSEMBLY
    uint16_t first;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+\n\t" "lpm %A1, Z+\n\t" "lpm %B1, Z"
            : "=&r"(first), "=&r"(*next), "+z"(entry));
    return first;
#else
    *next = gn_read_u16(&entry[1]);
    return gn_read_u16(entry);
#endif
}
