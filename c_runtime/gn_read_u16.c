GN_INLINE uint16_t gn_read_u16(const uint16_t *constant)
{
#if defined(__AVR__)
    return (uint16_t)pgm_read_word(constant);
#else
    return *constant;
#endif
}
