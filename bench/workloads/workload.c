#include "bench/workloads/workload.h"

#include "common/clock.h"
#include "common/options.h"
#include "common/random.h"
#include "common/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define REQUIRE(call) require(call, #call)

static const char prelude[] = "#ifdef EOFFLOAD_WHERE\n"
                              "#define PLACE 1\n"
                              "#else\n"
                              "#define PLACE 0\n"
                              "#endif\n";

struct totals {
    uint64_t rounds;
    uint64_t rounds_on_server;
    double seconds;
};

static void require(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s: %.*s failed with OpenCL error %d\n", workload.name,
            (int)strcspn(call, "("), call, status);
    exit(STATUS_FAILED);
}

static struct array array_create(cl_context context, size_t bytes, cl_mem_flags flags)
{
    cl_int status;
    struct array array = {calloc(1, bytes), clCreateBuffer(context, flags, bytes, NULL, &status),
                          bytes};
    require(array.host ? status : CL_OUT_OF_HOST_MEMORY, "clCreateBuffer");
    return array;
}

static void array_release(struct array *array)
{
    if (array->device)
        REQUIRE(clReleaseMemObject(array->device));
    free(array->host);
    *array = (struct array){0};
}

void run_allocate(struct run *run, int array, size_t bytes, cl_mem_flags flags)
{
    array_release(&run->arrays[array]);
    run->arrays[array] = array_create(run->context, bytes, flags);
}

void run_fill_random(struct run *run, int array)
{
    const struct array *target = &run->arrays[array];
    for (size_t done = 0; done < target->bytes; done += sizeof(uint64_t)) {
        uint64_t bits = random_next(&run->random);
        memcpy((char *)target->host + done, &bits, MIN(sizeof bits, target->bytes - done));
    }
}

void run_write(struct run *run, int array)
{
    const struct array *source = &run->arrays[array];
    REQUIRE(clEnqueueWriteBuffer(run->queue, source->device, run->blocking, 0, source->bytes,
                                 source->host, 0, NULL, NULL));
}

void run_set_array(struct run *run, cl_uint argument, int array)
{
    REQUIRE(clSetKernelArg(run->kernel, argument, sizeof(cl_mem), &run->arrays[array].device));
}

void run_set_int(struct run *run, cl_uint argument, size_t value)
{
    REQUIRE(clSetKernelArg(run->kernel, argument, sizeof(cl_int), &(cl_int){(cl_int)value}));
}

/* Drivers may compile a kernel again for each work-group size, so there is only one. */
void run_launch(struct run *run, size_t width, size_t height)
{
    const size_t group[] = {16, 1};
    const size_t items[] = {(width + group[0] - 1) / group[0] * group[0], height};
    REQUIRE(clEnqueueNDRangeKernel(run->queue, run->kernel, 2, NULL, items, group, 0, NULL, NULL));
}

void run_read(struct run *run, int array)
{
    const struct array *result = &run->arrays[array];
    if (run->blocking)
        REQUIRE(clFinish(run->queue));
    REQUIRE(clEnqueueReadBuffer(run->queue, run->place.device, CL_FALSE, 0, run->place.bytes,
                                run->place.host, 0, NULL, NULL));
    REQUIRE(clEnqueueReadBuffer(run->queue, result->device, CL_TRUE, 0, result->bytes, result->host,
                                0, NULL, NULL));
    run->checksum = XXH3_64bits_withSeed(result->host, result->bytes, run->checksum);
}

static void build_kernel(struct run *run, cl_device_id device)
{
    cl_int status;
    const char *sources[] = {prelude, workload.source};
    cl_program program = clCreateProgramWithSource(run->context, 2, sources, NULL, &status);
    require(status, "clCreateProgramWithSource");
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL));
    run->kernel = clCreateKernel(program, workload.name, &status);
    require(status, "clCreateKernel");
    REQUIRE(clReleaseProgram(program));
}

