#include "preload/opencl/remote/memory.h"

#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/map.h"
#include "preload/opencl/remote/session.h"
#include "preload/opencl/remote/submit.h"

static void destroy(struct object *object)
{
    cl_mem memory = (cl_mem)object;
    map_forget_all(memory);
    if (!(memory->shape.flags & CL_MEM_USE_HOST_PTR))
        free(memory->host);
    object->session->memory_bytes -= memory->charged;
    object_drop(memory->parent);
}

cl_int memory_create(cl_context context, cl_mem parent, cl_mem *memory)
{
    *memory = NULL;
    cl_int status = session_await_welcome(context->object.session);
    if (status != CL_SUCCESS)
        return status;
    *memory = object_create(OBJECT_MEMORY, sizeof **memory, context, destroy);
    if (!*memory)
        return CL_OUT_OF_HOST_MEMORY;
    list_init(&(*memory)->mappings);
    object_hold(parent);
    (*memory)->parent = parent;
    return CL_SUCCESS;
}

uint64_t memory_kernel_access(cl_mem memory)
{
    return memory->shape.flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY |
                                  CL_MEM_KERNEL_READ_AND_WRITE);
}

bool memory_fits(cl_mem memory)
{
    const struct device_list *devices = &memory->object.context->devices;
    for (cl_uint i = 0; i < devices->count; i++)
        if (memory->shape.size <= devices->items[i]->largest_allocation)
            return true;
    return false;
}

