/* Steps that stay within OpenCL's memory and need no kernel. */
#include "tests/conformance/sequences/world.h"

static struct order begin_with(struct world *world, const struct object *a, const struct object *b)
{
    return order_begin(world, &a->storage->history, &b->storage->history, false);
}

void step_copy_range(struct world *world)
{
    const struct object *source = object_pick(world, NEED_BUFFER);
    const struct object *target = object_pick(world, NEED_BUFFER);
    if (!source)
        return;
    size_t size = pick_size(world, MIN(source->size, target->size));
    size_t from = pick(world, source->size - size + 1), to = pick(world, target->size - size + 1);
    if (objects_overlap(source, from, target, to, size, size))
        return;
    struct order order = begin_with(world, source, target);
    CHECK(clEnqueueCopyBuffer(order.queue, source->memory, target->memory, from, to, size,
                              ORDER(order)));
    order_end(world, &order);
    memcpy(object_model(target) + to, object_model(source) + from, size);
}

void step_copy_rectangle(struct world *world)
{
    const struct object *source = object_pick(world, NEED_BUFFER | NEED_OWNER);
    const struct object *target = object_pick(world, NEED_BUFFER | NEED_OWNER);
    if (!source || source->storage == target->storage)
        return;
    size_t bytes[3];
    rectangle_pick_region(world, MIN(source->size, target->size), bytes);
    struct rectangle from = rectangle_pick(world, object_model(source), source->size, bytes);
    struct rectangle to = rectangle_pick(world, object_model(target), target->size, bytes);
    struct order order = begin_with(world, source, target);
    CHECK(clEnqueueCopyBufferRect(order.queue, source->memory, target->memory, from.origin,
                                  to.origin, bytes, from.model.row_pitch, from.model.slice_pitch,
                                  to.model.row_pitch, to.model.slice_pitch, ORDER(order)));
    order_end(world, &order);
    span_copy(to.model, from.model, bytes);
}

void step_copy_image(struct world *world)
{
    const struct object *source = object_pick(world, NEED_IMAGE | NEED_OWNER);
    const struct object *target = object_pick(world, NEED_IMAGE | NEED_OWNER);
    if (!source || source->storage == target->storage || source->pixel != target->pixel ||
        source->channels != target->channels)
        return;
    size_t region[3];
    for (size_t i = 0; i < 3; i++)
        region[i] = pick_size(world, MIN(source->extent[i], target->extent[i]));
    struct area from = area_pick(world, source, region), to = area_pick(world, target, region);
    struct order order = begin_with(world, source, target);
    CHECK(clEnqueueCopyImage(order.queue, source->memory, target->memory, from.origin, to.origin,
                             region, ORDER(order)));
    order_end(world, &order);
    span_copy(to.model, from.model, from.bytes);
}

void step_copy_across(struct world *world)
{
    const struct object *image = object_pick(world, NEED_IMAGE | NEED_OWNER);
    const struct object *buffer = object_pick(world, NEED_BUFFER | NEED_OWNER);
    if (!image || !buffer || image->storage == buffer->storage)
        return;
    struct area area = area_pick(world, image, NULL);
    size_t size = area.bytes[0] * area.bytes[1] * area.bytes[2];
    if (size > buffer->size)
        return;
    size_t offset = pick(world, buffer->size - size + 1) / image->pixel * image->pixel;
    struct span packed = {object_model(buffer) + offset, area.bytes[0],
                          area.bytes[0] * area.bytes[1]};
    struct order order = begin_with(world, image, buffer);
    if (one_in(world, 2)) {
        CHECK(clEnqueueCopyImageToBuffer(order.queue, image->memory, buffer->memory, area.origin,
                                         area.region, offset, ORDER(order)));
        span_copy(packed, area.model, area.bytes);
    } else {
        CHECK(clEnqueueCopyBufferToImage(order.queue, buffer->memory, image->memory, offset,
                                         area.origin, area.region, ORDER(order)));
        span_copy(area.model, packed, area.bytes);
    }
    order_end(world, &order);
}

void step_fill_buffer(struct world *world)
{
    uint8_t pattern[128];
    size_t unit = (size_t)1 << pick(world, 8);
    const struct object *buffer = object_pick(world, NEED_BUFFER);
    if (!buffer || buffer->size < unit)
        return;
    scribble(world, pattern, sizeof pattern);
    size_t count = pick_size(world, buffer->size / unit);
    size_t offset = unit * pick(world, buffer->size / unit - count + 1);
    struct order order = begin_with(world, buffer, buffer);
    CHECK(clEnqueueFillBuffer(order.queue, buffer->memory, pattern, unit, offset, count * unit,
                              ORDER(order)));
    order_end(world, &order);
    span_copy((struct span){object_model(buffer) + offset, unit, 0}, (struct span){pattern, 0, 0},
              (size_t[]){unit, count, 1});
}

void step_fill_image(struct world *world)
{
    const struct object *image = object_pick(world, NEED_IMAGE | NEED_OWNER);
    if (!image)
        return;
    cl_uint colour[4];
    uint8_t pixel[16];
    size_t channel_size = image->pixel / image->channels;
    for (size_t i = 0; i < 4; i++) {
        colour[i] = (cl_uint)pick(world, channel_size == 1 ? 256 : 65536);
        memcpy(pixel + i * channel_size, &colour[i], channel_size);
    }
    struct area area = area_pick(world, image, NULL);
    struct order order = begin_with(world, image, image);
    CHECK(clEnqueueFillImage(order.queue, image->memory, colour, area.origin, area.region,
                             ORDER(order)));
    order_end(world, &order);
    for (size_t x = 0; x < area.bytes[0]; x += image->pixel)
        span_copy(span_at(area.model, x, 0, 0), (struct span){pixel, 0, 0},
                  (size_t[]){image->pixel, area.bytes[1], area.bytes[2]});
}

/* PoCL 3.1 scrambles an image with pitches when it migrates one. */
void step_migrate(struct world *world)
{
    const struct object *object = object_pick(world, NEED_BUFFER);
    if (!object)
        return;
    cl_mem_migration_flags flags = one_in(world, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
    struct order order = begin_with(world, object, object);
    CHECK(clEnqueueMigrateMemObjects(order.queue, 1, &object->memory, flags, ORDER(order)));
    order_end(world, &order);
}
