#include "rpcd/worker/kernel.h"

#include "rpcd/worker/allocate.h"
#include "rpcd/worker/memory.h"
#include "rpcd/worker/program.h"

#define MOST_DIMENSIONS 3

struct slot {
    Wire__Parameter__Kind kind;
    uint32_t size;
    bool is_set;
    uint64_t id;     /* of the memory or sampler; 0 for a null pointer */
    uint64_t serial; /* of the object that the driver was last given */
    uint64_t local_size;
};

struct kernel {
    struct object object;
    struct program *program;
    cl_kernel handle;
    struct slot *slots;
    size_t slot_count;
};

static void destroy_kernel(void *object)
{
    struct kernel *kernel = object;
    clReleaseKernel(kernel->handle);
    object_release(kernel->program);
    free(kernel->slots);
}

cl_int kernel_create(struct session *session, const Wire__CreateKernel *request)
{
    struct program *program;
    cl_int code = program_find_built(session, request->program, &program);
    if (code == CL_SUCCESS)
        code = session_check_new(session, request->id);
    if (code != CL_SUCCESS)
        return code;
    const Wire__Kernel *signature = program_find_kernel(program, request->name);
    if (!signature)
        return session_fail(session, CL_INVALID_KERNEL_NAME, "there is no kernel \"%.200s\"",
                            request->name);
    cl_kernel handle = clCreateKernel(program->handle, request->name, &code);
    if (code != CL_SUCCESS)
        return code;

    struct kernel *kernel = object_new(OBJECT_KERNEL, sizeof *kernel, destroy_kernel);
    kernel->program = object_retain(program);
    kernel->handle = handle;
    kernel->slot_count = signature->n_parameters;
    kernel->slots = allocate(kernel->slot_count, sizeof *kernel->slots);
    for (size_t i = 0; i < kernel->slot_count; i++) {
        kernel->slots[i].kind = signature->parameters[i]->kind;
        kernel->slots[i].size = signature->parameters[i]->size;
    }
    object_table_add(&session->objects, request->id, kernel);
    return CL_SUCCESS;
}

static bool takes_buffer(const struct slot *slot)
{
    return slot->kind == WIRE__PARAMETER__KIND__GLOBAL ||
           slot->kind == WIRE__PARAMETER__KIND__CONSTANT;
}

static bool takes_image(const struct slot *slot)
{
    return slot->kind == WIRE__PARAMETER__KIND__READ_IMAGE ||
           slot->kind == WIRE__PARAMETER__KIND__WRITE_IMAGE ||
           slot->kind == WIRE__PARAMETER__KIND__READ_WRITE_IMAGE;
}

static bool suits(const struct slot *slot, const Wire__Argument *argument)
{
    switch (argument->kind_case) {
    case WIRE__ARGUMENT__KIND_MEMORY:
        return takes_buffer(slot) || takes_image(slot);
    case WIRE__ARGUMENT__KIND_SAMPLER:
        return slot->kind == WIRE__PARAMETER__KIND__SAMPLER;
    case WIRE__ARGUMENT__KIND_LOCAL_SIZE:
        return slot->kind == WIRE__PARAMETER__KIND__LOCAL;
    case WIRE__ARGUMENT__KIND_VALUE:
        return slot->kind == WIRE__PARAMETER__KIND__VALUE;
    default:
        return false;
    }
}

static cl_int bind_memory(struct session *session, struct kernel *kernel, cl_uint index,
                          struct memory **memory)
{
    struct slot *slot = &kernel->slots[index];
    cl_int code = session_find(session, slot->id, OBJECT_MEMORY, memory);
    if (code != CL_SUCCESS || slot->serial == (*memory)->object.serial)
        return code;
    if (((*memory)->pixel_size != 0) != takes_image(slot) ||
        (*memory)->context != kernel->program->context)
        return session_fail(session, CL_INVALID_MEM_OBJECT,
                            "argument %u is memory of the wrong kind or context", index);
    code = clSetKernelArg(kernel->handle, index, sizeof(cl_mem), &(*memory)->handle);
    slot->serial = code == CL_SUCCESS ? (*memory)->object.serial : 0;
    return code;
}

