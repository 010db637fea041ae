/* What the four workloads share. Each is an ordinary OpenCL program that runs rounds of one kernel
 * and checks every round. Whatever fails here ends the program. */
#ifndef BENCH_WORKLOADS_WORKLOAD_H
#define BENCH_WORKLOADS_WORKLOAD_H

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

/* Defines `name` as the text of the file at `path`. */
#define EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

/* The same bytes on the host and on the device. */
struct array {
    void *host;
    cl_mem device;
    size_t bytes;
};

enum {
    MOST_ARRAYS = 4
};

struct run {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    bool blocking; /* wait after every step, as simple programs do */
    size_t size;
    uint64_t round; /* at this size, from 0 */
    uint64_t random;
    uint64_t checksum; /* of all results so far */
    struct array
        place; /* the kernel's first argument: it stores 1 if built with -DEOFFLOAD_WHERE=1 */
    struct array arrays[MOST_ARRAYS];
};

struct workload {
    const char *name; /* of the program and of its kernel */
    const char *description;
    const char *source;
    uint64_t default_size;
    uint64_t largest_size;
    void (*allocate)(struct run *run);
    void (*fill)(struct run *run);    /* makes a round's input */
    void (*compute)(struct run *run); /* the timed part */
    bool (*check)(struct run *run);
};

/* Defined by each program. */
extern const struct workload workload;

/* Zeroes the host's side. */
void run_allocate(struct run *run, int array, size_t bytes, cl_mem_flags flags);
void run_fill_random(struct run *run, int array);
void run_write(struct run *run, int array);
void run_set_array(struct run *run, cl_uint argument, int array);
void run_set_int(struct run *run, cl_uint argument, size_t value);
void run_launch(struct run *run, size_t width, size_t height);

/* Ends a round: reads its result, and where it ran. */
void run_read(struct run *run, int array);

#endif
