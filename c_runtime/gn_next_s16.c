/* Reads a member of a row. The members are read in order, so an AVR only has to follow the cursor. */
GN_INLINE int16_t gn_next_s16(const int16_t *member, const void **cursor)
{
#if GN_AVR_ASSEMBLY
    int16_t value;
    (void)member;
    __asm__("lpm %A0, Z+\n\t" "lpm %B0, Z+" : "=r"(value), "+z"(*cursor));
    return value;
#else
    (void)cursor;
    return gn_read_s16(member);
#endif
}