static cl_int bind_sampler(struct session *session, struct kernel *kernel, cl_uint index)
{
    struct slot *slot = &kernel->slots[index];
    struct sampler *sampler;
    cl_int code = session_find(session, slot->id, OBJECT_SAMPLER, &sampler);
    if (code != CL_SUCCESS || slot->serial == sampler->object.serial)
        return code;
    if (sampler->context != kernel->program->context)
        return session_fail(session, CL_INVALID_SAMPLER, "argument %u is of another context",
                            index);
    code = clSetKernelArg(kernel->handle, index, sizeof(cl_sampler), &sampler->handle);
    slot->serial = code == CL_SUCCESS ? sampler->object.serial : 0;
    return code;
}

static cl_int store_argument(struct session *session, struct kernel *kernel,
                             const Wire__Argument *argument)
{
    cl_uint index = argument->index;
    struct slot *slot = &kernel->slots[index];
    if (!suits(slot, argument))
        return session_fail(session, CL_INVALID_ARG_VALUE,
                            "argument %u is not of the kind that the kernel takes", index);
    struct memory *memory;
    switch (argument->kind_case) {
    case WIRE__ARGUMENT__KIND_MEMORY:
        slot->id = argument->memory;
        if (slot->id != 0 || takes_image(slot))
            return bind_memory(session, kernel, index, &memory);
        slot->serial = 0;
        return clSetKernelArg(kernel->handle, index, sizeof(cl_mem), NULL);
    case WIRE__ARGUMENT__KIND_SAMPLER:
        slot->id = argument->sampler;
        return bind_sampler(session, kernel, index);
    case WIRE__ARGUMENT__KIND_LOCAL_SIZE:
        slot->local_size = MIN(argument->local_size, UINT32_MAX);
        return clSetKernelArg(kernel->handle, index, (size_t)slot->local_size, NULL);
    default:
        if (argument->value.len == 0 || (slot->size && argument->value.len != slot->size))
            return session_fail(session, CL_INVALID_ARG_SIZE, "argument %u has the wrong size",
                                index);
        return clSetKernelArg(kernel->handle, index, argument->value.len, argument->value.data);
    }
}

/* Sets all that it can, and returns the last failure. */
static cl_int set_arguments(struct session *session, struct kernel *kernel,
                            const Wire__Launch *request)
{
    cl_int outcome = CL_SUCCESS;
    for (size_t i = 0; i < request->n_arguments; i++) {
        const Wire__Argument *argument = request->arguments[i];
        if (argument->index >= kernel->slot_count) {
            outcome = session_fail(session, CL_INVALID_ARG_INDEX, "the kernel has no argument %u",
                                   argument->index);
            continue;
        }
        cl_int code = store_argument(session, kernel, argument);
        kernel->slots[argument->index].is_set = code == CL_SUCCESS;
        outcome = code == CL_SUCCESS ? outcome : code;
    }
    return outcome;
}

/* The driver keeps bare handles, so each object is looked up again: it may be gone. */
static cl_int prepare_slot(struct session *session, struct queue *queue, struct kernel *kernel,
                           cl_uint index)
{
    const struct slot *slot = &kernel->slots[index];
    if (!slot->is_set)
        return session_fail(session, CL_INVALID_KERNEL_ARGS, "argument %u is not set", index);
    if (slot->id == 0)
        return CL_SUCCESS;
    if (slot->kind == WIRE__PARAMETER__KIND__SAMPLER)
        return bind_sampler(session, kernel, index) ? CL_INVALID_KERNEL_ARGS : CL_SUCCESS;
    struct memory *memory;
    if (bind_memory(session, kernel, index, &memory) != CL_SUCCESS)
        return CL_INVALID_KERNEL_ARGS;
    return memory_prepare(session, queue, memory, false);
}

