/* A frame is END, a kind, a sequence number, a payload, the CRC-32 of those three, END. Numbers are
 * little-endian. A request carries all that its answer depends on, so it is safe to repeat one. */
#define GN_END 0xC0u
#define GN_PAUSE 0xC1u /* echoed at once, which tells the host that all before it has been read */
#define GN_ESCAPE 0xC2u
#define GN_ESCAPED_BIT 0x20u

#define GN_HELLO 0x48u
#define GN_RUN 0x52u
#define GN_REPLY_BIT 0x20u

#define GN_HEAD_BYTES 2u
#define GN_CRC_BYTES 4u
#define GN_CRC_START 0xFFFFFFFFu
#define GN_CRC_RESIDUE 0xDEBB20E3u /* what is left after any bytes and then their own CRC */

typedef struct {
    void (*send)(uint8_t byte);
    uint32_t crc;
} gn_reply;

static void gn_call_model(const uint8_t *vector, gn_reply *reply);

static uint32_t gn_crc(uint32_t crc, uint8_t byte)
{
    crc ^= byte;
    for (uint8_t bit = 0u; bit < 8u; bit++) {
        crc = (crc & 1u) != 0u ? (crc >> 1) ^ 0xEDB88320u : crc >> 1;
    }
    return crc;
}

static uint32_t gn_take(const uint8_t *bytes, uint8_t size)
{
    uint32_t value = 0u;
    for (; size > 0u; size--) {
        value = (value << 8) | bytes[size - 1u];
    }
    return value;
}

static void gn_put(gn_reply *reply, uint32_t value, uint8_t size)
{
    for (; size > 0u; size--) {
        uint8_t byte = (uint8_t)value;
        value >>= 8;
        reply->crc = gn_crc(reply->crc, byte);
        /* Consoles translate line ends, and swallow XON and XOFF. */
        if ((byte >= GN_END && byte <= GN_ESCAPE) || byte == 0x0Au || byte == 0x0Du || byte == 0x11u || byte == 0x13u) {
            reply->send(GN_ESCAPE);
            byte = (uint8_t)(byte ^ GN_ESCAPED_BIT);
        }
        reply->send(byte);
    }
}

/* A frame that is damaged, or is no request, gets no answer. */
static void gn_answer(const uint8_t *frame, uint16_t length, void (*send)(uint8_t byte))
{
    uint32_t crc = GN_CRC_START;
    for (uint16_t at = 0u; at < length; at++) {
        crc = gn_crc(crc, frame[at]);
    }
    if (length < GN_HEAD_BYTES + GN_CRC_BYTES || crc != GN_CRC_RESIDUE || (frame[0] != GN_HELLO && frame[0] != GN_RUN)) {
        return;
    }

    gn_reply reply;
    reply.send = send;
    reply.crc = GN_CRC_START;
    send(GN_END);
    gn_put(&reply, (uint8_t)(frame[0] | GN_REPLY_BIT), 1u);
    gn_put(&reply, frame[1], 1u);
    if (frame[0] == GN_HELLO) {
        gn_put(&reply, GN_PROTOCOL, 1u);
        gn_put(&reply, GN_FINGERPRINT, 4u);
        gn_put(&reply, GN_LAYOUT, 4u);
        gn_put(&reply, GN_SELF_TEST, 1u);
    } else {
        for (uint16_t at = GN_HEAD_BYTES; at + GN_VECTOR_BYTES + GN_CRC_BYTES <= length; at = (uint16_t)(at + GN_VECTOR_BYTES)) {
            gn_call_model(&frame[at], &reply);
        }
    }
    gn_put(&reply, ~reply.crc, GN_CRC_BYTES);
    send(GN_END);
}

static void gn_receive(gn_receiver *agent, uint8_t byte, void (*send)(uint8_t byte))
{
    if (byte == GN_PAUSE) {
        send(GN_PAUSE);
    } else if (byte == GN_ESCAPE) {
        agent->flip = GN_ESCAPED_BIT;
    } else {
        if (byte == GN_END) {
            if (agent->length <= sizeof agent->frame) {
                gn_answer(agent->frame, agent->length, send);
            }
            agent->length = 0u;
        } else if (agent->length < sizeof agent->frame) {
            agent->frame[agent->length] = (uint8_t)(byte ^ agent->flip);
            agent->length++;
        } else {
            agent->length = (uint16_t)(sizeof agent->frame + 1u); /* too long, until the next END */
        }
        agent->flip = 0u;
    }
}
