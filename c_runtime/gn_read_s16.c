GN_INLINE int16_t gn_read_s16(const int16_t *constant)
{
#if defined(__AVR__)
    return (int16_t)pgm_read_word(constant);
#else
    return *constant;
#endif
}
