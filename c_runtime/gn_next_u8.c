/* Reads a member of a row. The members are read in order, so an AVR only has to follow the cursor. */
GN_INLINE uint8_t gn_next_u8(const uint8_t *member, const void **cursor)
{
#if GN_AVR_ASSEMBLY
    uint8_t value;
    (void)member;
    __asm__("lpm %A0, Z+" : "=r"(value), "+z"(*cursor));
    return value;
#else
    (void)cursor;
    return gn_read_u8(member);
#endif
}
