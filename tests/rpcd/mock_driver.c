/*
 * An OpenCL driver that checks no bounds and no handle, so that AddressSanitizer sees whatever the
 * worker lets through. It also does what PoCL never does: new memory is dirty, a launch of
 * FAILING_SIZE fails on the device, and a program whose source starts with 'n' has no argument
 * info. Every program has one kernel, "k". It takes IL, which is then the program's binary.
 */
#include "common/macros.h"
#include "rpcd/worker/opencl.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are Khronos's. */

#define FAILING_SIZE 13
#define DIRT 0xdd

enum {
    BUFFER,
    LOCAL,
    IMAGE,
    SAMPLER,
    NUMBER,
    PARAMETER_COUNT
};

/* Every kind of handle. */
struct thing {
    _Atomic int references;
    struct thing *parent;
    uint8_t *bytes;
    size_t pixel_size, row_pitch, slice_pitch;
    cl_int status;
    bool lacks_info;
    void *il;
    size_t il_size;
    struct thing *arguments[PARAMETER_COUNT];
};

static struct thing platform, devices[2];

static struct thing *thing(const void *handle)
{
    return (struct thing *)handle;
}

static void *make(void *parent, cl_int *code)
{
    struct thing *made = calloc(1, sizeof *made);
    made->references = 1;
    made->parent = parent;
    if (parent)
        made->parent->references++;
    if (code)
        *code = CL_SUCCESS;
    return made;
}

static cl_int release(void *handle)
{
    struct thing *released = handle;
    if (--released->references > 0)
        return CL_SUCCESS;
    if (released->parent)
        release(released->parent);
    else
        free(released->bytes);
    free(released->il);
    free(released);
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue, cl_event *event)
{
    if (event)
        *event = make(queue, NULL);
    return thing(queue)->status;
}

static cl_int answer(const void *data, size_t size, size_t room, void *value, size_t *needed)
{
    if (needed)
        *needed = size;
    if (value && room < size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, data, size);
    return CL_SUCCESS;
}

#define QUERY cl_uint name, size_t room, void *value, size_t *needed
#define ANSWER(type, ...) \
    answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, value, needed)
#define WAITS cl_uint wait_count, const cl_event *waits, cl_event *event
#define NOTIFY void(CL_CALLBACK * notify)(cl_program, void *), void *data
#define RELEASE(function, type)  \
    cl_int function(type handle) \
    {                            \
        return release(handle);  \
    }

RELEASE(clReleaseContext, cl_context)
RELEASE(clReleaseCommandQueue, cl_command_queue)
RELEASE(clReleaseMemObject, cl_mem)
RELEASE(clReleaseSampler, cl_sampler)
RELEASE(clReleaseProgram, cl_program)
RELEASE(clReleaseKernel, cl_kernel)
RELEASE(clReleaseEvent, cl_event)

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *ids, cl_uint *count)
{
    ids[0] = (cl_platform_id)&platform;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id of, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count)
{
    for (*count = 0; *count < ARRAY_SIZE(devices); ++*count)
        ids[*count] = (cl_device_id)&devices[*count];
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id of, QUERY)
{
    return name == CL_PLATFORM_NAME ? ANSWER(char, "mock") : CL_INVALID_VALUE;
}

