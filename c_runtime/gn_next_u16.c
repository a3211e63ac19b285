/* Reads a member of a row. The members are read in order, so an AVR only has to follow the cursor. */
GN_INLINE uint16_t gn_next_u16(const uint16_t *member, const void **cursor)
{
#if GN_AVR_ASSEMBLY
    uint16_t value;
    (void)member;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+" : "=r"(value), "+z"(*cursor));
    return value;
#else
    (void)cursor;
    return gn_read_u16(member);
#endif
}
