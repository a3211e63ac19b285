/* The type that a value had before it was widened: an 8-bit chip works on no more bytes than that has. */
#define GN_S16 0u
#define GN_U16 1u
#define GN_S32 2u

#if GN_AVR_ASSEMBLY
#define GN_LESS(k, is_wide) "subi %A[x], lo8(" k ")\n\t" "sbci %B[x], hi8(" k ")\n\t" \
    ".if " is_wide "\n\t" "sbci %C[x], hlo8(" k ")\n\t" "sbci %D[x], hhi8(" k ")\n\t" ".endif\n\t"
#define GN_LOAD(k) "ldi %A[x], lo8(" k ")\n\t" ".if %[span] > 255\n\t" "ldi %B[x], hi8(" k ")\n\t" ".endif\n\t" \
    ".if %[span] > 65535\n\t" "ldi %C[x], hlo8(" k ")\n\t" "ldi %D[x], hhi8(" k ")\n\t" ".endif\n\t"
/* Subtracting high + 1 tests the top. Adding span + 1 then tests the bottom, and leaves the offset. */
#define GN_CLAMP(if_held) GN_LESS("%[high] + 1", "%[wide]") "brbc %[less], 1f\n\t" \
    GN_LESS("-1 - %[span]", "%[wide]") "brcc 3f\n\t" GN_LOAD("0") "rjmp 2f\n" \
    "1: " GN_LOAD("%[span]") "2: " if_held "3:\n\t"
#define GN_LIMITS [high] "n"(high), [span] "n"(high - low), [wide] "n"(type == GN_S32), [less] "n"((type == GN_U16) ? 0 : 4)
#define GN_RETURN_OFFSET(...) \
    if (type == GN_S32) { \
        int32_t x = value; \
        __asm__(__VA_ARGS__); \
        return ((high - low) > 65535) ? x : (((high - low) > 255) ? (uint16_t)x : (uint8_t)x); \
    } \
    uint16_t x = (uint16_t)value; \
    __asm__(__VA_ARGS__); \
    return ((high - low) > 255) ? x : (uint8_t)x
#endif

/* The value held within low..high, counted from low. Its type reaches beyond both. */
GN_INLINE int32_t gn_window(int32_t value, uint8_t type, int32_t low, int32_t high)
{
#if GN_AVR_ASSEMBLY
    GN_RETURN_OFFSET(GN_CLAMP("") : [x] "+d"(x) : GN_LIMITS);
#else
    const int32_t floored = (value < low) ? low : value;
    (void)type;
    return ((floored > high) ? high : floored) - low;
#endif
}
