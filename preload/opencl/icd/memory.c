#include "preload/opencl/icd/memory.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/enqueue.h"
#include "preload/opencl/icd/platform.h"
#include "preload/opencl/place/store.h"

static void destroy(struct object *object)
{
    object_release(memory_finish((struct memory *)object));
    free(object->handle);
}

static const struct object_class memory_class = {OBJECT_MEMORY, .destroy = destroy};

static void end(struct handle *handle)
{
    cl_mem memory = (cl_mem)handle, parent = memory->parent;
    leftovers_add_memory(&memory->engine);
    handle->context->offer->released_bytes += memory->charged;
    handle->context->offer->memory_bytes -= memory->charged;
    object_release(&memory->engine);
    handle_drop(parent);
}

cl_int icd_memory_create(cl_context context, cl_mem parent, cl_mem *memory)
{
    *memory = NULL;
    if (icd_context_is_lost(context))
        return ERROR_SERVER_LOST;
    if (!(*memory = handle_create(HANDLE_MEMORY, sizeof **memory, context, end)))
        return CL_OUT_OF_HOST_MEMORY;
    handle_hold(parent);
    (*memory)->parent = parent;
    memory_init(&(*memory)->engine, &context->engine, parent ? &parent->engine : NULL, false);
    object_register(&(*memory)->engine.object, &memory_class, *memory);
    return CL_SUCCESS;
}

bool icd_memory_fits(cl_mem memory)
{
    const struct device_list *devices = &memory->handle.context->devices;
    for (cl_uint i = 0; i < devices->count; i++)
        if (memory->engine.shape.size <= devices->items[i]->largest_allocation)
            return true;
    return false;
}

cl_int icd_memory_check_host(cl_mem_flags flags, const void *host)
{
    bool wanted = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    return wanted == (host != NULL) ? CL_SUCCESS : CL_INVALID_HOST_PTR;
}

/* Into the checkpoint, from where they go up when they are first needed. */
static bool store_contents(struct memory *root, void *host, struct pitches pitches)
{
    const struct shape *shape = &root->shape;
    struct pitches tight = mappings_pitches(shape, (struct pitches){0});
    if (engine.outage_seconds == 0 ||
        (shape_is_image(shape) && (pitches.row != tight.row || pitches.slice != tight.slice)) ||
        host_store.move(&host_store, root, memory_range(root), host, FROM_HOST) != CL_SUCCESS)
        return false;
    coherence_local_write(root, memory_range(root));
    return true;
}

static cl_int write_contents(cl_mem root, void *host, struct pitches pitches)
{
    const struct shape *shape = &root->engine.shape;
    struct command command = {
        .type = shape_is_image(shape) ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_WRITE_BUFFER,
        .blocking = true,
        .transfer = {.from = {.row_pitch = pitches.row, .slice_pitch = pitches.slice},
                     .to.memory = root,
                     .region = {shape->size, 1, 1},
                     .host = host},
    };
    if (shape_is_image(shape))
        memcpy(command.transfer.region, shape->bounds, sizeof shape->bounds);
    cl_context context = root->handle.context;
    cl_int status;
    cl_command_queue queue =
        icd_table.clCreateCommandQueue(context, context->devices.items[0], 0, &status);
    if (queue)
        status = enqueue_valid(queue, &command, command.type, (struct wait_list){0}, NULL);
    handle_drop(queue);
    return status;
}

/* A context that is idle has not yet told the server of its releases. */
static void free_released(void)
{
    size_t count;
    AUTO_FREE void **all = object_list(&memory_class, &count);
    for (size_t i = 0; i < count; i++) {
        AUTO_RELEASE struct memory *memory = all[i];
        if (!memory->remote.name || memory_is_wanted(memory->root))
            continue;
        context_take_turn(memory->context);
        leftovers_set_aside(memory->context);
        context_end_turn(memory->context);
    }
}