cl_int clGetDeviceInfo(cl_device_id device, QUERY)
{
    bool is_gpu = thing(device) == &devices[1];
    if (name == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_LOCAL_MEM_SIZE)
        return ANSWER(cl_ulong, 256 * KIB);
    if (name == CL_DEVICE_VERSION)
        return ANSWER(char, "OpenCL 2.1 mock");
    if (name == CL_DEVICE_UUID_KHR)
        return answer("sixteen letters!", CL_UUID_SIZE_KHR, room, value, needed);
    if (name == CL_DEVICE_IL_VERSION)
        return ANSWER(char, "SPIR-V_1.0");
    if (name == CL_DEVICE_EXTENSIONS)
        return ANSWER(char, "cl_khr_il_program cl_khr_spirv_queries");
    return CL_INVALID_VALUE;
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_uint name, size_t given,
                               const void *shape, size_t room, void *value, size_t *needed)
{
    return CL_INVALID_OPERATION;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id of, const char *name)
{
    return NULL;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *ids,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *data, cl_int *code)
{
    /* The worker keeps for good the ones that it makes without properties. */
    return properties ? make(NULL, code) : (cl_context)&platform;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count)
{
    return CL_INVALID_VALUE;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    return make(context, code);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *code)
{
    return make(context, code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code)
{
    struct thing *buffer = make(NULL, code);
    buffer->bytes = memset(malloc(size), DIRT, size);
    return (cl_mem)buffer;
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *code)
{
    struct thing *part = make(parent, code);
    part->bytes = thing(parent)->bytes + ((const cl_buffer_region *)region)->origin;
    return (cl_mem)part;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *code)
{
    size_t pixel_size = (size_t)1 << format->image_channel_data_type % 5;
    size_t row_pitch =
        shape->image_row_pitch ? shape->image_row_pitch : shape->image_width * pixel_size;
    size_t slice_pitch = row_pitch * MAX(shape->image_height, 1);
    size_t size = slice_pitch * MAX(shape->image_depth, 1) * MAX(shape->image_array_size, 1);
    struct thing *image = shape->buffer ? make(shape->buffer, code)
                                        : thing(clCreateBuffer(context, 0, size, NULL, code));
    if (shape->buffer)
        image->bytes = image->parent->bytes;
    image->pixel_size = pixel_size;
    image->row_pitch = row_pitch;
    image->slice_pitch = slice_pitch;
    return (cl_mem)image;
}

cl_int clGetMemObjectInfo(cl_mem memory, QUERY)
{
    return ANSWER(cl_mem_flags, CL_MEM_READ_WRITE);
}

cl_int clGetImageInfo(cl_mem image, QUERY)
{
    return ANSWER(size_t, thing(image)->pixel_size);
}

struct box {
    uint8_t *start;
    size_t row_pitch, slice_pitch;
};

static struct box box_at(const void *bytes, const size_t *origin, size_t unit, size_t row_pitch,
                         size_t slice_pitch)
{
    return (struct box){(uint8_t *)bytes + origin[0] * unit + origin[1] * row_pitch +
                            origin[2] * slice_pitch,
                        row_pitch, slice_pitch};
}

static struct box image_box(cl_mem handle, const size_t *origin)
{
    const struct thing *image = thing(handle);
    return box_at(image->bytes, origin, image->pixel_size, image->row_pitch, image->slice_pitch);
}

static struct box buffer_box(cl_mem buffer, const size_t *origin, size_t row_pitch,
                             size_t slice_pitch)
{
    return box_at(thing(buffer)->bytes, origin, 1, row_pitch, slice_pitch);
}

/* A row pitch of 0 means tightly packed. */
static void move(struct box to, struct box from, const size_t *region, size_t unit)
{
    size_t width = region[0] * unit;
    for (size_t row = 0; row < region[1] * region[2]; row++) {
        size_t y = row % region[1], z = row / region[1];
        memmove(to.start + (to.row_pitch ? y * to.row_pitch + z * to.slice_pitch : row * width),
                from.start +
                    (from.row_pitch ? y * from.row_pitch + z * from.slice_pitch : row * width),
                width);
    }
}

static struct box tight(const void *bytes)
{
    return (struct box){(uint8_t *)bytes, 0, 0};
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, WAITS)
{
    memcpy(host, thing(buffer)->bytes + offset, size);
    return finish(queue, event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *host, WAITS)
{
    memcpy(thing(buffer)->bytes + offset, host, size);
    return finish(queue, event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                           size_t to_offset, size_t size, WAITS)
{
    memmove(thing(to)->bytes + to_offset, thing(from)->bytes + from_offset, size);
    return finish(queue, event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, WAITS)
{
    for (size_t done = 0; done < size; done += pattern_size)
        memcpy(thing(buffer)->bytes + offset + done, pattern, pattern_size);
    return finish(queue, event);
}

#define PITCHES size_t row, size_t slice, size_t other_row, size_t other_slice

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, PITCHES, void *host, WAITS)
{
    move(tight(host), buffer_box(buffer, origin, row, slice), region, 1);
    return finish(queue, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, PITCHES, const void *host, WAITS)
{
    move(buffer_box(buffer, origin, row, slice), tight(host), region, 1);
    return finish(queue, event);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                               const size_t *from_origin, const size_t *to_origin,
                               const size_t *region, PITCHES, WAITS)
{
    move(buffer_box(to, to_origin, other_row, other_slice),
         buffer_box(from, from_origin, row, slice), region, 1);
    return finish(queue, event);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                          const size_t *origin, const size_t *region, size_t row, size_t slice,
                          void *host, WAITS)
{
    move(tight(host), image_box(image, origin), region, thing(image)->pixel_size);
    return finish(queue, event);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocks,
                           const size_t *origin, const size_t *region, size_t row, size_t slice,
                           const void *host, WAITS)
{
    move(image_box(image, origin), tight(host), region, thing(image)->pixel_size);
    return finish(queue, event);
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                          const size_t *to_origin, const size_t *region, WAITS)
{
    move(image_box(to, to_origin), image_box(from, from_origin), region, thing(from)->pixel_size);
    return finish(queue, event);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *region, size_t offset, WAITS)
{
    return clEnqueueReadImage(queue, image, CL_FALSE, origin, region, 0, 0,
                              thing(buffer)->bytes + offset, 0, NULL, event);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *region, WAITS)
{
    return clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0,
                               thing(buffer)->bytes + offset, 0, NULL, event);
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *region, WAITS)
{
    move(image_box(image, origin), image_box(image, origin), region, thing(image)->pixel_size);
    return finish(queue, event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, WAITS, cl_int *code)
{
    *code = finish(queue, event);
    return thing(buffer)->bytes + offset;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped, WAITS)
{
    return finish(queue, event);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code)
{
    struct thing *program = make(context, code);
    program->lacks_info = texts[0][0] == 'n';
    return (cl_program)program;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *ids,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *code)
{
    return clCreateProgramWithIL(context, binaries[0], sizes[0], code);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *code)
{
    struct thing *program = make(context, code);
    program->il = memcpy(malloc(size), il, size);
    program->il_size = size;
    return (cl_program)program;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                      const char *options, NOTIFY)
{
    return options[0] == 'x' ? CL_INVALID_BUILD_OPTIONS : thing(program)->status;
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *ids,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **names, NOTIFY)
{
    return thing(program)->status;
}

cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *ids,
                         const char *options, cl_uint input_count, const cl_program *inputs, NOTIFY,
                         cl_int *code)
{
    struct thing *program = make(context, code);
    for (cl_uint i = 0; i < input_count; i++)
        program->lacks_info |= thing(inputs[i])->lacks_info;
    return (cl_program)program;
}

cl_int clGetProgramInfo(cl_program program, QUERY)
{
    switch (name) {
    case CL_PROGRAM_KERNEL_NAMES:
        return ANSWER(char, "k");
    case CL_PROGRAM_NUM_DEVICES:
        return ANSWER(cl_uint, 1);
    case CL_PROGRAM_DEVICES:
        return ANSWER(void *, &devices[0]);
    case CL_PROGRAM_BINARY_SIZES:
        return ANSWER(size_t, MAX(thing(program)->il_size, 1));
    default:
        if (name == CL_PROGRAM_BINARIES && thing(program)->il)
            memcpy(*(void **)value, thing(program)->il, thing(program)->il_size);
        return thing(program)->status;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, QUERY)
{
    return CL_INVALID_VALUE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    return make(program, code);
}

cl_int clGetKernelInfo(cl_kernel kernel, QUERY)
{
    return name == CL_KERNEL_NUM_ARGS ? ANSWER(cl_uint, PARAMETER_COUNT) : ANSWER(char, "k");
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, QUERY)
{
    return CL_INVALID_VALUE;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, QUERY)
{
    static const cl_uint spaces[] = {CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
                                     CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_PRIVATE,
                                     CL_KERNEL_ARG_ADDRESS_PRIVATE};
    if (thing(kernel)->parent->lacks_info)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    if (name == CL_KERNEL_ARG_ADDRESS_QUALIFIER)
        return ANSWER(cl_uint, spaces[index]);
    if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER)
        return ANSWER(cl_uint,
                      index == IMAGE ? CL_KERNEL_ARG_ACCESS_READ_WRITE : CL_KERNEL_ARG_ACCESS_NONE);
    return name == CL_KERNEL_ARG_TYPE_NAME ? ANSWER(char, "some_typedef") : CL_INVALID_VALUE;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index == LOCAL)
        return value ? CL_INVALID_ARG_SIZE : CL_SUCCESS;
    /* Like PoCL 7, it also takes three quarters of a number. */
    if (index == NUMBER ? size != sizeof(cl_long) && size != 6 : size != sizeof(void *))
        return CL_INVALID_ARG_SIZE;
    struct thing **argument = &thing(kernel)->arguments[index];
    *argument = NULL;
    if (value && index != NUMBER)
        memcpy(argument, value, size);
    if (!value && index == NUMBER)
        return CL_INVALID_ARG_VALUE;
    if (!*argument && (index == IMAGE || index == SAMPLER))
        return index == IMAGE ? CL_INVALID_MEM_OBJECT : CL_INVALID_SAMPLER;
    return *argument ? (*argument)->status : CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              WAITS)
{
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        const struct thing *argument = thing(kernel)->arguments[i];
        if (argument && argument->references <= 0)
            abort();
    }
    finish(queue, event);
    thing(*event)->status =
        global[dimensions - 1] == FAILING_SIZE ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
    return CL_SUCCESS;
}

cl_int clFlush(cl_command_queue queue)
{
    return thing(queue)->status;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    return thing(events[0])->status;
}

cl_int clGetEventInfo(cl_event event, QUERY)
{
    return ANSWER(cl_int, thing(event)->status);
}

cl_int clGetEventProfilingInfo(cl_event event, QUERY)
{
    return ANSWER(cl_ulong, name);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
