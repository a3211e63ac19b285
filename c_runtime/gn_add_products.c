/* Two of gn_add_product() in one. */
GN_INLINE int32_t gn_add_products(int32_t sum, uint8_t a, int32_t a_weight, uint8_t b, int32_t b_weight)
{
#if GN_AVR_ASSEMBLY
    uint16_t total = (uint16_t)sum;
    uint8_t byte;
    __asm__(GN_ADD_TIMES("%2", "%3") GN_ADD_TIMES("%4", "%5") "clr r1"
            : "+&r"(total), "=&d"(byte) : "r"(a), "n"(a_weight), "r"(b), "n"(b_weight));
    return total;
#else
    return gn_add_product(gn_add_product(sum, a, a_weight), b, b_weight);
#endif
}
