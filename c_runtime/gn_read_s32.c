GN_INLINE int32_t gn_read_s32(const int32_t *constant)
{
#if defined(__AVR__)
    return (int32_t)pgm_read_dword(constant);
#else
    return *constant;
#endif
}
