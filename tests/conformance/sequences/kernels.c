/* Steps that launch kernels. One work-group size serves all, so the driver compiles little. */
#include "tests/conformance/sequences/world.h"

#define GROUP 8
#define LARGEST_CONSTANT_BUFFER (64 * KIB)

__asm__(".pushsection .rodata\n.globl kernels_source\nkernels_source:\n"
        ".incbin \"tests/conformance/sequences/kernels.cl\"\n.byte 0\n.popsection");

enum {
    MIX,
    REVERSE,
    FIRST_IMAGE_KERNEL
};

static const struct {
    const char *name;
    cl_mem_object_type image_type;
    bool writes_image;
} kernels[KERNEL_COUNT] = {
    [MIX] = {.name = "mix_in"},
    [REVERSE] = {.name = "reverse"},
    {"read_2d", CL_MEM_OBJECT_IMAGE2D, false},
    {"read_3d", CL_MEM_OBJECT_IMAGE3D, false},
    {"read_over_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, false},
    {"write_2d", CL_MEM_OBJECT_IMAGE2D, true},
    {"write_2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY, true},
    {"write_over_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER, true},
};

#define SET_ARGUMENT(kernel, index, variable) \
    CHECK(clSetKernelArg(kernel, index, sizeof(variable), &(variable)))

void kernels_create(struct world *world)
{
    cl_int code;
    world->sampler = clCreateSampler(world->setup.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                                     CL_FILTER_NEAREST, &code);
    check_code(code, "clCreateSampler");
    for (size_t i = 0; i < KERNEL_COUNT; i++) {
        world->kernels[i] = clCreateKernel(world->setup.program, kernels[i].name, &code);
        check_code(code, "clCreateKernel");
    }
}

static void launch(struct world *world, cl_kernel kernel, const struct object *first,
                   const struct object *second, size_t offset, size_t count)
{
    size_t size = (count + GROUP - 1) / GROUP * GROUP;
    struct order order =
        order_begin(world, &first->storage->history, &second->storage->history, false);
    CHECK(clEnqueueNDRangeKernel(order.queue, kernel, 1, offset ? &offset : NULL, &size,
                                 &(size_t){GROUP}, ORDER(order)));
    order_end(world, &order);
    world->launches++;
}

void step_mix(struct world *world)
{
    const struct object *target =
        object_pick(world, NEED_BUFFER | NEED_KERNEL_READ | NEED_KERNEL_WRITE);
    const struct object *source = object_pick(world, NEED_BUFFER | NEED_KERNEL_READ);
    if (!target)
        return;
    struct {
        cl_uint to, from, count;
    } range;
    range.count = (cl_uint)pick_size(world, MIN(MIN(target->size, source->size), 32 * KIB));
    range.to = (cl_uint)pick(world, target->size - range.count + 1);
    range.from = (cl_uint)pick(world, source->size - range.count + 1);
    bool has_source =
        !objects_overlap(target, range.to, source, range.from, range.count, range.count);

    cl_kernel kernel = world->kernels[MIX];
    SET_ARGUMENT(kernel, 0, target->memory);
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), has_source ? &source->memory : NULL));
    SET_ARGUMENT(kernel, 2, range);
    uint8_t *to = object_model(target) + range.to, *from = object_model(source) + range.from;
    /* The other arguments stay set from one launch to the next. */
    for (size_t times = 1 + pick(world, 3); times > 0; times--) {
        cl_uchar salt = (cl_uchar)pick(world, 256);
        SET_ARGUMENT(kernel, 3, salt);
        launch(world, kernel, target, source, pick(world, 2) * 24, range.count);
        for (size_t i = 0; i < range.count; i++)
            to[i] = (uint8_t)(to[i] * 5 + salt + (has_source ? from[i] : 0));
    }
}

void step_reverse(struct world *world)
{
    const struct object *target = object_pick(world, NEED_BUFFER | NEED_KERNEL_WRITE);
    const struct object *source = object_pick(world, NEED_BUFFER | NEED_KERNEL_READ);
    if (!target || !source || target->storage == source->storage ||
        MIN(target->size, source->size) < GROUP || source->size > LARGEST_CONSTANT_BUFFER)
        return;
    size_t count = GROUP * pick_size(world, MIN(MIN(target->size, source->size), 32 * KIB) / GROUP);
    cl_uint2 offsets;
    offsets.s[0] = (cl_uint)pick(world, target->size - count + 1);
    offsets.s[1] = (cl_uint)pick(world, source->size - count + 1);

    cl_kernel kernel = world->kernels[REVERSE];
    SET_ARGUMENT(kernel, 0, target->memory);
    SET_ARGUMENT(kernel, 1, source->memory);
    CHECK(clSetKernelArg(kernel, 2, GROUP * (1 + pick(world, 3)), NULL));
    SET_ARGUMENT(kernel, 3, offsets);
    launch(world, kernel, target, source, 0, count);
    for (size_t i = 0; i < count; i++)
        object_model(target)[offsets.s[0] + i] =
            object_model(source)[offsets.s[1] + (i ^ (GROUP - 1))];
}

static void model_image_kernel(const struct object *image, uint8_t *pixels, uint8_t *bytes,
                               size_t count, bool writes_image)
{
    for (size_t i = 0; i < count; i++, pixels += image->pixel) {
        if (!writes_image) {
            bytes[i] = pixels[0];
            continue;
        }
        memset(pixels, 0, image->pixel);
        for (size_t channel = 0; channel < image->channels; channel++)
            pixels[channel * image->pixel / image->channels] = bytes[i];
    }
}

void step_image_kernel(struct world *world)
{
    bool writes = one_in(world, 2);
    const struct object *image =
        object_pick(world, NEED_IMAGE | (writes ? NEED_KERNEL_WRITE : NEED_KERNEL_READ));
    const struct object *buffer =
        object_pick(world, NEED_BUFFER | (writes ? NEED_KERNEL_READ : NEED_KERNEL_WRITE));
    if (!image || !buffer || image->storage == buffer->storage)
        return;
    size_t index = FIRST_IMAGE_KERNEL;
    while (kernels[index].image_type != image->type || kernels[index].writes_image != writes) {
        if (++index == KERNEL_COUNT)
            return;
    }
    cl_int count = (cl_int)pick_size(world, MIN(image->extent[0], buffer->size));
    struct area area = area_pick(world, image, (size_t[]){(size_t)count, 1, 1});
    cl_int4 start = {{(cl_int)area.origin[0], (cl_int)area.origin[1], (cl_int)area.origin[2], 0}};

    cl_kernel kernel = world->kernels[index];
    SET_ARGUMENT(kernel, 0, image->memory);
    SET_ARGUMENT(kernel, 1, buffer->memory);
    SET_ARGUMENT(kernel, 2, start);
    SET_ARGUMENT(kernel, 3, count);
    if (!writes)
        SET_ARGUMENT(kernel, 4, world->sampler);
    launch(world, kernel, image, buffer, 0, (size_t)count);
    model_image_kernel(image, area.model.start, object_model(buffer), (size_t)count, writes);
}
