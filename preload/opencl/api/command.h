/* One enqueued command as plain data, so that it can be checked, kept, and run on any driver. */
#ifndef PRELOAD_OPENCL_API_COMMAND_H
#define PRELOAD_OPENCL_API_COMMAND_H

#include "preload/opencl/api/shape.h"

#define COMMAND_LARGEST_PATTERN 128

/* One end of a transfer, as the program gave it: a pitch of 0 stays 0. A plain offset is origin[0].
 */
struct place {
    cl_mem memory; /* NULL for the host's end */
    size_t origin[3];
    size_t row_pitch;
    size_t slice_pitch;
};

/* Reads, writes, copies and fills. A fill has only `to`. */
struct transfer {
    struct place from;
    struct place to;
    size_t region[3];    /* a plain size is {size, 1, 1} */
    void *host;          /* the program's memory, or a fill's pattern or colour */
    size_t pattern_size; /* CL_COMMAND_FILL_BUFFER only */
};

struct launch {
    cl_kernel kernel;
    cl_uint dimensions; /* as given; only three sizes are kept, and unused ones are 1 (offsets 0) */
    size_t offset[3];
    size_t global[3];
    size_t local[3];
};

struct migration {
    const cl_mem *objects;
    cl_uint count;
    cl_mem_migration_flags flags;
};

/* Array arguments that the program gave as NULL. */
enum {
    ABSENT_FROM_ORIGIN = 1 << 0,
    ABSENT_TO_ORIGIN = 1 << 1,
    ABSENT_REGION = 1 << 2,
    ABSENT_OFFSET = 1 << 3,
    ABSENT_GLOBAL = 1 << 4,
    ABSENT_LOCAL = 1 << 5
};

/* Any transfer, CL_COMMAND_NDRANGE_KERNEL, _TASK, _MIGRATE_MEM_OBJECTS, _MARKER or _BARRIER. Maps,
 * which return a pointer, are not commands in this sense. */
struct command {
    cl_command_type type;
    bool blocking;
    unsigned absent;
    union {
        struct transfer transfer;
        struct launch launch;
        struct migration migration;
    };
};

struct wait_list {
    cl_uint count;
    const cl_event *events;
};

typedef cl_int command_sink(cl_command_queue queue, const struct command *command,
                            struct wait_list waits, cl_event *event);

/* Points every entry of `table` that enqueues a struct command at a function that captures it,
 * unchecked, for `sink`. That leaves out clEnqueueMarker, clEnqueueBarrier and
 * clEnqueueWaitForEvents. A process has one sink, that of its front. */
void command_capture(cl_icd_dispatch *table, command_sink *sink);

/* Makes the very call that `command` was captured from. */
cl_int command_enqueue(const cl_icd_dispatch *driver, cl_command_queue queue,
                       const struct command *command, struct wait_list waits, cl_event *event);

bool command_is_transfer(const struct command *command);
bool command_is_launch(const struct command *command);
bool command_is_read(const struct command *command);  /* into the program's memory */
bool command_is_write(const struct command *command); /* from the program's memory */
bool command_is_fill(const struct command *command);

/* How many bytes a valid fill of `target` takes from `host`. */
size_t command_pattern_size(const struct command *command, const struct shape *target);

/* A box of bytes: `slices` times `rows` runs of `width`, the first at `offset`. */
struct box {
    size_t offset;
    size_t width;
    size_t rows;
    size_t slices;
    size_t row_pitch;
    size_t slice_pitch;
};

/*
 * Where one end of a valid transfer lies, from the start of its own object or from `host`. An
 * image's bytes are laid out by its shape, and the layers of a 1D array are rows. `end` is
 * &transfer.from or &transfer.to; `from` and `to` are the shapes, NULL where there is no object.
 */
struct box command_box(const struct command *command, const struct place *end,
                       const struct shape *from, const struct shape *to);

static inline size_t box_bytes(const struct box *box)
{
    return box->width * box->rows * box->slices;
}

/* From the first byte to the last. It equals box_bytes() where there are no gaps. */
static inline size_t box_span(const struct box *box)
{
    return (box->slices - 1) * box->slice_pitch + (box->rows - 1) * box->row_pitch + box->width;
}

/* Where the box's byte number `index` lies, and in `size` how many go on from it without a gap. */
size_t box_run(const struct box *box, size_t index, size_t *size);

#endif