cl_int memory_check_host(cl_mem_flags flags, const void *host)
{
    bool wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    return wanted == (host != NULL) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

void *memory_host(cl_mem memory)
{
    char *host = memory_root(memory)->host;
    return host ? host + memory->shape.offset : NULL;
}

/* Creation gets no reply, so what the server would refuse is refused here. */
static cl_int charge(cl_mem memory)
{
    struct remote_session *session = memory->object.session;
    uint64_t limit = session->welcome->limits->memory_bytes;
    uint64_t size = memory->parent ? 0 : memory->shape.size;
    if (limit && size > limit - session->memory_bytes) {
        log_write(session_log_level(session), "server %s allows a client only %ju bytes of memory",
                  session->address, (uintmax_t)limit);
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    memory->charged = size;
    session->memory_bytes += size;
    return CL_SUCCESS;
}

static cl_int write_contents(cl_mem memory, void *host)
{
    const struct shape *shape = &memory->shape;
    struct command command = {
        .type = shape_is_image(shape) ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_WRITE_BUFFER,
        .transfer = {.from = {.row_pitch = memory->host_row_pitch,
                              .slice_pitch = memory->host_slice_pitch},
                     .to.memory = memory,
                     .region = {shape->size, 1, 1},
                     .host = host},
    };
    if (shape_is_image(shape))
        memcpy(command.transfer.region, shape->bounds, sizeof shape->bounds);

    cl_context context = memory->object.context;
    struct submission submission = {.context = context, .command = &command};
    cl_int status = context_queue(context, context->devices.items[0], &submission.server_queue);
    return status == CL_SUCCESS ? submit(&submission) : status;
}

cl_int memory_announce(cl_mem memory, Wire__Command *command, uint64_t *id, void *host)
{
    cl_int status = charge(memory);
    if (status == CL_SUCCESS)
        status = context_announce(memory, command, id);
    if (status == CL_SUCCESS && host)
        status = write_contents(memory, host);
    if (memory->shape.flags & CL_MEM_USE_HOST_PTR)
        memory->host = host;
    else
        memory->host_row_pitch = memory->host_slice_pitch = 0;
    return status;
}

static cl_int init_buffer(cl_mem buffer, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status = shape_init_buffer(&buffer->shape, flags, size);
    if (status == CL_SUCCESS)
        status = memory_fits(buffer) ? memory_check_host(flags, host) : CL_INVALID_BUFFER_SIZE;
    if (status != CL_SUCCESS)
        return status;
    Wire__CreateBuffer create = WIRE__CREATE_BUFFER__INIT;
    create.context = buffer->object.context->object.name;
    create.flags = memory_kernel_access(buffer);
    create.size = size;
    return memory_announce(buffer, &WIRE_COMMAND(CREATE_BUFFER, create_buffer, &create), &create.id,
                           host);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (properties && *properties)
        return object_result(NULL, CL_INVALID_PROPERTY, status_out);
    SESSION_GUARD(context->object.session);
    cl_mem buffer;
    cl_int status = memory_create(context, NULL, &buffer);
    if (status == CL_SUCCESS) {
        buffer->has_properties = properties;
        status = init_buffer(buffer, flags, size, host);
    }
    return object_result(buffer, status, status_out);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status_out)
{
    return create_buffer_with_properties(context, NULL, flags, size, host, status_out);
}

static cl_int init_sub_buffer(cl_mem view, cl_mem_flags flags, const cl_buffer_region *region)
{
    if (!region)
        return CL_INVALID_VALUE;
    cl_int status = shape_init_sub_buffer(&view->shape, &view->parent->shape, flags, region);
    if (status != CL_SUCCESS)
        return status;
    const struct device_list *devices = &view->object.context->devices;
    bool aligned = false;
    for (cl_uint i = 0; i < devices->count; i++)
        aligned |= region->origin % MAX(devices->items[i]->alignment, 1) == 0;
    if (!aligned)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;

    Wire__CreateSubBuffer create = WIRE__CREATE_SUB_BUFFER__INIT;
    create.buffer = view->parent->object.name;
    create.flags = memory_kernel_access(view);
    create.offset = region->origin;
    create.size = region->size;
    return memory_announce(view, &WIRE_COMMAND(CREATE_SUB_BUFFER, create_sub_buffer, &create),
                           &create.id, NULL);
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status_out)
{
    if (!object_is(buffer, OBJECT_MEMORY))
        return object_result(NULL, CL_INVALID_MEM_OBJECT, status_out);
    SESSION_GUARD(buffer->object.session);
    cl_mem view;
    cl_int status = memory_create(buffer->object.context, buffer, &view);
    if (status == CL_SUCCESS)
        status = init_sub_buffer(view, flags, type == CL_BUFFER_CREATE_TYPE_REGION ? region : NULL);
    return object_result(view, status, status_out);
}

static cl_int get_info(cl_mem memory, cl_mem_info name, size_t room, void *value, size_t *size)
{
    static const cl_mem_properties no_properties;
    struct query query = {room, value, size};
    if (!object_is(memory, OBJECT_MEMORY))
        return CL_INVALID_MEM_OBJECT;
    SESSION_GUARD(memory->object.session);
    const struct shape *shape = &memory->shape;
    switch (name) {
    case CL_MEM_TYPE:
        return QUERY_VALUE(query, cl_mem_object_type, shape->type);
    case CL_MEM_FLAGS:
        return QUERY_VALUE(query, cl_mem_flags, shape->flags);
    case CL_MEM_SIZE:
        return QUERY_VALUE(query, size_t, shape->size);
    case CL_MEM_HOST_PTR:
        return QUERY_VALUE(query, void *,
                           shape->flags &CL_MEM_USE_HOST_PTR ? memory_host(memory) : NULL);
    case CL_MEM_MAP_COUNT:
        return QUERY_VALUE(query, cl_uint, map_count(memory));
    case CL_MEM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, memory->object.references);
    case CL_MEM_CONTEXT:
        return QUERY_VALUE(query, cl_context, memory->object.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return QUERY_VALUE(query, cl_mem, memory->parent);
    case CL_MEM_OFFSET:
        return QUERY_VALUE(query, size_t, shape_is_image(shape) ? 0 : shape->offset);
    case CL_MEM_USES_SVM_POINTER:
        return QUERY_VALUE(query, cl_bool, CL_FALSE);
    case CL_MEM_PROPERTIES:
        return query_bytes(query, &no_properties, memory->has_properties * sizeof no_properties);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_mem memory)
{
    return object_retain(memory, OBJECT_MEMORY);
}

static cl_int release(cl_mem memory)
{
    return object_release(memory, OBJECT_MEMORY);
}

static cl_int set_destructor(cl_mem memory, void (*function)(cl_mem, void *), void *data)
{
    return object_add_destructor(memory, OBJECT_MEMORY, (object_destructor *)function, data);
}

void memory_install(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clGetMemObjectInfo = get_info;
    table->clRetainMemObject = retain;
    table->clReleaseMemObject = release;
    table->clSetMemObjectDestructorCallback = set_destructor;
}
