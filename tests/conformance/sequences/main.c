/*
 * Usage: sequences FIRST_SEED COUNT STEPS [--plain | --buffers]
 * Runs COUNT random sequences of OpenCL commands, and compares every byte read with a model. A
 * sequence depends only on its seed. Prints one line of JSON; see setup.h for the exit status.
 *
 * The options leave out what other drivers get wrong natively. --plain, for Intel's: a transfer
 * through host memory that an earlier one is still using, and a callback's question about its
 * released event. --buffers, for rusticl: those, images, rectangles, maps, the program's
 * own memory, and the queue that is out of order.
 */
#include "tests/conformance/sequences/world.h"

#include <inttypes.h>

static void step_replace_object(struct world *world)
{
    struct object *object = &world->objects[pick(world, OBJECT_COUNT)];
    object_release(world, object);
    object_create(world, object);
}

static void step_check_object(struct world *world)
{
    struct object *object = object_pick(world, 0);
    if (object)
        object_check(world, object);
}

static void step_change_queue(struct world *world)
{
    world->queue = world->queues[pick(world, QUEUE_COUNT)];
}

static void step_flush(struct world *world)
{
    CHECK(clFlush(world->queue));
}

static void step_await_object(struct world *world)
{
    struct object *object = object_pick(world, 0);
    if (object)
        history_await(world, &object->storage->history);
}

#define STEP(weight, function)      \
    {                               \
        weight, #function, function \
    }

static const struct step {
    unsigned weight;
    const char *name;
    void (*run)(struct world *world);
} steps[] = {
    STEP(14, step_transfer_range), STEP(6, step_transfer_rectangle),
    STEP(8, step_transfer_image),  STEP(4, step_check_block),
    STEP(2, step_check_object),    STEP(6, step_map_or_unmap),
    STEP(5, step_copy_range),      STEP(4, step_copy_rectangle),
    STEP(8, step_copy_image),      STEP(5, step_copy_across),
    STEP(4, step_fill_buffer),     STEP(3, step_fill_image),
    STEP(1, step_migrate),         STEP(16, step_mix),
    STEP(6, step_reverse),         STEP(14, step_image_kernel),
    STEP(5, step_replace_object),  STEP(6, step_change_queue),
    STEP(2, step_flush),           STEP(3, step_await_object),
    STEP(1, gate_close),
};

/* Each sequence leaves some kinds of step out, which makes long runs of the others likely. */
static size_t make_menu(struct world *world, const struct step **menu)
{
    size_t size = 0;
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        bool is_left_out = one_in(world, 4) && steps[i].run != step_mix;
        is_left_out |= world->has_only_buffers && (steps[i].run == step_map_or_unmap ||
                                                   steps[i].run == step_transfer_rectangle ||
                                                   steps[i].run == step_copy_rectangle);
        for (unsigned j = 0; j < steps[i].weight && !is_left_out; j++)
            menu[size++] = &steps[i];
    }
    return size;
}

static void begin_sequence(struct world *world)
{
    /* The large ones take several chunks on the wire. */
    world->largest_buffer = one_in(world, 8) ? 600 * KIB : 4 * KIB;
    world->block_size = MAX(world->largest_buffer, 32 * KIB);
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        cl_int code;
        cl_command_queue_properties properties = i == 1 ? CL_QUEUE_PROFILING_ENABLE : 0;
        if (i == QUEUE_COUNT - 1 && !world->has_only_buffers)
            properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        world->queues[i] =
            clCreateCommandQueue(world->setup.context, world->setup.device, properties, &code);
        check_code(code, "clCreateCommandQueue");
    }
    world->queue = world->queues[0];
    kernels_create(world);
    for (struct block *block = world->blocks; block < world->blocks + BLOCK_COUNT; block++) {
        *block = (struct block){.actual = allocate(world->block_size),
                                .model = allocate(world->block_size)};
        block_check(world, block);
    }
    for (size_t i = 0; i < OBJECT_COUNT; i++)
        object_create(world, &world->objects[i]);
}

static void end_sequence(struct world *world)
{
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        CHECK(clReleaseKernel(world->kernels[i]));
    if (world->mapping.object.memory)
        step_map_or_unmap(world);
    for (size_t i = 0; i < OBJECT_COUNT; i++) {
        object_check(world, &world->objects[i]);
        object_release(world, &world->objects[i]);
    }
    for (struct block *block = world->blocks; block < world->blocks + BLOCK_COUNT; block++) {
        block_check(world, block);
        free(block->actual);
        free(block->model);
    }
    gate_open(world);
    for (size_t i = 0; i < QUEUE_COUNT; i++) {
        CHECK(clFinish(world->queues[i]));
        CHECK(clReleaseCommandQueue(world->queues[i]));
    }
    CHECK(clReleaseSampler(world->sampler));
    setup_describe("waiting for callbacks");
    watches_check(world);
}

static void run_sequence(struct world *world, uint64_t seed, uint64_t step_count)
{
    const struct step *menu[256];
    world->random = seed;
    setup_describe("seed %" PRIu64 ", at the start", seed);
    size_t menu_size = make_menu(world, menu);
    begin_sequence(world);
    for (uint64_t i = 0; i < step_count; i++) {
        const struct step *step = menu[pick(world, menu_size)];
        setup_describe("seed %" PRIu64 ", step %" PRIu64 " (%s)", seed, i, step->name);
        step->run(world);
    }
    setup_describe("seed %" PRIu64 ", at the end", seed);
    end_sequence(world);
}

int main(int count, char **arguments)
{
    static struct world world;
    world.has_only_buffers = count == 5 && strcmp(arguments[4], "--buffers") == 0;
    world.is_plain = world.has_only_buffers || (count == 5 && strcmp(arguments[4], "--plain") == 0);
    if (count != 4 + world.is_plain)
        give_up(EXIT_USAGE, "usage: sequences FIRST_SEED COUNT STEPS [--plain | --buffers]");
    uint64_t seed = strtoull(arguments[1], NULL, 10);
    uint64_t end = seed + strtoull(arguments[2], NULL, 10);

    cl_uint alignment_bits;
    world.setup = setup_create(kernels_source);
    CHECK(clGetDeviceInfo(world.setup.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof alignment_bits,
                          &alignment_bits, NULL));
    world.alignment = alignment_bits / 8;
    for (; seed < end; seed++)
        run_sequence(&world, seed, strtoull(arguments[3], NULL, 10));
    setup_release(&world.setup);
    printf("{\"launches\": %" PRIu64 ", \"bytes_checked\": %" PRIu64 "}\n", world.launches,
           world.bytes_checked);
    return 0;
}
