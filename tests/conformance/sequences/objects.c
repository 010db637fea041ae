#include "tests/conformance/sequences/world.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_ALIGNMENT 4096

uint8_t *object_model(const struct object *object)
{
    return object->storage->model + object->offset;
}

bool objects_overlap(const struct object *a, size_t a_offset, const struct object *b,
                     size_t b_offset, size_t a_size, size_t b_size)
{
    a_offset += a->offset;
    b_offset += b->offset;
    return a->storage == b->storage && a_offset < b_offset + b_size && b_offset < a_offset + a_size;
}

static cl_mem_flags pick_access(struct world *world)
{
    static const cl_mem_flags kernel[8] = {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE};
    static const cl_mem_flags host[12] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                          CL_MEM_HOST_NO_ACCESS};
    cl_mem_flags flags = kernel[pick(world, ARRAY_SIZE(kernel))];
    return flags | host[pick(world, ARRAY_SIZE(host))];
}

static cl_mem_flags pick_flags(struct world *world)
{
    static const cl_mem_flags pointer[8] = {
        CL_MEM_USE_HOST_PTR,  CL_MEM_ALLOC_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR,  CL_MEM_COPY_HOST_PTR,
    };
    cl_mem_flags flags = pick_access(world);
    flags |= pointer[pick(world, ARRAY_SIZE(pointer))];
    return world->has_only_buffers ? flags & ~(cl_mem_flags)CL_MEM_USE_HOST_PTR : flags;
}

static void pick_format(struct world *world, struct object *image, cl_image_format *format)
{
    static const cl_channel_type types[] = {CL_UNSIGNED_INT8, CL_UNSIGNED_INT8, CL_UNSIGNED_INT16,
                                            CL_UNSIGNED_INT32};
    static const size_t sizes[] = {1, 1, 2, 4};
    size_t type = pick(world, ARRAY_SIZE(types));
    image->channels = one_in(world, 4) ? 1 : 4;
    image->pixel = image->channels * sizes[type];
    *format = (cl_image_format){image->channels == 1 ? CL_R : CL_RGBA, types[type]};
}

static cl_image_desc pick_shape(struct world *world, struct object *image)
{
    static const cl_mem_object_type types[] = {
        CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D,
    };
    size_t type = pick(world, ARRAY_SIZE(types));
    image->type = types[type];
    image->extent[0] = pick_size(world, 24);
    image->extent[1] = type >= 1 ? pick_size(world, 12) : 1;
    image->extent[2] = type >= 4 ? 2 + pick(world, 3) : 1;
    image->size = image->pixel * image->extent[0] * image->extent[1] * image->extent[2];
    return (cl_image_desc){
        .image_type = image->type,
        .image_width = image->extent[0],
        .image_height = type >= 2 ? image->extent[1] : 0,
        .image_depth = type == 5 ? image->extent[2] : 0,
        .image_array_size = type == 1   ? image->extent[1]
                            : type == 4 ? image->extent[2]
                                        : 0,
    };
}

static void CL_CALLBACK on_destruction(UNUSED cl_mem memory, void *data)
{
    struct watch *watch = data;
    free(TAKE(watch->memory_to_free));
    watch->calls++;
}

/* Memory made without a host pointer holds anything until it is filled. */
static void fill_with_zeros(struct world *world, struct object *object)
{
    static const cl_uint zeros[4];
    struct order order = order_begin(world, &object->storage->history, NULL, false);
    if (object->type == CL_MEM_OBJECT_BUFFER)
        CHECK(clEnqueueFillBuffer(order.queue, object->memory, zeros, 1, 0, object->size,
                                  ORDER(order)));
    else
        CHECK(clEnqueueFillImage(order.queue, object->memory, zeros, (size_t[3]){0}, object->extent,
                                 ORDER(order)));
    order_end(world, &order);
}

