/* As gn_window(), and sets a bit of the flags if the value lay outside least..most, which low..high encloses. */
GN_INLINE int32_t gn_watch(int32_t value, uint8_t type, int32_t low, int32_t high, int32_t least, int32_t most, uint8_t *flags, uint8_t bit)
{
#if GN_AVR_ASSEMBLY
    GN_RETURN_OFFSET(GN_LESS("%[most] + 1", "%[wide]") GN_LESS("-1 - %[inner]", "%[wide]") "brcc 4f\n\t"
                     "ori %[flags], %[bit]\n\t" GN_LESS("-(%[least])", "%[wide]") GN_CLAMP("") "rjmp 5f\n"
                     "4: " GN_LESS("-%[margin]", "%[span] > 65535") "5:"
                     : [x] "+d"(x), [flags] "+d"(*flags)
                     : GN_LIMITS, [bit] "n"(bit), [least] "n"(least), [most] "n"(most), [inner] "n"(most - least), [margin] "n"(least - low));
#else
    if ((value < least) || (value > most)) {
        *flags |= bit;
    }
    return gn_window(value, type, low, high);
#endif
}
