/* Steps that move bytes between the program's memory and OpenCL's. */
#include "tests/conformance/sequences/world.h"

struct transfer {
    struct object *object;
    struct block *block;
    bool is_read;
    struct order order;
};

static bool transfer_begin(struct world *world, struct transfer *transfer, unsigned kind)
{
    transfer->is_read = !one_in(world, 3);
    transfer->object =
        object_pick(world, kind | (transfer->is_read ? NEED_HOST_READ : NEED_HOST_WRITE));
    transfer->block = &world->blocks[pick(world, BLOCK_COUNT)];
    if (world->is_plain)
        history_await(world, &transfer->block->history);
    if (transfer->object)
        transfer->order = order_begin(world, &transfer->object->storage->history,
                                      &transfer->block->history, true);
    return transfer->object;
}

static void transfer_end(struct world *world, struct transfer *transfer, struct span device,
                         struct span host, const size_t bytes[3])
{
    span_copy(transfer->is_read ? host : device, transfer->is_read ? device : host, bytes);
    order_end(world, &transfer->order);
    /* A blocking call has finished with the program's memory, with no further wait. */
    if (transfer->order.blocking) {
        history_clear(&transfer->block->history);
        block_check(world, transfer->block);
    }
}

/* Compares all of it, so that a stray write shows; then changes it, so that a late read shows. */
void block_check(struct world *world, struct block *block)
{
    history_await(world, &block->history);
    span_check(world, (struct span){.start = block->actual}, (struct span){.start = block->model},
               (size_t[]){world->block_size, 1, 1});
    scribble(world, block->model, world->block_size);
    memcpy(block->actual, block->model, world->block_size);
}

void step_check_block(struct world *world)
{
    block_check(world, &world->blocks[pick(world, BLOCK_COUNT)]);
}

void step_transfer_range(struct world *world)
{
    struct transfer transfer;
    if (!transfer_begin(world, &transfer, NEED_BUFFER))
        return;
    size_t size = pick_size(world, transfer.object->size);
    size_t offset = pick(world, transfer.object->size - size + 1);
    size_t host_offset = pick(world, MIN(world->block_size - size, 64) + 1);
    uint8_t *host = transfer.block->actual + host_offset;
    struct order *order = &transfer.order;
    if (transfer.is_read)
        CHECK(clEnqueueReadBuffer(order->queue, transfer.object->memory, order->blocking, offset,
                                  size, host, ORDER(*order)));
    else
        CHECK(clEnqueueWriteBuffer(order->queue, transfer.object->memory, order->blocking, offset,
                                   size, host, ORDER(*order)));
    transfer_end(world, &transfer, (struct span){.start = object_model(transfer.object) + offset},
                 (struct span){.start = transfer.block->model + host_offset},
                 (size_t[]){size, 1, 1});
}

void step_transfer_rectangle(struct world *world)
{
    struct transfer transfer;
    if (!transfer_begin(world, &transfer, NEED_BUFFER))
        return;
    const struct object *buffer = transfer.object;
    size_t bytes[3];
    rectangle_pick_region(world, buffer->size, bytes);
    struct rectangle device = rectangle_pick(world, object_model(buffer), buffer->size, bytes);
    struct rectangle host = rectangle_pick(world, transfer.block->model, buffer->size, bytes);
    struct order *order = &transfer.order;
    if (transfer.is_read)
        CHECK(clEnqueueReadBufferRect(
            order->queue, buffer->memory, order->blocking, device.origin, host.origin, bytes,
            device.model.row_pitch, device.model.slice_pitch, host.model.row_pitch,
            host.model.slice_pitch, transfer.block->actual, ORDER(*order)));
    else
        CHECK(clEnqueueWriteBufferRect(
            order->queue, buffer->memory, order->blocking, device.origin, host.origin, bytes,
            device.model.row_pitch, device.model.slice_pitch, host.model.row_pitch,
            host.model.slice_pitch, transfer.block->actual, ORDER(*order)));
    transfer_end(world, &transfer, device.model, host.model, bytes);
}

void step_transfer_image(struct world *world)
{
    struct transfer transfer;
    if (!transfer_begin(world, &transfer, NEED_IMAGE))
        return;
    const struct object *image = transfer.object;
    struct area area = area_pick(world, image, NULL);
    struct span host = {transfer.block->model, area.bytes[0], area.bytes[0] * area.bytes[1]};
    size_t row_pitch = 0, slice_pitch = 0;
    if (one_in(world, 2)) {
        row_pitch = host.row_pitch += image->pixel * pick(world, 5);
        host.slice_pitch = row_pitch * (area.bytes[1] + pick(world, 3));
        /* Drivers disagree on which pitch steps through a 1D array, so both do here. */
        slice_pitch = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? row_pitch
                      : image->extent[2] > 1                     ? host.slice_pitch
                                                                 : 0;
    }
    struct order *order = &transfer.order;
    if (transfer.is_read)
        CHECK(clEnqueueReadImage(order->queue, image->memory, order->blocking, area.origin,
                                 area.region, row_pitch, slice_pitch, transfer.block->actual,
                                 ORDER(*order)));
    else
        CHECK(clEnqueueWriteImage(order->queue, image->memory, order->blocking, area.origin,
                                  area.region, row_pitch, slice_pitch, transfer.block->actual,
                                  ORDER(*order)));
    transfer_end(world, &transfer, area.model, host, area.bytes);
}

