#if defined(__AVR__)
#include <avr/pgmspace.h>
#define GN_FLASH PROGMEM /* or start-up would copy every table to RAM */
#else
#define GN_FLASH
#endif

/* Assembly gives the same bits as the C beside it. Define GN_PORTABLE to do without. */
#if defined(__AVR_HAVE_MUL__) && defined(__GNUC__) && !defined(GN_PORTABLE)
#define GN_AVR_ASSEMBLY 1
#else
#define GN_AVR_ASSEMBLY 0
#endif

#if defined(__GNUC__)
#define GN_INLINE static inline __attribute__((always_inline, unused))
#else
#define GN_INLINE static inline
#endif

/* C99 leaves it to the compiler whether >> keeps the sign. This fails to compile where it does not. */
typedef char gn_shift_keeps_the_sign[((-2 >> 1) == -1) ? 1 : -1];
