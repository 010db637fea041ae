#include "rpcd/worker/allocate.h"

#include "common/log.h"
#include "common/options.h"

static void *or_end(void *memory)
{
    if (memory)
        return memory;
    log_warn("a worker is out of memory");
    _exit(STATUS_FAILED);
}

void *allocate(size_t count, size_t size)
{
    return or_end(calloc(MAX(count, 1), size));
}

void *allocate_in(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(MAX(count, 1), size, &bytes))
        bytes = SIZE_MAX;
    return or_end(arena_allocate(arena, bytes));
}

void *allocate_message(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = allocate_in(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}
