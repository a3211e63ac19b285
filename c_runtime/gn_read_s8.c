GN_INLINE int8_t gn_read_s8(const int8_t *constant)
{
#if defined(__AVR__)
    return (int8_t)pgm_read_byte(constant);
#else
    return *constant;
#endif
}
