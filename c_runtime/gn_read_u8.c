GN_INLINE uint8_t gn_read_u8(const uint8_t *constant)
{
#if defined(__AVR__)
    return (uint8_t)pgm_read_byte(constant);
#else
    return *constant;
#endif
}