static void run_open(struct run *run)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    run->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    run->queue = clCreateCommandQueueWithProperties(run->context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
    build_kernel(run, device);
    run->place = array_create(run->context, sizeof(cl_int), CL_MEM_WRITE_ONLY);
    REQUIRE(clSetKernelArg(run->kernel, 0, sizeof(cl_mem), &run->place.device));
}

static void run_close(struct run *run)
{
    for (int i = 0; i < MOST_ARRAYS; i++)
        array_release(&run->arrays[i]);
    array_release(&run->place);
    REQUIRE(clReleaseKernel(run->kernel));
    REQUIRE(clReleaseCommandQueue(run->queue));
    REQUIRE(clReleaseContext(run->context));
}

static void run_round(struct run *run, uint64_t size, struct totals *totals)
{
    if (size != run->size) {
        run->size = (size_t)size;
        run->round = 0;
        workload.allocate(run);
    }
    workload.fill(run);
    uint64_t start = clock_now_ns();
    workload.compute(run);
    totals->seconds += clock_seconds(clock_now_ns() - start);
    if (!workload.check(run)) {
        fprintf(stderr, "%s: wrong result in round %" PRIu64 "\n", workload.name, run->round);
        exit(STATUS_FAILED);
    }
    run->round++;
    totals->rounds++;
    totals->rounds_on_server += *(cl_int *)run->place.host == 1;
}

static void print_totals(const struct run *run, const struct totals *totals, bool json)
{
    printf(json ? "{\"workload\":\"%s\",\"size\":%zu,\"rounds\":%" PRIu64
                  ",\"rounds_on_server\":%" PRIu64 ",\"seconds\":%.6f,\"checksum\":\"%016" PRIx64
                  "\"}\n"
                : "%s, size %zu: %" PRIu64 " right rounds (%" PRIu64
                  " on a server) in %.3f s, checksum %016" PRIx64 "\n",
           workload.name, run->size, totals->rounds, totals->rounds_on_server, totals->seconds,
           run->checksum);
    fflush(stdout);
}

static bool size_is_valid(uint64_t size)
{
    return size >= 1 && size <= workload.largest_size;
}

static int run_steps(struct run *run, bool json)
{
    char line[64];
    while (fgets(line, sizeof line, stdin)) {
        uint64_t size;
        if (text_parse_unsigned(text_trim(line), &size) < 0 || !size_is_valid(size)) {
            fprintf(stderr, "%s: \"%s\" is not a size from 1 to %" PRIu64 "\n", workload.name, line,
                    workload.largest_size);
            return STATUS_FAILED;
        }
        struct totals totals = {0};
        run_round(run, size, &totals);
        print_totals(run, &totals, json);
    }
    return STATUS_DONE;
}

int main(int argc, char **argv)
{
    struct run run = {.random = 1};
    uint64_t size = workload.default_size, rounds = 3;
    bool json = false, steps = false;
    const struct flag flags[] = {
        {"size", "N", "the size of the problem", .count = &size},
        {"rounds", "N", "how many rounds to run (3)", .count = &rounds},
        {"seed", "N", "seeds the input (1)", .count = &run.random},
        {"blocking", NULL, "wait after each write and after the launches", .is_set = &run.blocking},
        {"steps", NULL, "run and print a round for each size on standard input", .is_set = &steps},
        {"json", NULL, "print JSON", .is_set = &json},
        {0},
    };
    const struct options options = {
        .command = workload.name, .description = workload.description, .flags = flags};
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    if (!size_is_valid(size))
        return options_wrong_call(&options, "--size %" PRIu64 " is not from 1 to %" PRIu64, size,
                                  workload.largest_size);

    run_open(&run);
    if (steps) {
        status = run_steps(&run, json);
    } else {
        struct totals totals = {0};
        while (totals.rounds < rounds)
            run_round(&run, size, &totals);
        print_totals(&run, &totals, json);
        status = STATUS_DONE;
    }
    run_close(&run);
    return status;
}
