#include "preload/opencl/remote/image.h"

#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/session.h"

static bool is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_height(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

static size_t height(const struct shape *shape)
{
    return has_height(shape->type) ? shape->bounds[1] : 0;
}

static size_t depth(const struct shape *shape)
{
    return shape->type == CL_MEM_OBJECT_IMAGE3D ? shape->bounds[2] : 0;
}

static size_t layers(const struct shape *shape)
{
    return is_array(shape->type) ? shape->bounds[has_height(shape->type) ? 2 : 1] : 0;
}

size_t image_row_pitch(cl_mem image)
{
    size_t given = memory_root(image)->host_row_pitch;
    return given ? given : image->shape.row_pitch;
}

size_t image_slice_pitch(cl_mem image)
{
    if (!depth(&image->shape) && !layers(&image->shape))
        return 0;
    size_t given = image->host_slice_pitch;
    return given ? given : image_row_pitch(image) * MAX(height(&image->shape), 1);
}

/* ---- Formats ---- */

static const Wire__ImageFormats *find_formats(cl_device_id device, cl_mem_object_type type,
                                              cl_mem_flags flags)
{
    cl_mem_flags access = flags & CL_MEM_KERNEL_READ_AND_WRITE
                              ? CL_MEM_KERNEL_READ_AND_WRITE
                              : flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    for (size_t i = 0; i < device->description->n_image_formats; i++) {
        const Wire__ImageFormats *list = device->description->image_formats[i];
        if (list->image_type == type && list->flags == (access ? access : CL_MEM_READ_WRITE))
            return list;
    }
    return NULL;
}

/* Whether one of the first `count` devices supports the format. */
static bool supported(const struct device_list *devices, cl_uint count, cl_mem_object_type type,
                      cl_mem_flags flags, cl_image_format format)
{
    for (cl_uint i = 0; i < count; i++) {
        const Wire__ImageFormats *list = find_formats(devices->items[i], type, flags);
        for (size_t j = 0; list && j + 1 < list->n_formats; j += 2)
            if (list->formats[j] == format.image_channel_order &&
                list->formats[j + 1] == format.image_channel_data_type)
                return true;
    }
    return false;
}

static cl_int get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                          cl_uint room, cl_image_format *formats, cl_uint *count_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        (formats && room == 0) || shape_init_buffer(&(struct shape){0}, flags, 1) != CL_SUCCESS)
        return CL_INVALID_VALUE;
    SESSION_GUARD(context->object.session);
    cl_int status = session_await_welcome(context->object.session);
    if (status != CL_SUCCESS)
        return status;

    cl_uint count = 0;
    for (cl_uint i = 0; i < context->devices.count; i++) {
        const Wire__ImageFormats *list = find_formats(context->devices.items[i], type, flags);
        for (size_t j = 0; list && j + 1 < list->n_formats; j += 2) {
            cl_image_format format = {list->formats[j], list->formats[j + 1]};
            if (supported(&context->devices, i, type, flags, format))
                continue;
            if (formats && count < room)
                formats[count] = format;
            count++;
        }
    }
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

/* ---- Creation ---- */