static cl_int prepare_arguments(struct session *session, struct queue *queue, struct kernel *kernel)
{
    if (queue->context != kernel->program->context)
        return session_fail(session, CL_INVALID_CONTEXT, "the kernel is of another context");
    uint64_t local_bytes = 0;
    for (cl_uint i = 0; i < kernel->slot_count; i++) {
        cl_int code = prepare_slot(session, queue, kernel, i);
        if (code != CL_SUCCESS)
            return code;
        local_bytes += kernel->slots[i].local_size;
    }
    if (local_bytes > queue->local_memory_bytes)
        return session_fail(session, CL_OUT_OF_RESOURCES,
                            "the arguments need more local memory than the device has");
    return CL_SUCCESS;
}

/* `given` has `dimensions` numbers, or none. */
static bool narrow(const uint64_t *given, size_t count, size_t dimensions, size_t *sizes)
{
    for (size_t i = 0; i < count && count == dimensions; i++) {
        if (__builtin_add_overflow(given[i], 0, &sizes[i]))
            return false;
    }
    return count == 0 || count == dimensions;
}

static cl_int enqueue(struct session *session, struct kernel *kernel, const Wire__Launch *request)
{
    size_t dimensions = request->n_global_size;
    size_t global[MOST_DIMENSIONS], local[MOST_DIMENSIONS], offset[MOST_DIMENSIONS];
    if (dimensions > MOST_DIMENSIONS)
        return CL_INVALID_WORK_DIMENSION;
    if (!narrow(request->global_size, dimensions, dimensions, global))
        return CL_INVALID_GLOBAL_WORK_SIZE;
    if (!narrow(request->local_size, request->n_local_size, dimensions, local))
        return CL_INVALID_WORK_GROUP_SIZE;
    if (!narrow(request->global_offset, request->n_global_offset, dimensions, offset))
        return CL_INVALID_GLOBAL_OFFSET;

    struct queue *queue;
    cl_int code = timeline_begin(session, &queue);
    if (code == CL_SUCCESS)
        code = prepare_arguments(session, queue, kernel);
    if (code != CL_SUCCESS)
        return code;
    struct work work = {.is_launch = true};
    timeline_suspect(session);
    code = clEnqueueNDRangeKernel(queue->handle, kernel->handle, (cl_uint)dimensions,
                                  request->n_global_offset ? offset : NULL, global,
                                  request->n_local_size ? local : NULL, 0, NULL, &work.event);
    timeline_leave_driver(&session->timeline);
    if (code != CL_SUCCESS)
        return code;
    timeline_add(session, work);
    atomic_fetch_add_explicit(&session->launches, 1, memory_order_relaxed);
    return CL_SUCCESS;
}

static void spoil_unless_read_only(struct session *session, uint64_t id)
{
    const struct object *object = object_table_find(&session->objects, id);
    if (!object || object->kind != OBJECT_MEMORY ||
        !(((const struct memory *)object)->flags & CL_MEM_READ_ONLY))
        memory_spoil(session, id);
}

static void spoil_outputs(struct session *session, const struct kernel *kernel,
                          const Wire__Launch *request)
{
    /* Without the kernel, there is no telling what earlier launches named as its arguments. */
    if (!kernel && !session->command->confirm)
        memory_spoil_all(session);
    for (size_t i = 0; kernel && i < kernel->slot_count; i++)
        spoil_unless_read_only(session, kernel->slots[i].id);
    for (size_t i = 0; i < request->n_arguments; i++) {
        if (request->arguments[i]->kind_case == WIRE__ARGUMENT__KIND_MEMORY)
            spoil_unless_read_only(session, request->arguments[i]->memory);
    }
}

cl_int kernel_launch(struct session *session, const Wire__Launch *request)
{
    struct kernel *kernel;
    cl_int code = session_find(session, request->kernel, OBJECT_KERNEL, &kernel);
    if (code == CL_SUCCESS)
        code = set_arguments(session, kernel, request);
    if (request->n_global_size == 0)
        return code;
    if (code == CL_SUCCESS)
        code = enqueue(session, kernel, request);
    if (code != CL_SUCCESS)
        spoil_outputs(session, kernel, request);
    return code;
}