/* Returns the memory to create the object from, or NULL. `host` gives its pitches. */
static uint8_t *create_storage(struct world *world, struct object *object, struct span host,
                               const size_t bytes[3])
{
    object->storage = allocate(sizeof *object->storage);
    *object->storage = (struct storage){.users = 1, .model = allocate(object->size)};
    if (!(object->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return NULL;
    size_t size = host.slice_pitch * bytes[2];
    if (posix_memalign((void **)&host.start, HOST_ALIGNMENT, size) != 0)
        abort();
    scribble(world, host.start, size);
    span_copy((struct span){object->storage->model, bytes[0], bytes[0] * bytes[1]}, host, bytes);
    return host.start;
}

static void settle_storage(struct world *world, struct object *object, uint8_t *host)
{
    if (!host)
        fill_with_zeros(world, object);
    if (!(object->flags & CL_MEM_USE_HOST_PTR)) {
        free(host);
        return;
    }
    struct watch *watch = watch_create(world);
    watch->memory_to_free = object->storage->host = host;
    CHECK(clSetMemObjectDestructorCallback(object->memory, on_destruction, watch));
}

static void create_buffer(struct world *world, struct object *buffer)
{
    cl_int code;
    buffer->type = CL_MEM_OBJECT_BUFFER;
    buffer->flags = pick_flags(world);
    size_t size = buffer->size = pick_size(world, world->largest_buffer);
    uint8_t *host =
        create_storage(world, buffer, (struct span){NULL, size, size}, (size_t[]){size, 1, 1});
    buffer->memory = clCreateBuffer(world->setup.context, buffer->flags, size, host, &code);
    check_code(code, "clCreateBuffer");
    settle_storage(world, buffer, host);
}

static void create_image(struct world *world, struct object *image)
{
    cl_int code;
    cl_image_format format;
    image->flags = pick_flags(world);
    pick_format(world, image, &format);
    cl_image_desc shape = pick_shape(world, image);
    size_t bytes[] = {image->extent[0] * image->pixel, image->extent[1], image->extent[2]};
    struct span pitches = {NULL, bytes[0], bytes[0] * bytes[1]};
    if ((image->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) && shape.image_height &&
        one_in(world, 2)) {
        shape.image_row_pitch = pitches.row_pitch += image->pixel * pick(world, 5);
        pitches.slice_pitch = pitches.row_pitch * (bytes[1] + (bytes[2] > 1 ? pick(world, 3) : 0));
        shape.image_slice_pitch = bytes[2] > 1 ? pitches.slice_pitch : 0;
    }
    uint8_t *host = create_storage(world, image, pitches, bytes);
    image->memory = clCreateImage(world->setup.context, image->flags, &format, &shape, host, &code);
    check_code(code, "clCreateImage");
    settle_storage(world, image, host);
}

/* A view may narrow what its parent leaves open, and inherits the rest. Returns the flags to ask.
 */
static cl_mem_flags share_storage(struct world *world, struct object *view,
                                  const struct object *parent)
{
    cl_mem_flags asked = pick_access(world);
    if (parent->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
        asked &= ~(cl_mem_flags)KERNEL_ACCESS;
    if (parent->flags & HOST_ACCESS)
        asked &= ~(cl_mem_flags)HOST_ACCESS;
    view->flags = asked | parent->flags;
    view->is_view = true;
    view->storage = parent->storage;
    view->storage->users++;
    return asked;
}

static void create_sub_buffer(struct world *world, struct object *view, const struct object *parent)
{
    cl_int code;
    cl_mem_flags flags = share_storage(world, view, parent);
    view->type = CL_MEM_OBJECT_BUFFER;
    view->offset = pick(world, parent->size) / world->alignment * world->alignment;
    view->size = pick_size(world, parent->size - view->offset);
    view->memory = clCreateSubBuffer(parent->memory, flags, CL_BUFFER_CREATE_TYPE_REGION,
                                     &(cl_buffer_region){view->offset, view->size}, &code);
    check_code(code, "clCreateSubBuffer");
}

static void create_image_over(struct world *world, struct object *view, const struct object *parent)
{
    cl_int code;
    cl_image_format format;
    cl_mem_flags flags = share_storage(world, view, parent);
    pick_format(world, view, &format);
    view->type = CL_MEM_OBJECT_IMAGE1D_BUFFER;
    view->extent[0] = pick_size(world, MIN(parent->size / view->pixel, 256));
    view->extent[1] = view->extent[2] = 1;
    view->size = view->extent[0] * view->pixel;
    cl_image_desc shape = {.image_type = view->type, .image_width = view->extent[0]};
    shape.buffer = parent->memory;
    view->memory = clCreateImage(world->setup.context, flags, &format, &shape, NULL, &code);
    check_code(code, "clCreateImage over a buffer");
}

void object_create(struct world *world, struct object *object)
{
    const struct object *parent = object_pick(world, NEED_BUFFER | NEED_OWNER);
    bool can_share = parent && parent->size >= 16;
    size_t kind = pick(world, 10);
    if (world->has_only_buffers && (kind == 3 || kind >= 7))
        kind = 4;
    if (kind < 3 && can_share)
        create_sub_buffer(world, object, parent);
    else if (kind == 3 && can_share)
        create_image_over(world, object, parent);
    else if (kind >= 7)
        create_image(world, object);
    else
        create_buffer(world, object);
}

void object_release(struct world *world, struct object *object)
{
    /* In PoCL 3.1 a launch holds the buffer under such an image, but not the image. */
    if (object->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        history_await(world, &object->storage->history);
    CHECK(clReleaseMemObject(object->memory));
    if (--object->storage->users == 0) {
        history_clear(&object->storage->history);
        free(object->storage->model);
        free(object->storage);
    }
    *object = (struct object){0};
}

static bool meets(const struct object *object, unsigned needs)
{
    unsigned lacks = object->type == CL_MEM_OBJECT_BUFFER ? NEED_IMAGE : NEED_BUFFER;
    if (object->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        lacks |= NEED_HOST_READ;
    if (object->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))
        lacks |= NEED_HOST_WRITE;
    if (object->flags & CL_MEM_WRITE_ONLY)
        lacks |= NEED_KERNEL_READ;
    if (object->flags & CL_MEM_READ_ONLY)
        lacks |= NEED_KERNEL_WRITE;
    if (object->is_view)
        lacks |= NEED_OWNER;
    return object->memory && !object->storage->is_mapped && !(needs & lacks);
}

struct object *object_pick(struct world *world, unsigned needs)
{
    for (size_t i = 0, first = pick(world, OBJECT_COUNT); i < OBJECT_COUNT; i++) {
        struct object *object = &world->objects[(first + i) % OBJECT_COUNT];
        if (meets(object, needs))
            return object;
    }
    return NULL;
}

struct area area_pick(struct world *world, const struct object *image, const size_t *region)
{
    struct area area;
    for (size_t i = 0; i < 3; i++) {
        area.bytes[i] = area.region[i] = region ? region[i] : pick_size(world, image->extent[i]);
        area.origin[i] = pick(world, image->extent[i] - area.region[i] + 1);
    }
    area.bytes[0] *= image->pixel;
    size_t row_pitch = image->extent[0] * image->pixel;
    area.model =
        span_at((struct span){object_model(image), row_pitch, row_pitch * image->extent[1]},
                area.origin[0] * image->pixel, area.origin[1], area.origin[2]);
    return area;
}
