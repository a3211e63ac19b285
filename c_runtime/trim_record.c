/* CRC-16/CCITT-FALSE, a byte at a time. Bytes that are followed by their own CRC give zero. */
static uint16_t gnembed_crc(const uint8_t *bytes, uint16_t size)
{
    uint16_t crc = 0xFFFFu;
    for (uint16_t place = 0u; place < size; place++) {
        const unsigned top = ((unsigned)crc >> 8) ^ bytes[place];
        const unsigned folded = top ^ (top >> 4);
        crc = (uint16_t)(((unsigned)crc << 8) ^ (folded << 12) ^ (folded << 5) ^ folded);
    }
    return crc;
}

/* Whether memory is as it was when erased: all ones, or all zeros. */
static uint8_t gnembed_is_blank(const uint8_t *bytes, uint16_t size)
{
    uint8_t is_blank = (uint8_t)((bytes[0] == 0x00u) || (bytes[0] == 0xFFu));
    for (uint16_t place = 1u; place < size; place++) {
        if (bytes[place] != bytes[0]) {
            is_blank = 0u;
        }
    }
    return is_blank;
}