/* Through a copy, which works whatever the object's host access is. */
void object_check(struct world *world, struct object *object)
{
    if (object->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return; /* see NEED_OWNER */
    cl_int code;
    cl_mem copy = clCreateBuffer(world->setup.context, 0, object->size, NULL, &code);
    check_code(code, "clCreateBuffer");
    struct order order = order_begin(world, &object->storage->history, NULL, false);
    if (object->type == CL_MEM_OBJECT_BUFFER)
        CHECK(clEnqueueCopyBuffer(order.queue, object->memory, copy, 0, 0, object->size,
                                  ORDER(order)));
    else
        CHECK(clEnqueueCopyImageToBuffer(order.queue, object->memory, copy, (size_t[3]){0},
                                         object->extent, 0, ORDER(order)));
    order_end(world, &order);

    struct block *block = &world->blocks[0];
    order = order_begin(world, &object->storage->history, &block->history, false);
    CHECK(clEnqueueReadBuffer(order.queue, copy, CL_FALSE, 0, object->size, block->actual,
                              ORDER(order)));
    order_end(world, &order);
    CHECK(clReleaseMemObject(copy));
    memcpy(block->model, object_model(object), object->size);
    block_check(world, block);
}

static void map_buffer(struct world *world, struct mapping *mapping, struct order *order)
{
    cl_int code;
    const struct object *buffer = &mapping->object;
    size_t size = pick_size(world, buffer->size), offset = pick(world, buffer->size - size + 1);
    memcpy(mapping->bytes, (size_t[]){size, 1, 1}, sizeof mapping->bytes);
    mapping->model.start = object_model(buffer) + offset;
    mapping->actual.start = clEnqueueMapBuffer(order->queue, buffer->memory, order->blocking,
                                               mapping->flags, offset, size, ORDER(*order), &code);
    check_code(code, "clEnqueueMapBuffer");
    uint8_t *host = buffer->storage->host;
    if (host && mapping->actual.start != host + buffer->offset + offset)
        give_up(EXIT_WRONG, "a map of CL_MEM_USE_HOST_PTR memory is elsewhere");
}

static void map_image(struct world *world, struct mapping *mapping, struct order *order)
{
    cl_int code;
    struct area area = area_pick(world, &mapping->object, NULL);
    memcpy(mapping->bytes, area.bytes, sizeof mapping->bytes);
    mapping->model = area.model;
    mapping->actual.start =
        clEnqueueMapImage(order->queue, mapping->object.memory, order->blocking, mapping->flags,
                          area.origin, area.region, &mapping->actual.row_pitch,
                          &mapping->actual.slice_pitch, ORDER(*order), &code);
    check_code(code, "clEnqueueMapImage");
}

static void map(struct world *world, struct mapping *mapping)
{
    static const cl_map_flags flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                         CL_MAP_WRITE_INVALIDATE_REGION};
    *mapping = (struct mapping){.flags = flags[pick(world, ARRAY_SIZE(flags))]};
    const struct object *object =
        object_pick(world, (mapping->flags & CL_MAP_READ ? NEED_HOST_READ : 0) |
                               (mapping->flags != CL_MAP_READ ? NEED_HOST_WRITE : 0));
    if (!object)
        return;
    mapping->object = *object;
    CHECK(clRetainMemObject(object->memory));
    object->storage->users++;
    object->storage->is_mapped = true;
    struct order order = order_begin(world, &object->storage->history, NULL, true);
    (object->type == CL_MEM_OBJECT_BUFFER ? map_buffer : map_image)(world, mapping, &order);
    order_end(world, &order);
    if (order.blocking)
        history_clear(&object->storage->history);
}

static void unmap(struct world *world, struct mapping *mapping)
{
    struct storage *storage = mapping->object.storage;
    history_await(world, &storage->history);
    if (mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION)
        span_check(world, mapping->actual, mapping->model, mapping->bytes);
    if (mapping->flags != CL_MAP_READ) {
        size_t *bytes = mapping->bytes, size = bytes[0] * bytes[1] * bytes[2];
        AUTO_FREE uint8_t *fresh = allocate(size);
        scribble(world, fresh, size);
        span_copy(mapping->model, (struct span){fresh, bytes[0], bytes[0] * bytes[1]}, bytes);
        span_copy(mapping->actual, mapping->model, bytes);
    }
    struct order order = order_begin(world, &storage->history, NULL, false);
    CHECK(clEnqueueUnmapMemObject(order.queue, mapping->object.memory, mapping->actual.start,
                                  ORDER(order)));
    order_end(world, &order);
    storage->is_mapped = false;
    object_release(world, &mapping->object);
}

/* Other steps come between the two. */
void step_map_or_unmap(struct world *world)
{
    (world->mapping.object.memory ? unmap : map)(world, &world->mapping);
}
