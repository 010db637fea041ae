#include <stdlib.h>

#include "common/macros.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/mappings.h"
#include "preload/opencl/engine/objects.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/place/upload.h"
#include "preload/opencl/state/memory.h"

/* How the program made a memory object, whichever call it used. */
struct creation {
    cl_context context;
    cl_mem parent;
    cl_mem_flags flags;
    void *host;
    size_t size;                    /* a buffer */
    const cl_buffer_region *region; /* a sub-buffer */
    const cl_image_format *format;  /* an image */
    const cl_image_desc *description;
    bool has_properties;
};

static cl_int retain_handle(void *handle)
{
    return local_driver.clRetainMemObject(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseMemObject(handle);
}

static void abandoned(struct object *object)
{
    struct memory *memory = (struct memory *)object;
    memory->root->readers--;
    /* The program may count on its destructor running now, but kept commands would put it off. */
    if (memory->root->has_destructor && object->references > 1)
        batch_bring_home(memory->context);
}

static void revived(struct object *object)
{
    ((struct memory *)object)->root->readers++;
}

static void destroy(struct object *object)
{
    release_handle(object->handle);
    object_release(memory_finish((struct memory *)object));
    free(object);
}

const struct object_class memory_class = {
    .kind = OBJECT_MEMORY,
    .invalid = CL_INVALID_MEM_OBJECT,
    .retain = retain_handle,
    .release = release_handle,
    .abandoned = abandoned,
    .revived = revived,
    .destroy = destroy,
};

static cl_int describe(struct memory *memory, const struct creation *creation)
{
    const struct shape *parent = memory->parent ? &memory->parent->shape : NULL;
    if (creation->has_properties || (creation->parent && (!parent || shape_is_image(parent))))
        return CL_INVALID_MEM_OBJECT;
    if (creation->region)
        return shape_init_sub_buffer(&memory->shape, parent, creation->flags, creation->region);
    if (!creation->description)
        return shape_init_buffer(&memory->shape, creation->flags, creation->size);
    memory->view_row_pitch = parent ? creation->description->image_row_pitch : 0;
    return shape_init_image(&memory->shape, parent, creation->flags, creation->format,
                            creation->description);
}

/* An image in the program's memory may have pitches of its own. */
static size_t lent_size(const struct shape *shape, const cl_image_desc *description)
{
    if (!description)
        return shape->size;
    size_t row = MAX(description->image_row_pitch, shape->row_pitch);
    size_t slice_pitch = description->image_slice_pitch;
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return MAX(row, slice_pitch) * shape->bounds[1];
    return MAX(row * shape->bounds[1], slice_pitch) * shape->bounds[2];
}

static cl_mem adopt(cl_mem handle, const struct creation *creation, cl_int *error)
{
    AUTO_RELEASE struct memory *parent = memory_find(creation->parent);
    AUTO_RELEASE struct context *context =
        parent ? object_retain(parent->context) : context_find(creation->context);
    if (!handle || !context)
        return handle;
    struct memory *memory = calloc(1, sizeof *memory);
    if (!memory)
        return object_fail(&memory_class, handle, error);
    memory_init(memory, context, parent, creation->host != NULL);

    if (describe(memory, creation) != CL_SUCCESS) {
        memory->shape = (struct shape){.type = CL_MEM_OBJECT_BUFFER, .root = &memory->shape};
        memory->root->local_only = true;
        if (memory->parent)
            batch_bring_home(memory->context);
    } else if (creation->flags & CL_MEM_USE_HOST_PTR && !memory->parent) {
        uintptr_t start = (uintptr_t)creation->host;
        memory->host =
            (struct range){start, start + lent_size(&memory->shape, creation->description)};
    }
    if (creation->host && !memory->parent && engine_may_offload())
        upload_note_contents(memory, creation->host);
    object_register(&memory->object, &memory_class, handle);
    return handle;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *error)
{
    struct creation creation = {.context = context, .flags = flags, .host = host, .size = size};
    return adopt(local_driver.clCreateBuffer(context, flags, size, host, error), &creation, error);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *error)
{
    cl_mem handle =
        local_driver.clCreateBufferWithProperties(context, properties, flags, size, host, error);
    struct creation creation = {.context = context, .flags = flags, .host = host, .size = size};
    creation.has_properties = handle && properties && properties[0];
    return adopt(handle, &creation, error);
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *region, cl_int *error)
{
    struct creation creation = {.parent = parent, .flags = flags, .region = region};
    creation.has_properties = type != CL_BUFFER_CREATE_TYPE_REGION;
    return adopt(local_driver.clCreateSubBuffer(parent, flags, type, region, error), &creation,
                 error);
}

static struct creation image_creation(cl_context context, cl_mem_flags flags,
                                      const cl_image_format *format,
                                      const cl_image_desc *description, void *host)
{
    bool is_view = shape_can_be_view(description->image_type);
    return (struct creation){.context = context,
                             .parent = is_view ? description->buffer : NULL,
                             .flags = flags,
                             .host = host,
                             .format = format,
                             .description = description};
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *description, void *host, cl_int *error)
{
    cl_mem handle = local_driver.clCreateImage(context, flags, format, description, host, error);
    if (!handle)
        return NULL;
    struct creation creation = image_creation(context, flags, format, description, host);
    return adopt(handle, &creation, error);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *description, void *host,
                                           cl_int *error)
{
    cl_mem handle = local_driver.clCreateImageWithProperties(context, properties, flags, format,
                                                             description, host, error);
    if (!handle)
        return NULL;
    struct creation creation = image_creation(context, flags, format, description, host);
    creation.has_properties = properties && properties[0];
    return adopt(handle, &creation, error);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *host,
                              cl_int *error)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height,
                                 .image_row_pitch = row_pitch};
    struct creation creation = image_creation(context, flags, format, &description, host);
    return adopt(
        local_driver.clCreateImage2D(context, flags, format, width, height, row_pitch, host, error),
        &creation, error);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *error)
{
    cl_image_desc description = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    struct creation creation = image_creation(context, flags, format, &description, host);
    return adopt(local_driver.clCreateImage3D(context, flags, format, width, height, depth,
                                              row_pitch, slice_pitch, host, error),
                 &creation, error);
}

static cl_int retain(cl_mem handle)
{
    return object_program_retain(&memory_class, handle);
}

static cl_int get_info(cl_mem handle, cl_mem_info name, size_t room, void *value, size_t *size)
{
    cl_int status = local_driver.clGetMemObjectInfo(handle, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_MEM_REFERENCE_COUNT)
        object_correct_count(&memory_class, handle, value);
    AUTO_RELEASE struct memory *memory =
        status == CL_SUCCESS && name == CL_MEM_MAP_COUNT && value ? memory_find(handle) : NULL;
    if (memory)
        *(cl_uint *)value += mappings_count(memory);
    return status;
}

void memory_intercept(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateBufferWithProperties = create_buffer_with_properties;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clCreateImageWithProperties = create_image_with_properties;
    table->clCreateImage2D = create_image_2d;
    table->clCreateImage3D = create_image_3d;
    table->clRetainMemObject = retain;
    table->clGetMemObjectInfo = get_info;
}
