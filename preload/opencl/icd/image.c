/* Images, beyond what they share with buffers. */
#include "common/macros.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/memory.h"

/* ---- Formats ---- */

/* Whether one of the first `count` devices supports the format. */
static bool supported(const struct device_list *devices, cl_uint count, cl_mem_object_type type,
                      cl_mem_flags flags, cl_image_format format)
{
    for (cl_uint i = 0; i < count; i++) {
        if (description_has_format(devices->items[i]->description, type, flags, format))
            return true;
    }
    return false;
}

static cl_int get_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                          cl_uint room, cl_image_format *formats, cl_uint *count_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return CL_INVALID_CONTEXT;
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        (formats && room == 0) || shape_init_buffer(&(struct shape){0}, flags, 1) != CL_SUCCESS)
        return CL_INVALID_VALUE;

    cl_uint count = 0;
    for (cl_uint i = 0; i < context->devices.count; i++) {
        const Wire__ImageFormats *list =
            description_formats(context->devices.items[i]->description, type, flags);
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

static cl_int check_devices(cl_mem image)
{
    const struct shape *shape = &image->engine.shape;
    const struct device_list *devices = &image->handle.context->devices;
    bool has_images = false, fits = false;
    for (cl_uint i = 0; i < devices->count; i++) {
        has_images |= info_of_device(devices->items[i]->description, CL_DEVICE_IMAGE_SUPPORT) != 0;
        fits |= description_fits_image(devices->items[i]->description, shape);
    }
    if (!has_images)
        return CL_INVALID_OPERATION;
    if (!fits || !icd_memory_fits(image))
        return CL_INVALID_IMAGE_SIZE;
    if (!supported(devices, devices->count, shape->type, shape->flags, shape->format))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (shape->type != CL_MEM_OBJECT_IMAGE2D || !image->parent ||
        shape_is_image(&image->parent->engine.shape))
        return CL_SUCCESS;

    uint64_t pixels =
        info_of_device(devices->items[0]->description, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    if (pixels == 0)
        return CL_INVALID_OPERATION;
    return shape->row_pitch / shape->element_size % pixels ? CL_INVALID_IMAGE_DESCRIPTOR
                                                           : CL_SUCCESS;
}

static cl_int check_host_pitches(const struct shape *shape, struct pitches given, const void *host)
{
    if (!host)
        return given.row || given.slice ? CL_INVALID_IMAGE_DESCRIPTOR : CL_SUCCESS;
    cl_image_desc sizes = shape_describe_image(shape);
    size_t row = given.row ? given.row : shape->row_pitch, least, total;
    if (row < shape->row_pitch || row % shape->element_size ||
        __builtin_mul_overflow(row, MAX(sizes.image_height, 1), &least))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    size_t slices = MAX(sizes.image_depth, sizes.image_array_size);
    size_t slice = given.slice && slices ? given.slice : least;
    return slice < least || slice % row || __builtin_mul_overflow(slice, slices, &total)
               ? CL_INVALID_IMAGE_DESCRIPTOR
               : CL_SUCCESS;
}

static cl_int init_image(cl_mem image, cl_mem_flags flags, const cl_image_format *format,
                         const cl_image_desc *description, void *host)
{
    struct shape *shape = &image->engine.shape;
    cl_int status =
        shape_init_image(shape, icd_memory_shape(image->parent), flags, format, description);
    if (status != CL_SUCCESS)
        return status;
    struct pitches given = {description->image_row_pitch, description->image_slice_pitch};
    status = icd_memory_check_host(flags, host);
    if (status == CL_SUCCESS && !image->parent)
        status = check_host_pitches(shape, given, host);
    if (status == CL_SUCCESS)
        status = check_devices(image);
    image->engine.view_row_pitch = image->parent ? given.row : 0;
    if (status != CL_SUCCESS || image->parent)
        return status;
    return icd_memory_fill(image, host, mappings_pitches(shape, given));
}

static cl_mem create_with_properties(cl_context context, const cl_mem_properties *properties,
                                     cl_mem_flags flags, const cl_image_format *format,
                                     const cl_image_desc *description, void *host,
                                     cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (properties && *properties)
        return handle_result(NULL, CL_INVALID_PROPERTY, status_out);
    cl_mem parent = description ? description->buffer : NULL;
    if (parent && (!shape_can_be_view(description->image_type) ||
                   !handle_is(parent, HANDLE_MEMORY) || parent->handle.context != context))
        return handle_result(NULL, CL_INVALID_IMAGE_DESCRIPTOR, status_out);

    cl_mem image;
    cl_int status = icd_memory_create(context, parent, &image);
    if (status == CL_SUCCESS) {
        image->has_properties = properties;
        status = init_image(image, flags, format, description, host);
    }
    return handle_result(image, status, status_out);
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
    const struct shape *shape = icd_memory_shape(image);
    if (!shape || !shape_is_image(shape))
        return CL_INVALID_MEM_OBJECT;
    switch (name) {
    case CL_IMAGE_FORMAT:
        return query_bytes(query, &shape->format, sizeof shape->format);
    case CL_IMAGE_ELEMENT_SIZE:
        return QUERY_VALUE(query, size_t, shape->element_size);
    case CL_IMAGE_ROW_PITCH:
        return QUERY_VALUE(query, size_t, icd_memory_pitches(image).row);
    case CL_IMAGE_SLICE_PITCH:
        return QUERY_VALUE(query, size_t, icd_memory_pitches(image).slice);
    case CL_IMAGE_WIDTH:
        return QUERY_VALUE(query, size_t, shape->bounds[0]);
    case CL_IMAGE_HEIGHT:
        return QUERY_VALUE(query, size_t, shape_describe_image(shape).image_height);
    case CL_IMAGE_DEPTH:
        return QUERY_VALUE(query, size_t, shape_describe_image(shape).image_depth);
    case CL_IMAGE_ARRAY_SIZE:
        return QUERY_VALUE(query, size_t, shape_describe_image(shape).image_array_size);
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
