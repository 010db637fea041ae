#include "preload/opencl/link/description.h"

#include <string.h>
#include <xxhash.h>

uint64_t description_hash(const Wire__Welcome *welcome)
{
    static const cl_device_info names[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                           CL_DRIVER_VERSION};
    uint64_t hash = 0;
    for (size_t i = 0; i < welcome->n_devices; i++) {
        for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
            const char *text = info_text(INFO_FIND(welcome->devices[i], names[j]));
            hash = XXH3_64bits_withSeed(text, strlen(text), hash);
        }
    }
    return hash;
}

bool description_is_executable(const Wire__Built *built)
{
    return built && built->code == CL_SUCCESS && built->devices[0]->status == CL_BUILD_SUCCESS &&
           built->devices[0]->binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

const Wire__Kernel *description_find_kernel(const Wire__Built *built, const char *name)
{
    for (size_t i = 0; description_is_executable(built) && i < built->n_kernels; i++) {
        if (strcmp(built->kernels[i]->name, name) == 0)
            return built->kernels[i];
    }
    return NULL;
}

const Wire__ImageFormats *description_formats(const Wire__Device *device, cl_mem_object_type type,
                                              cl_mem_flags flags)
{
    cl_mem_flags access = flags & CL_MEM_KERNEL_READ_AND_WRITE
                              ? CL_MEM_KERNEL_READ_AND_WRITE
                              : flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    for (size_t i = 0; i < device->n_image_formats; i++) {
        const Wire__ImageFormats *list = device->image_formats[i];
        if (list->image_type == type && list->flags == (access ? access : CL_MEM_READ_WRITE))
            return list;
    }
    return NULL;
}

bool description_has_format(const Wire__Device *device, cl_mem_object_type type, cl_mem_flags flags,
                            cl_image_format format)
{
    const Wire__ImageFormats *list = description_formats(device, type, flags);
    for (size_t i = 0; list && i + 1 < list->n_formats; i += 2) {
        if (list->formats[i] == format.image_channel_order &&
            list->formats[i + 1] == format.image_channel_data_type)
            return true;
    }
    return false;
}

bool description_fits_image(const Wire__Device *device, const struct shape *image)
{
    cl_image_desc sizes = shape_describe_image(image);
    bool solid = image->type == CL_MEM_OBJECT_IMAGE3D;
    cl_device_info widest = solid ? CL_DEVICE_IMAGE3D_MAX_WIDTH : CL_DEVICE_IMAGE2D_MAX_WIDTH;
    cl_device_info highest = solid ? CL_DEVICE_IMAGE3D_MAX_HEIGHT : CL_DEVICE_IMAGE2D_MAX_HEIGHT;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        widest = CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
    return sizes.image_width <= info_of_device(device, widest) &&
           sizes.image_height <= info_of_device(device, highest) &&
           sizes.image_depth <= info_of_device(device, CL_DEVICE_IMAGE3D_MAX_DEPTH) &&
           sizes.image_array_size <= info_of_device(device, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
}

struct launch_limits description_limits(const Wire__Device *device,
                                        const Wire__KernelOnDevice *kernel)
{
    struct launch_limits limits = {
        .work_group_size = info_size(INFO_FIND(kernel, CL_KERNEL_WORK_GROUP_SIZE), 0),
        .address_bits = (cl_uint)info_of_device(device, CL_DEVICE_ADDRESS_BITS)};
    for (size_t i = 0; i < 3; i++) {
        limits.work_item_sizes[i] = info_size(INFO_FIND(device, CL_DEVICE_MAX_WORK_ITEM_SIZES), i);
        limits.required_size[i] =
            info_size(INFO_FIND(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE), i);
    }
    return limits;
}

enum parameter_use description_parameter_use(const Wire__Parameter *parameter)
{
    switch (parameter->kind) {
    case WIRE__PARAMETER__KIND__VALUE:
        return PARAMETER_VALUE;
    case WIRE__PARAMETER__KIND__LOCAL:
        return PARAMETER_LOCAL;
    case WIRE__PARAMETER__KIND__SAMPLER:
        return PARAMETER_SAMPLER;
    case WIRE__PARAMETER__KIND__CONSTANT:
    case WIRE__PARAMETER__KIND__READ_IMAGE:
        return PARAMETER_READ_MEMORY;
    case WIRE__PARAMETER__KIND__GLOBAL:
        return info_number(INFO_FIND(parameter, CL_KERNEL_ARG_TYPE_QUALIFIER), 0) &
                       CL_KERNEL_ARG_TYPE_CONST
                   ? PARAMETER_CONST_MEMORY
                   : PARAMETER_MEMORY;
    case WIRE__PARAMETER__KIND__WRITE_IMAGE:
    case WIRE__PARAMETER__KIND__READ_WRITE_IMAGE:
        return PARAMETER_MEMORY;
    default:
        return PARAMETER_OTHER;
    }
}
