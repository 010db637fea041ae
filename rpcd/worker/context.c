#include "rpcd/worker/context.h"

#include "rpcd/worker/info.h"

static bool includes(const struct devices *devices, cl_device_id id)
{
    for (cl_uint i = 0; i < devices->count; i++) {
        if (devices->ids[i] == id)
            return true;
    }
    return false;
}

cl_int context_pick_devices(struct session *session, const struct devices *among,
                            const uint32_t *indices, size_t count, struct devices *picked)
{
    const struct devices *all = session->devices;
    *picked = (struct devices){.platform = all->platform};
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= all->count || !includes(among, all->ids[indices[i]]) ||
            includes(picked, all->ids[indices[i]]))
            return session_fail(session, CL_INVALID_DEVICE,
                                "device %u is unknown here, or repeated", indices[i]);
        picked->ids[picked->count++] = all->ids[indices[i]];
    }
    return CL_SUCCESS;
}

cl_int context_find_for_new(struct session *session, uint64_t id, uint64_t context_id,
                            struct context **context)
{
    cl_int code = session_find(session, context_id, OBJECT_CONTEXT, context);
    return code != CL_SUCCESS ? code : session_check_new(session, id);
}

static void destroy_context(void *object)
{
    clReleaseContext(((struct context *)object)->handle);
}

cl_int context_create(struct session *session, const Wire__CreateContext *request)
{
    struct devices devices;
    cl_int code = session_check_new(session, request->id);
    if (code == CL_SUCCESS)
        code = context_pick_devices(session, session->devices, request->devices, request->n_devices,
                                    &devices);
    if (code != CL_SUCCESS)
        return code;
    if (devices.count == 0)
        return session_fail(session, CL_INVALID_VALUE, "a context needs a device");
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)devices.platform, 0};
    cl_context handle = clCreateContext(properties, devices.count, devices.ids, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return code;

    struct context *context = object_new(OBJECT_CONTEXT, sizeof *context, destroy_context);
    context->handle = handle;
    context->devices = devices;
    cl_device_type type = 0;
    info_get(&(struct subject){ABOUT_DEVICE, .device = devices.ids[0]}, CL_DEVICE_TYPE, &type,
             sizeof type);
    context->is_cpu = type & CL_DEVICE_TYPE_CPU;
    object_table_add(&session->objects, request->id, context);
    return CL_SUCCESS;
}

static void destroy_queue(void *object)
{
    struct queue *queue = object;
    clReleaseCommandQueue(queue->handle);
    object_release(queue->context);
}

cl_int context_create_queue(struct session *session, const Wire__CreateQueue *request)
{
    struct context *context;
    struct devices one;
    cl_int code = context_find_for_new(session, request->id, request->context, &context);
    if (code == CL_SUCCESS)
        code = context_pick_devices(session, &context->devices, &request->device, 1, &one);
    if (code != CL_SUCCESS)
        return code;
    cl_command_queue handle =
        clCreateCommandQueue(context->handle, one.ids[0], CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS)
        return code;

    struct queue *queue = object_new(OBJECT_QUEUE, sizeof *queue, destroy_queue);
    queue->context = object_retain(context);
    queue->handle = handle;
    info_get(&(struct subject){ABOUT_DEVICE, .device = one.ids[0]}, CL_DEVICE_LOCAL_MEM_SIZE,
             &queue->local_memory_bytes, sizeof queue->local_memory_bytes);
    object_table_add(&session->objects, request->id, queue);
    return CL_SUCCESS;
}

static void destroy_sampler(void *object)
{
    struct sampler *sampler = object;
    /* PoCL does not hold a sampler for a pending launch. */
    timeline_finish(sampler->session);
    clReleaseSampler(sampler->handle);
    object_release(sampler->context);
}

cl_int context_create_sampler(struct session *session, const Wire__CreateSampler *request)
{
    struct context *context;
    cl_int code = context_find_for_new(session, request->id, request->context, &context);
    if (code != CL_SUCCESS)
        return code;
    cl_sampler handle =
        clCreateSampler(context->handle, request->normalized_coordinates ? CL_TRUE : CL_FALSE,
                        request->addressing_mode, request->filter_mode, &code);
    if (code != CL_SUCCESS)
        return code;

    struct sampler *sampler = object_new(OBJECT_SAMPLER, sizeof *sampler, destroy_sampler);
    sampler->session = session;
    sampler->context = object_retain(context);
    sampler->handle = handle;
    object_table_add(&session->objects, request->id, sampler);
    return CL_SUCCESS;
}