static bool within_limits(const struct shape *shape, cl_device_id device)
{
    bool solid = shape->type == CL_MEM_OBJECT_IMAGE3D;
    cl_device_info widest = solid ? CL_DEVICE_IMAGE3D_MAX_WIDTH : CL_DEVICE_IMAGE2D_MAX_WIDTH;
    cl_device_info highest = solid ? CL_DEVICE_IMAGE3D_MAX_HEIGHT : CL_DEVICE_IMAGE2D_MAX_HEIGHT;
    if (shape->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        widest = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
    return shape->bounds[0] <= device_number(device, widest) &&
           height(shape) <= device_number(device, highest) &&
           depth(shape) <= device_number(device, CL_DEVICE_IMAGE3D_MAX_DEPTH) &&
           layers(shape) <= device_number(device, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
}

static cl_int check_devices(cl_mem image)
{
    const struct shape *shape = &image->shape;
    const struct device_list *devices = &image->object.context->devices;
    bool has_images = false, fits = false;
    for (cl_uint i = 0; i < devices->count; i++) {
        has_images |= device_number(devices->items[i], CL_DEVICE_IMAGE_SUPPORT) != 0;
        fits |= within_limits(shape, devices->items[i]);
    }
    if (!has_images)
        return CL_INVALID_OPERATION;
    if (!fits || !memory_fits(image))
        return CL_INVALID_IMAGE_SIZE;
    if (!supported(devices, devices->count, shape->type, shape->flags, shape->format))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (shape->type != CL_MEM_OBJECT_IMAGE2D || !image->parent ||
        shape_is_image(&image->parent->shape))
        return CL_SUCCESS;

    uint64_t pixels = device_number(devices->items[0], CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    if (pixels == 0)
        return CL_INVALID_OPERATION;
    return shape->row_pitch / shape->element_size % pixels ? CL_INVALID_IMAGE_DESCRIPTOR
                                                           : CL_SUCCESS;
}

static cl_int take_host_pitches(cl_mem image, const cl_image_desc *description, const void *host)
{
    const struct shape *shape = &image->shape;
    size_t row = description->image_row_pitch, slice = description->image_slice_pitch, least, total;
    if (image->parent)
        return CL_SUCCESS;
    if (!host)
        return row || slice ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
    row = row ? row : shape->row_pitch;
    if (row < shape->row_pitch || row % shape->element_size ||
        __builtin_mul_overflow(row, MAX(height(shape), 1), &least))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    size_t slices = MAX(depth(shape), layers(shape));
    slice = slice && slices ? slice : least;
    if (slice < least || slice % row || __builtin_mul_overflow(slice, slices, &total))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    image->host_row_pitch = row;
    image->host_slice_pitch = slices ? slice : 0;
    return CL_SUCCESS;
}

static cl_int init_image(cl_mem image, cl_mem_flags flags, const cl_image_format *format,
                         const cl_image_desc *description, void *host)
{
    const struct shape *shape = &image->shape;
    cl_int status =
        shape_init_image(&image->shape, memory_shape(image->parent), flags, format, description);
    if (status == CL_SUCCESS)
        status = memory_check_host(flags, host);
    if (status == CL_SUCCESS)
        status = take_host_pitches(image, description, host);
    if (status == CL_SUCCESS)
        status = check_devices(image);
    if (status != CL_SUCCESS)
        return status;

    Wire__CreateImage create = WIRE__CREATE_IMAGE__INIT;
    create.context = image->object.context->object.name;
    create.flags = memory_kernel_access(image);
    create.channel_order = format->image_channel_order;
    create.channel_type = format->image_channel_data_type;
    create.image_type = shape->type;
    create.width = shape->bounds[0];
    create.height = height(shape);
    create.depth = depth(shape);
    create.array_size = layers(shape);
    create.buffer = image->parent ? image->parent->object.name : 0;
    create.row_pitch = image->parent && height(shape) ? description->image_row_pitch : 0;
    return memory_announce(image, &WIRE_COMMAND(CREATE_IMAGE, create_image, &create), &create.id,
                           host);
}

static cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, const cl_image_format *format,
                                     const cl_image_desc *description, void *host,
                                     cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (properties && *properties)
        return object_result(NULL, CL_INVALID_PROPERTY, status_out);
    cl_mem parent = description ? description->buffer : NULL;
    if (parent && (!shape_can_be_view(description->image_type) ||
                   !object_is(parent, OBJECT_MEMORY) || parent->object.context != context))
        return object_result(NULL, CL_INVALID_IMAGE_DESCRIPTOR, status_out);

    SESSION_GUARD(context->object.session);
    cl_mem image;
    cl_int status = memory_create(context, parent, &image);
    if (status == CL_SUCCESS) {
        image->has_properties = properties;
        status = init_image(image, flags, format, description, host);
    }
    return object_result(image, status, status_out);
}

static cl_mem create(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *status_out)
{
    return create_with_properties(context, NULL, flags, format, description, host, status_out);
}

/* OpenCL 1.1 had no descriptions, and one error for all that can be wrong with sizes. */
static cl_mem create_old_style(cl_context context, cl_mem_flags flags,
                               const cl_image_format *format, const cl_image_desc *description,
                               void *host, cl_int *status_out)
{
    cl_mem image = create(context, flags, format, description, host, status_out);
    if (status_out && *status_out == CL_INVALID_IMAGE_DESCRIPTOR)
        *status_out = CL_INVALID_IMAGE_SIZE;
    return image;
}

static cl_mem create_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                        size_t width, size_t rows, size_t row_pitch, void *host, cl_int *status_out)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, rows, .image_row_pitch = row_pitch};
    return create_old_style(context, flags, format, &description, host, status_out);
}

static cl_mem create_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                        size_t width, size_t rows, size_t slices, size_t row_pitch,
                        size_t slice_pitch, void *host, cl_int *status_out)
{
    cl_image_desc description = {
        CL_MEM_OBJECT_IMAGE3D,           width, rows, slices, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return create_old_style(context, flags, format, &description, host, status_out);
}

static cl_int get_info(cl_mem image, cl_image_info name, size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    const struct shape *shape = memory_shape(image);
    if (!shape || !shape_is_image(shape))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return query_bytes(query, &shape->format, sizeof shape->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return QUERY_VALUE(query, size_t, shape->element_size);
    case CL_IMAGE_ROW_PITCH:
        return QUERY_VALUE(query, size_t, image_row_pitch(image));
    case CL_IMAGE_SLICE_PITCH:
        return QUERY_VALUE(query, size_t, image_slice_pitch(image));
    case CL_IMAGE_WIDTH:
        return QUERY_VALUE(query, size_t, shape->bounds[0]);
    case CL_IMAGE_HEIGHT:
        return QUERY_VALUE(query, size_t, height(shape));
    case CL_IMAGE_DEPTH:
        return QUERY_VALUE(query, size_t, depth(shape));
    case CL_IMAGE_ARRAY_SIZE:
        return QUERY_VALUE(query, size_t, layers(shape));
    case CL_IMAGE_BUFFER:
        return QUERY_VALUE(query, cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return QUERY_VALUE(query, cl_uint, 0);
    default:
        return CL_INVALID_VALUE;
    }
}

void image_install(cl_icd_dispatch *table)
{
    table->clGetSupportedImageFormats = get_formats;
    table->clCreateImage = create;
    table->clCreateImageWithProperties = create_with_properties;
    table->clCreateImage2D = create_2d;
    table->clCreateImage3D = create_3d;
    table->clGetImageInfo = get_info;
}
