#include "tests/fuzz/invent.h"

#include "common/macros.h"

#include <stdbool.h>
#include <string.h>

uint8_t invent_byte(struct supply *supply)
{
    if (supply->left == 0)
        return 0;
    supply->left--;
    return *supply->bytes++;
}

static uint64_t invent_number(struct supply *supply)
{
    uint8_t first = invent_byte(supply);
    if (first < 0xc0)
        return first % 32;
    uint8_t second = invent_byte(supply);
    if (first < 0xd0)
        return 0x1000u + (first % 2u << 8) + second; /* OpenCL's enumerations */
    if (first < 0xe0)
        return (uint64_t)second << first % 16;
    return (first < 0xf0 ? UINT64_C(1) << second % 64 : 0) - first % 16;
}

static ProtobufCBinaryData invent_bytes(struct supply *supply)
{
    ProtobufCBinaryData bytes = {.len = invent_byte(supply) % 20};
    bytes.data = calloc(bytes.len + 1, 1);
    for (size_t i = 0; i < bytes.len; i++)
        bytes.data[i] = invent_byte(supply);
    return bytes;
}

/* Returns the value's size. */
static size_t invent_value(struct supply *supply, const ProtobufCFieldDescriptor *field,
                           void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        *(void **)value = invent_message(supply, field->descriptor);
        return sizeof(void *);
    case PROTOBUF_C_TYPE_STRING:
        *(void **)value = invent_bytes(supply).data;
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)value = invent_bytes(supply);
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_UINT64:
        *(uint64_t *)value = invent_number(supply);
        return sizeof(uint64_t);
    default:
        *(uint32_t *)value = (uint32_t)invent_number(supply);
        return sizeof(uint32_t);
    }
}

static void invent_field(struct supply *supply, const ProtobufCFieldDescriptor *field,
                         char *message)
{
    void *value = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = *(size_t *)quantifier = invent_byte(supply) % 6;
        char *item = *(void **)value = calloc(count + 1, sizeof(ProtobufCBinaryData));
        while (count-- > 0)
            item += invent_value(supply, field, item);
    } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        *(uint32_t *)quantifier = field->id;
        invent_value(supply, field, value);
    } else if (field->type != PROTOBUF_C_TYPE_MESSAGE || invent_byte(supply) != 0xff) {
        invent_value(supply, field, value);
    }
}

/* Our messages have one oneof at most, and it comes last. */
void *invent_message(struct supply *supply, const ProtobufCMessageDescriptor *type)
{
    void *message = malloc(type->sizeof_message);
    protobuf_c_message_init(type, message);
    unsigned plain = 0;
    while (plain < type->n_fields && !(type->fields[plain].flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
        invent_field(supply, &type->fields[plain++], message);
    if (plain < type->n_fields) {
        unsigned chosen = plain + invent_byte(supply) % (type->n_fields - plain + 1);
        if (chosen < type->n_fields)
            invent_field(supply, &type->fields[chosen], message);
    }
    return message;
}
