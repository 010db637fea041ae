#include "preload/opencl/layer/extension_waits.h"

#include <stdatomic.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/layer/event.h"

#define UNWRAP(...) __VA_ARGS__

/* Their parameters before the wait list, and the same as arguments. The types that our headers may
 * lack are pointers. */
#define OBJECTS \
    (cl_command_queue queue, cl_uint count, const cl_mem *objects), (queue, count, objects)
#define SEMAPHORES                                                                        \
    (cl_command_queue queue, cl_uint count, const void *objects, const cl_ulong *values), \
        (queue, count, objects, values)

#define FUNCTIONS(X)                                                                             \
    X(clEnqueueCommandBufferKHR, (cl_uint count, cl_command_queue * queues, void *commands),     \
      (count, queues, commands))                                                                 \
    X(clEnqueueAcquireExternalMemObjectsKHR, OBJECTS)                                            \
    X(clEnqueueReleaseExternalMemObjectsKHR, OBJECTS)                                            \
    X(clEnqueueAcquireVA_APIMediaSurfacesINTEL, OBJECTS)                                         \
    X(clEnqueueReleaseVA_APIMediaSurfacesINTEL, OBJECTS)                                         \
    X(clEnqueueWaitSemaphoresKHR, SEMAPHORES)                                                    \
    X(clEnqueueSignalSemaphoresKHR, SEMAPHORES)                                                  \
    X(clEnqueueMemcpyINTEL,                                                                      \
      (cl_command_queue queue, cl_bool blocking, void *to, const void *from, size_t size),       \
      (queue, blocking, to, from, size))                                                         \
    X(clEnqueueMemFillINTEL,                                                                     \
      (cl_command_queue queue, void *to, const void *pattern, size_t pattern_size, size_t size), \
      (queue, to, pattern, pattern_size, size))

#define DEFINE(...) DEFINE_WITH(__VA_ARGS__)
#define DEFINE_WITH(name, parameters, arguments)                                             \
    static void *_Atomic entry_##name;                                                       \
    static cl_int wrap_##name(UNWRAP parameters, cl_uint wait_count, const cl_event *events, \
                              cl_event *event)                                               \
    {                                                                                        \
        __typeof__(wrap_##name) *entry = entry_##name;                                       \
        struct local_waits waits;                                                            \
        cl_int status = local_waits_init(&waits, (struct wait_list){wait_count, events});    \
        if (status == CL_SUCCESS)                                                            \
            status = entry(UNWRAP arguments, waits.list.count, waits.list.events, event);    \
        local_waits_free(&waits);                                                            \
        return status;                                                                       \
    }
FUNCTIONS(DEFINE)

void *extension_waits_wrap(const char *name, void *entry)
{
    static const struct {
        const char *name;
        void *_Atomic *entry;
        void *wrapper;
    } functions[] = {
#define DESCRIBE(name, ...) {#name, &entry_##name, wrap_##name},
        FUNCTIONS(DESCRIBE)};
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
        /* A wrapper serves the first platform that is asked for it. */
        void *first = NULL;
        if (strcmp(name, functions[i].name) == 0 &&
            (atomic_compare_exchange_strong(functions[i].entry, &first, entry) || first == entry))
            return functions[i].wrapper;
    }
    return entry;
}
