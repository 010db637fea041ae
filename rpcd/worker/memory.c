#include "rpcd/worker/memory.h"

#include <inttypes.h>

#define ACCESS_FLAGS \
    (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE)

/* Real kernels load a whole vector at a buffer's end. Most drivers happen to allow that, but
 * Intel's for CPUs may end the buffer at an unmapped page. This is the widest vector. A GPU gets
 * none, as it might then refuse a constant buffer of the largest size. */
#define BUFFER_SLACK 128

static void destroy_memory(void *object)
{
    struct memory *memory = object;
    /* For a pending launch, PoCL holds only such an image's buffer. */
    if (memory->is_buffer_image)
        timeline_finish(memory->session);
    clReleaseMemObject(memory->handle);
    if (!memory->parent) {
        memory->session->memory_bytes -= memory->size;
        memory->session->released_bytes += memory->size;
    }
    object_release(memory->parent);
    object_release(memory->context);
}

static struct memory *add_memory(struct session *session, uint64_t id, struct context *context,
                                 struct memory *parent, cl_mem handle, size_t size)
{
    struct memory *memory = object_new(OBJECT_MEMORY, sizeof *memory, destroy_memory);
    memory->session = session;
    memory->context = object_retain(context);
    memory->handle = handle;
    memory->size = size;
    memory->parent = parent ? object_retain(parent) : NULL;
    memory->storage = parent ? parent->storage : memory;
    memory->blank = !parent;
    session->memory_bytes += parent ? 0 : size;
    clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof memory->flags, &memory->flags, NULL);
    object_table_add(&session->objects, id, memory);
    return memory;
}

static cl_int make_room(struct session *session, uint64_t size)
{
    uint64_t limit = session->welcome->limits->memory_bytes;
    uint64_t room = limit - session->memory_bytes;
    if (size > room)
        return session_fail(session, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                            "%" PRIu64 " bytes more than the %" PRIu64
                            " in use would pass rpcd's --max-memory of %" PRIu64,
                            size, session->memory_bytes, limit);
    if (session->released_bytes > room - size)
        timeline_finish(session);
    return CL_SUCCESS;
}

cl_int memory_create_buffer(struct session *session, const Wire__CreateBuffer *request)
{
    struct context *context;
    cl_int code = context_find_for_new(session, request->id, request->context, &context);
    if (code == CL_SUCCESS)
        code = request->size ? make_room(session, request->size) : CL_INVALID_BUFFER_SIZE;
    if (code != CL_SUCCESS)
        return code;
    size_t size = (size_t)request->size;
    cl_mem_flags flags = request->flags & ACCESS_FLAGS;
    size_t padded = context->is_cpu ? MAX(size, size + BUFFER_SLACK) : size;
    cl_mem handle = clCreateBuffer(context->handle, flags, padded, NULL, &code);
    if (code == CL_INVALID_BUFFER_SIZE) /* the largest that the device allows has no room for it */
        handle = clCreateBuffer(context->handle, flags, size, NULL, &code);
    if (code == CL_SUCCESS)
        add_memory(session, request->id, context, NULL, handle, size);
    return code;
}