/* The server makes its copy only at the first use, so what it would refuse is refused here. */
static cl_int charge(cl_mem root)
{
    struct offer *offer = root->handle.context->offer;
    uint64_t limit = offer->welcome->limits->memory_bytes;
    root->charged = root->engine.shape.size;
    offer->memory_bytes += root->charged;
    if (!limit)
        return CL_SUCCESS;
    if (offer->memory_bytes + offer->released_bytes > limit &&
        atomic_exchange(&offer->released_bytes, 0))
        free_released();
    if (offer->memory_bytes <= limit)
        return CL_SUCCESS;
    log_warn("server %s allows a client only %ju bytes of memory", offer->address,
             (uintmax_t)limit);
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_int icd_memory_fill(cl_mem root, void *host, struct pitches pitches)
{
    if (root->engine.shape.flags & CL_MEM_USE_HOST_PTR) {
        root->host = host;
        root->host_pitches = pitches;
    }
    cl_int status = charge(root);
    if (status != CL_SUCCESS || !host || store_contents(&root->engine, host, pitches))
        return status;
    return write_contents(root, host, pitches);
}

static cl_int init_buffer(cl_mem buffer, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status = shape_init_buffer(&buffer->engine.shape, flags, size);
    if (status == CL_SUCCESS)
        status =
            icd_memory_fits(buffer) ? icd_memory_check_host(flags, host) : CL_INVALID_BUFFER_SIZE;
    return status == CL_SUCCESS ? icd_memory_fill(buffer, host, (struct pitches){0}) : status;
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (properties && *properties)
        return handle_result(NULL, CL_INVALID_PROPERTY, status_out);

    cl_mem buffer;
    cl_int status = icd_memory_create(context, NULL, &buffer);
    if (status == CL_SUCCESS) {
        buffer->has_properties = properties;
        status = init_buffer(buffer, flags, size, host);
    }
    return handle_result(buffer, status, status_out);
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
    cl_int status =
        shape_init_sub_buffer(&view->engine.shape, &view->parent->engine.shape, flags, region);
    if (status != CL_SUCCESS)
        return status;
    const struct device_list *devices = &view->handle.context->devices;
    bool aligned = false;
    for (cl_uint i = 0; i < devices->count; i++)
        aligned |= region->origin % devices->items[i]->alignment == 0;
    return aligned ? CL_SUCCESS : CL_MISALIGNED_SUB_BUFFER_OFFSET;
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *status_out)
{
    if (!handle_is(buffer, HANDLE_MEMORY))
        return handle_result(NULL, CL_INVALID_MEM_OBJECT, status_out);

    cl_mem view;
    cl_int status = icd_memory_create(buffer->handle.context, buffer, &view);
    if (status == CL_SUCCESS)
        status = init_sub_buffer(view, flags, type == CL_BUFFER_CREATE_TYPE_REGION ? region : NULL);
    return handle_result(view, status, status_out);
}

static cl_int get_info(cl_mem memory, cl_mem_info name, size_t room, void *value, size_t *size)
{
    static const cl_mem_properties no_properties;
    struct query query = {room, value, size};
    if (!handle_is(memory, HANDLE_MEMORY))
        return CL_INVALID_MEM_OBJECT;

    const struct shape *shape = &memory->engine.shape;
    char *host = icd_memory_root(memory)->host;
    switch (name) {
    case CL_MEM_TYPE:
        return QUERY_VALUE(query, cl_mem_object_type, shape->type);
    case CL_MEM_FLAGS:
        return QUERY_VALUE(query, cl_mem_flags, shape->flags);
    case CL_MEM_SIZE:
        return QUERY_VALUE(query, size_t, shape->size);
    case CL_MEM_HOST_PTR:
        return QUERY_VALUE(query, void *, host ? host + shape->offset : NULL);
    case CL_MEM_MAP_COUNT:
        return QUERY_VALUE(query, cl_uint, mappings_count(&memory->engine));
    case CL_MEM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, memory->handle.references);
    case CL_MEM_CONTEXT:
        return QUERY_VALUE(query, cl_context, memory->handle.context);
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
    return handle_retain(memory, HANDLE_MEMORY);
}

static cl_int release(cl_mem memory)
{
    return handle_release(memory, HANDLE_MEMORY);
}

static cl_int set_destructor(cl_mem memory, void (*function)(cl_mem, void *), void *data)
{
    return handle_add_destructor(memory, HANDLE_MEMORY, (handle_destructor *)function, data);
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
