/*
 * OpenCL objects beside a plain model of their bytes. The model changes as each command is
 * enqueued, and commands that touch the same bytes are put in order, so the two must always agree.
 */
#ifndef TESTS_CONFORMANCE_SEQUENCES_WORLD_H
#define TESTS_CONFORMANCE_SEQUENCES_WORLD_H

#include "tests/conformance/setup.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define QUEUE_COUNT 3 /* the last is out of order */
#define OBJECT_COUNT 12
#define BLOCK_COUNT 4
#define KERNEL_COUNT 8
#define MOST_WATCHES 4096

/* The last command that touched something. */
struct history {
    cl_command_queue queue; /* NULL if there is none, or it is known to have ended */
    cl_event event;         /* NULL if it asked for none */
};

/* What a buffer shares with its sub-buffers and images. */
struct storage {
    unsigned users;
    uint8_t *model;
    uint8_t *host; /* for CL_MEM_USE_HOST_PTR */
    struct history history;
    bool is_mapped;
};

struct object {
    cl_mem memory;
    cl_mem_object_type type;
    cl_mem_flags flags;
    struct storage *storage;
    bool is_view;
    size_t offset, size; /* within the storage */
    size_t channels, pixel;
    size_t extent[3]; /* of an image, as regions count it; the model is tightly packed */
};

/* The program's memory, which reads fill and writes take from. */
struct block {
    uint8_t *actual, *model;
    struct history history;
};

/* Rows and slices of bytes. */
struct span {
    uint8_t *start;
    size_t row_pitch, slice_pitch;
};

struct mapping {
    struct object object; /* holds references; its `memory` is NULL while nothing is mapped */
    struct span actual, model;
    size_t bytes[3];
    cl_map_flags flags;
};

/* One callback, which must fire once. */
struct watch {
    bool is_plain;
    atomic_uint calls;
    atomic_int status;
    void *memory_to_free;
};

struct world {
    struct setup setup;
    bool is_plain, has_only_buffers; /* see main.c */
    uint64_t random;
    size_t largest_buffer, block_size, alignment;
    cl_command_queue queues[QUEUE_COUNT], queue;
    cl_kernel kernels[KERNEL_COUNT];
    cl_sampler sampler; /* outlasts the launches, as PoCL does not hold one for them */
    struct object objects[OBJECT_COUNT];
    struct block blocks[BLOCK_COUNT];
    struct mapping mapping;
    cl_event gate; /* a user event that is not yet set, or NULL */
    bool gate_is_fresh;
    pthread_t opener;
    bool has_opener;
    struct watch watches[MOST_WATCHES];
    size_t watch_count;
    uint64_t launches, bytes_checked;
};

/* ---- model.c ---- */

size_t pick(struct world *world, size_t bound);
bool one_in(struct world *world, size_t chances);
size_t pick_size(struct world *world, size_t most); /* from 1; often all, or only a few */
void scribble(struct world *world, uint8_t *bytes, size_t size);

size_t span_size(struct span span, const size_t bytes[3]);
struct span span_at(struct span span, size_t x, size_t y, size_t z);
void span_copy(struct span target, struct span source, const size_t bytes[3]);
void span_check(struct world *world, struct span actual, struct span model, const size_t bytes[3]);

/* ---- objects.c ---- */

enum need {
    NEED_BUFFER = 1 << 0,
    NEED_IMAGE = 1 << 1,
    NEED_HOST_READ = 1 << 2,
    NEED_HOST_WRITE = 1 << 3,
    NEED_KERNEL_READ = 1 << 4,
    NEED_KERNEL_WRITE = 1 << 5,
    /* Not a sub-buffer or an image over a buffer, on which PoCL 3.1 crashes in some commands. */
    NEED_OWNER = 1 << 6
};

void object_create(struct world *world, struct object *object);
void object_release(struct world *world, struct object *object);

/* Returns NULL if none that is not mapped meets the needs. */
struct object *object_pick(struct world *world, unsigned needs);

uint8_t *object_model(const struct object *object);
bool objects_overlap(const struct object *a, size_t a_offset, const struct object *b,
                     size_t b_offset, size_t a_size, size_t b_size);

/* Part of an image. */
struct area {
    size_t origin[3], region[3], bytes[3];
    struct span model;
};

/* With the given region, or with any if that is NULL. */
struct area area_pick(struct world *world, const struct object *image, const size_t *region);

/* ---- ordering.c ---- */

/* A command on its way: order_begin, the OpenCL call with ORDER(order), order_end. */
struct order {
    cl_command_queue queue;
    struct history *touched[2];
    cl_bool blocking;
    cl_uint wait_count;
    cl_event waits[3], event;
    bool wants_event;
};

#define ORDER(order)                                               \
    (order).wait_count, (order).wait_count ? (order).waits : NULL, \
        (order).wants_event ? &(order).event : NULL

/* `second` may be NULL. */
struct order order_begin(struct world *world, struct history *first, struct history *second,
                         bool may_block);
void order_end(struct world *world, struct order *order);

void history_await(struct world *world, struct history *history);
void history_clear(struct history *history);

void gate_close(struct world *world);
void gate_open(struct world *world);

struct watch *watch_create(struct world *world);
void watches_check(struct world *world);

/* ---- The steps. Each does nothing if no object suits it. ---- */

void step_transfer_range(struct world *world);
void step_transfer_rectangle(struct world *world);
void step_transfer_image(struct world *world);
void step_check_block(struct world *world);
void step_map_or_unmap(struct world *world);

void step_copy_range(struct world *world);
void step_copy_rectangle(struct world *world);
void step_copy_image(struct world *world);
void step_copy_across(struct world *world);
void step_fill_buffer(struct world *world);
void step_fill_image(struct world *world);
void step_migrate(struct world *world);

void step_mix(struct world *world);
void step_reverse(struct world *world);
void step_image_kernel(struct world *world);

void block_check(struct world *world, struct block *block);
void object_check(struct world *world, struct object *object);

/* A box within `size` bytes, with pitches and an origin of its own. */
struct rectangle {
    size_t origin[3];
    struct span model; /* from the origin */
};

/* `bytes` must be from rectangle_pick_region, for no more than `size`. */
struct rectangle rectangle_pick(struct world *world, uint8_t *model, size_t size,
                                const size_t bytes[3]);
void rectangle_pick_region(struct world *world, size_t size, size_t bytes[3]);

extern const char kernels_source[];
void kernels_create(struct world *world);

#endif