static cl_int create_sub_buffer(struct session *session, const Wire__CreateSubBuffer *request)
{
    struct memory *parent;
    cl_int code = session_find(session, request->buffer, OBJECT_MEMORY, &parent);
    if (code == CL_SUCCESS)
        code = session_check_new(session, request->id);
    if (code != CL_SUCCESS)
        return code;
    if (parent->parent || parent->pixel_size)
        return session_fail(session, CL_INVALID_MEM_OBJECT, "only a buffer has sub-buffers");
    if (request->size == 0)
        return CL_INVALID_BUFFER_SIZE;
    if (request->size > parent->size || request->offset > parent->size - request->size)
        return session_fail(session, CL_INVALID_VALUE, "the sub-buffer lies outside its buffer");

    cl_buffer_region region = {(size_t)request->offset, (size_t)request->size};
    cl_mem handle = clCreateSubBuffer(parent->handle, request->flags & ACCESS_FLAGS,
                                      CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    if (code == CL_SUCCESS)
        add_memory(session, request->id, parent->context, parent, handle, region.size)->offset =
            region.origin;
    return code;
}

/* Returns how many pixels the image has, or 0 if that is none or too many to count. */
static size_t measure_image(const Wire__CreateImage *request, size_t bounds[3])
{
    uint64_t wide[3] = {request->width, 1, 1};
    switch (request->image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
        break;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        wide[1] = request->array_size;
        break;
    case CL_MEM_OBJECT_IMAGE2D:
        wide[1] = request->height;
        break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
    case CL_MEM_OBJECT_IMAGE3D:
        wide[1] = request->height;
        wide[2] =
            request->image_type == CL_MEM_OBJECT_IMAGE3D ? request->depth : request->array_size;
        break;
    default:
        return 0;
    }
    size_t pixels = 1;
    for (size_t i = 0; i < 3; i++) {
        if (__builtin_mul_overflow(pixels, wide[i], &pixels))
            return 0;
        bounds[i] = (size_t)wide[i];
    }
    return pixels;
}

/* Drivers differ in what they make of fields that the type does not use, so those are 0. */
static cl_image_desc describe_image(const Wire__CreateImage *request, const size_t bounds[3],
                                    const struct memory *parent)
{
    cl_mem_object_type type = request->image_type;
    bool is_row_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    return (cl_image_desc){
        .image_type = type,
        .image_width = bounds[0],
        .image_height = is_row_array ? 1 : bounds[1],
        .image_depth = type == CL_MEM_OBJECT_IMAGE3D ? bounds[2] : 1,
        .image_array_size = is_row_array                          ? bounds[1]
                            : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? bounds[2]
                                                                  : 0,
        .image_row_pitch = parent ? (size_t)request->row_pitch : 0,
        .buffer = parent ? parent->handle : NULL,
    };
}

static cl_int find_image_parent(struct session *session, const Wire__CreateImage *request,
                                const struct context *context, struct memory **parent)
{
    *parent = NULL;
    bool needs_one = request->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    if (!request->buffer && !needs_one)
        return CL_SUCCESS;
    if (session_find(session, request->buffer, OBJECT_MEMORY, parent) != CL_SUCCESS)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    /* A 2D image may also be another view of one that is not itself a view. */
    bool can_hold = !(*parent)->pixel_size ||
                    (!needs_one && !((*parent)->parent && (*parent)->parent->pixel_size));
    if (!can_hold || (*parent)->context != context ||
        request->row_pitch > (*parent)->storage->size ||
        (!needs_one && request->image_type != CL_MEM_OBJECT_IMAGE2D))
        return session_fail(session, CL_INVALID_IMAGE_DESCRIPTOR,
                            "that memory cannot hold such an image");
    return CL_SUCCESS;
}

/* Only the driver knows the size of a pixel, so this comes after the image is made. */
static cl_int check_image_size(struct session *session, const struct memory *parent,
                               const cl_image_desc *description, size_t pixels, size_t pixel_size)
{
    size_t size, span;
    if (pixel_size == 0 || __builtin_mul_overflow(pixels, pixel_size, &size))
        return CL_INVALID_IMAGE_SIZE;
    if (!parent)
        return make_room(session, size);
    size_t row = description->image_width * pixel_size;
    size_t pitch = description->image_row_pitch ? description->image_row_pitch : row;
    size_t room = parent->pixel_size ? parent->storage->size : parent->size;
    if (pitch < row || __builtin_mul_overflow(pitch, description->image_height, &span) ||
        span > room)
        return session_fail(session, CL_INVALID_IMAGE_SIZE, "the image does not fit its buffer");
    return CL_SUCCESS;
}

static cl_int create_image(struct session *session, const Wire__CreateImage *request)
{
    struct context *context;
    struct memory *parent;
    size_t bounds[3], pixels = measure_image(request, bounds);
    cl_int code = context_find_for_new(session, request->id, request->context, &context);
    if (code == CL_SUCCESS)
        code = pixels ? find_image_parent(session, request, context, &parent)
                      : CL_INVALID_IMAGE_DESCRIPTOR;
    if (code == CL_SUCCESS && !parent)
        code = make_room(session, pixels);
    if (code != CL_SUCCESS)
        return code;

    cl_image_format format = {request->channel_order, request->channel_type};
    cl_image_desc description = describe_image(request, bounds, parent);
    cl_mem handle = clCreateImage(context->handle, request->flags & ACCESS_FLAGS, &format,
                                  &description, NULL, &code);
    if (code != CL_SUCCESS)
        return code;
    size_t pixel_size = 0;
    clGetImageInfo(handle, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, NULL);
    code = check_image_size(session, parent, &description, pixels, pixel_size);
    if (code != CL_SUCCESS) {
        clReleaseMemObject(handle);
        return code;
    }
    struct memory *image =
        add_memory(session, request->id, context, parent, handle, pixels * pixel_size);
    image->pixel_size = pixel_size;
    image->format = format;
    image->is_buffer_image = request->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    for (size_t i = 0; i < 3; i++)
        image->bounds[i] = bounds[i];
    return CL_SUCCESS;
}

static cl_int note_lost_alias(struct session *session, uint64_t parent, cl_int code)
{
    session->lost_alias |= code != CL_SUCCESS && parent != 0 && !session->command->confirm;
    return code;
}

cl_int memory_create_sub_buffer(struct session *session, const Wire__CreateSubBuffer *request)
{
    return note_lost_alias(session, request->buffer, create_sub_buffer(session, request));
}

cl_int memory_create_image(struct session *session, const Wire__CreateImage *request)
{
    return note_lost_alias(session, request->buffer, create_image(session, request));
}

static cl_int zero_buffer(const struct queue *queue, const struct memory *buffer, struct work *work)
{
    static const uint8_t zeros[16];
    size_t pattern_size = sizeof zeros;
    while (buffer->size % pattern_size != 0)
        pattern_size /= 2;
    return clEnqueueFillBuffer(queue->handle, buffer->handle, zeros, pattern_size, 0, buffer->size,
                               0, NULL, &work->event);
}

/* By a write, since drivers cannot fill every format. */
static cl_int zero_image(const struct queue *queue, const struct memory *image, struct work *work)
{
    work->staging = calloc(1, image->size);
    work->staging_size = image->size;
    if (!work->staging)
        return CL_OUT_OF_HOST_MEMORY;
    return clEnqueueWriteImage(queue->handle, image->handle, CL_FALSE, (size_t[3]){0},
                               image->bounds, 0, 0, work->staging, 0, NULL, &work->event);
}

cl_int memory_check(struct session *session, const struct memory *memory)
{
    if (!memory->storage->spoiled)
        return CL_SUCCESS;
    return session_fail(session, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                        "memory %" PRIu64 " was left undefined by a command that failed",
                        memory->object.id);
}

cl_int memory_prepare(struct session *session, struct queue *queue, struct memory *memory,
                      bool replaces)
{
    if (memory->context != queue->context)
        return session_fail(session, CL_INVALID_CONTEXT, "the memory is of another context");
    struct memory *storage = memory->storage;
    if (replaces)
        return CL_SUCCESS;
    if (storage->spoiled || !storage->blank)
        return memory_check(session, memory);

    struct work work = {0};
    cl_int code = (storage->pixel_size ? zero_image : zero_buffer)(queue, storage, &work);
    if (code != CL_SUCCESS) {
        free(work.staging);
        return code;
    }
    storage->blank = false;
    timeline_add_chore(session, work);
    return CL_SUCCESS;
}

void memory_mend(struct memory *memory)
{
    memory->storage->blank = memory->storage->spoiled = false;
}

static void spoil(struct object *object)
{
    if (object->kind == OBJECT_MEMORY)
        ((struct memory *)object)->storage->spoiled = true;
}

void memory_spoil(struct session *session, uint64_t id)
{
    if (session->command->confirm || id == 0)
        return;
    struct object *object = object_table_find(&session->objects, id);
    if (object)
        spoil(object);
    else if (session->lost_alias)
        memory_spoil_all(session);
}

void memory_spoil_all(struct session *session)
{
    object_table_visit(&session->objects, spoil);
}
