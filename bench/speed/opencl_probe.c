/* An ordinary OpenCL program. Its environment decides whose implementation is measured. */
#include "bench/speed/trial.h"
#include "bench/workloads/workload.h"
#include "common/clock.h"

#include <string.h>

#define GROUP_SIZE 256
#define PATCHES 4
#define GLIMPSE_BYTES (4 * KIB)

EMBED(source, "bench/speed/opencl_probe.cl");

static cl_context context;
static cl_command_queue queue;
static cl_kernel count, transform, generate, digest;
static cl_mem total; /* a sum, and the place where it was made */
static cl_uint expected_total;

/* They last from one request to the next, as long as the size stays the same. */
static struct array input, output;

static void require(cl_int status, const char *call)
{
    if (status != CL_SUCCESS)
        trial_fail("%.*s failed with OpenCL error %d", (int)strcspn(call, "("), call, status);
}

#define REQUIRE(call) require(call, #call)
#define SET_ARGUMENT(kernel, index, type, value) \
    REQUIRE(clSetKernelArg(kernel, index, sizeof(type), &(type){value}))

static cl_mem create_buffer(cl_mem_flags flags, size_t size, void *contents)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, size, contents, &status);
    require(status, "clCreateBuffer");
    return buffer;
}

static cl_mem create_total(void)
{
    return create_buffer(CL_MEM_COPY_HOST_PTR, sizeof(cl_uint2), &(cl_uint2){0});
}

static void resize(struct array *array, size_t bytes, cl_mem_flags flags)
{
    if (bytes % (GROUP_SIZE * sizeof(cl_uint)) != 0)
        trial_fail("%zu is not a whole number of KiB", bytes);
    if (array->bytes == bytes)
        return;
    if (array->device)
        REQUIRE(clReleaseMemObject(array->device));
    *array = (struct array){trial_reallocate(array->host, bytes), create_buffer(flags, bytes, NULL),
                            bytes};
}

static void launch(cl_kernel kernel, size_t items)
{
    const size_t group = MIN(items, GROUP_SIZE);
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
}

static void write_input(void)
{
    REQUIRE(clEnqueueWriteBuffer(queue, input.device, CL_FALSE, 0, input.bytes, input.host, 0, NULL,
                                 NULL));
}

static void read_buffer(cl_mem buffer, size_t size, void *bytes)
{
    REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
}

static void judge(struct attempt *attempt, bool right, cl_uint place)
{
    if (!right || place > 1)
        trial_fail("a result is wrong");
    attempt->on_server &= place == 1;
}

static void check_total(struct attempt *attempt, cl_mem buffer, cl_uint expected)
{
    cl_uint found[2];
    read_buffer(buffer, sizeof found, found);
    judge(attempt, found[0] == expected, found[1]);
}

/* `size` launches, each with an argument of its own, and one finish. */
static void run_finish(struct attempt *attempt)
{
    SET_ARGUMENT(count, 0, cl_mem, total);
    uint64_t start = clock_now_ns();
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        for (size_t i = 0; i < attempt->size; i++) {
            cl_uint amount = expected_total / 7 + 1;
            SET_ARGUMENT(count, 1, cl_uint, amount);
            launch(count, 1);
            expected_total += amount;
        }
        REQUIRE(clFinish(queue));
    }
    attempt->timed_ns = clock_now_ns() - start;
    check_total(attempt, total, expected_total);
}

/* `size` buffers that are alive at once, each with a launch and a read. */
static void run_objects(struct attempt *attempt)
{
    AUTO_FREE cl_mem *buffers = trial_reallocate(NULL, attempt->size * sizeof(cl_mem));
    uint64_t start = clock_now_ns();
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        for (cl_uint i = 0; i < attempt->size; i++) {
            buffers[i] = create_total();
            SET_ARGUMENT(count, 0, cl_mem, buffers[i]);
            SET_ARGUMENT(count, 1, cl_uint, i);
            launch(count, 1);
        }
        for (cl_uint i = 0; i < attempt->size; i++) {
            check_total(attempt, buffers[i], i);
            REQUIRE(clReleaseMemObject(buffers[i]));
        }
    }
    attempt->timed_ns = clock_now_ns() - start;
}

static cl_uint random_word(void)
{
    cl_uint word;
    trial_fill_random(&word, sizeof word);
    return word;
}

/* `size` bytes in, a kernel, and `size` bytes out. */
static void run_frame(struct attempt *attempt)
{
    resize(&input, attempt->size, CL_MEM_READ_ONLY);
    resize(&output, attempt->size, CL_MEM_WRITE_ONLY);
    const cl_uint *in = input.host, *out = output.host;
    size_t words = attempt->size / sizeof *in;
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        trial_fill_random(input.host, attempt->size);
        cl_uint key = random_word();
        uint64_t start = clock_now_ns();
        write_input();
        SET_ARGUMENT(transform, 0, cl_mem, output.device);
        SET_ARGUMENT(transform, 1, cl_mem, input.device);
        SET_ARGUMENT(transform, 2, cl_uint, key);
        launch(transform, words);
        read_buffer(output.device, attempt->size, output.host);
        attempt->timed_ns += clock_now_ns() - start;

        cl_uint place = out[0] - (in[0] ^ key), differences = 0;
        for (size_t i = 0; i < words; i++)
            differences |= out[i] ^ ((in[i] ^ key) + place);
        judge(attempt, differences == 0, place);
    }
}

/* `size` bytes in, as `change` leaves them, and only their digest out. */
static void upload(struct attempt *attempt, void (*change)(cl_uint *words, size_t word_count))
{
    resize(&input, attempt->size, CL_MEM_READ_ONLY);
    cl_uint *in = input.host, words = (cl_uint)(attempt->size / sizeof *in);
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        if (change)
            change(in, words);
        expected_total = 0;
        for (cl_uint i = 0; i < words; i++)
            expected_total += in[i] * (2 * i + 1);
        uint64_t start = clock_now_ns();
        write_input();
        SET_ARGUMENT(digest, 0, cl_mem, total);
        SET_ARGUMENT(digest, 1, cl_mem, input.device);
        SET_ARGUMENT(digest, 2, cl_uint, words);
        launch(digest, 1);
        check_total(attempt, total, expected_total);
        attempt->timed_ns += clock_now_ns() - start;
    }
}

static void change_all(cl_uint *words, size_t word_count)
{
    trial_fill_random(words, word_count * sizeof *words);
}

static void change_a_hundredth(cl_uint *words, size_t word_count)
{
    size_t length = word_count / 100 / PATCHES;
    for (int i = 0; i < PATCHES; i++)
        change_all(words + random_word() % (word_count - length), length);
}

/* Like the rows of a drawing: flat stretches of 1 to 16 words. */
static void change_to_stretches(cl_uint *words, size_t word_count)
{
    for (size_t i = 0; i < word_count;) {
        cl_uint colour = random_word();
        for (size_t end = MIN(word_count, i + 1 + colour % 16); i < end; i++)
            words[i] = colour;
    }
}

static void run_random(struct attempt *attempt)
{
    upload(attempt, change_all);
}

static void run_unchanged(struct attempt *attempt)
{
    upload(attempt, NULL);
}

static void run_patched(struct attempt *attempt)
{
    upload(attempt, change_a_hundredth);
}

static void run_compressible(struct attempt *attempt)
{
    upload(attempt, change_to_stretches);
}

static cl_uint generated(cl_uint index, cl_uint key)
{
    cl_uint word = (index + key) * 2654435761U;
    return (word ^ word >> 15) * 2246822519U;
}

/* A kernel makes `size` bytes, and the first `wanted` are read. */
static void download(struct attempt *attempt, size_t wanted)
{
    resize(&output, attempt->size, CL_MEM_WRITE_ONLY);
    const cl_uint *out = output.host;
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        cl_uint key = random_word();
        uint64_t start = clock_now_ns();
        SET_ARGUMENT(generate, 0, cl_mem, output.device);
        SET_ARGUMENT(generate, 1, cl_uint, key);
        launch(generate, attempt->size / sizeof *out);
        read_buffer(output.device, wanted, output.host);
        attempt->timed_ns += clock_now_ns() - start;

        cl_uint place = out[0] - generated(0, key), differences = 0;
        for (cl_uint i = 0; i < wanted / sizeof *out; i++)
            differences |= out[i] ^ (generated(i, key) + place);
        judge(attempt, differences == 0, place);
    }
}

static void run_download(struct attempt *attempt)
{
    download(attempt, attempt->size);
}

static void run_glimpse(struct attempt *attempt)
{
    download(attempt, MIN(attempt->size, GLIMPSE_BYTES));
}

static cl_kernel create_kernel(cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    require(status, "clCreateKernel");
    return kernel;
}

static void open_device(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    require(status, "clCreateContext");
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    require(status, "clCreateCommandQueueWithProperties");
    cl_program program =
        clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, &status);
    require(status, "clCreateProgramWithSource");
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL));
    count = create_kernel(program, "count");
    transform = create_kernel(program, "transform");
    generate = create_kernel(program, "generate");
    digest = create_kernel(program, "digest");
    REQUIRE(clReleaseProgram(program));
    total = create_total();
}

/* From the first OpenCL call to the first result. It must come first, and once. */
static void run_start(struct attempt *attempt)
{
    uint64_t start = clock_now_ns();
    open_device();
    expected_total = random_word();
    SET_ARGUMENT(count, 0, cl_mem, total);
    SET_ARGUMENT(count, 1, cl_uint, expected_total);
    launch(count, 1);
    check_total(attempt, total, expected_total);
    attempt->timed_ns = clock_now_ns() - start;
}

int main(void)
{
    static const struct trial trials[] = {
        {"start", run_start},
        {"finish", run_finish},
        {"objects", run_objects},
        {"frame", run_frame},
        {"random", run_random},
        {"unchanged", run_unchanged},
        {"patched", run_patched},
        {"compressible", run_compressible},
        {"download", run_download},
        {"glimpse", run_glimpse},
        {0},
    };
    return trial_serve(trials);
}
