/* An ordinary OpenCL program. Its environment decides whose implementation is measured. */
#include "bench/speed/trial.h"
#include "bench/workloads/workload.h"
#include "common/clock.h"
#include "common/random.h"

#include <string.h>

#define GROUP_SIZE 256
#define PATCHES 4
#define GLIMPSE_BYTES (4 * KIB)

EMBED(source, "bench/speed/opencl_probe.cl");

static cl_context context;
static cl_command_queue queue;
static cl_kernel count, transform, generate, digest, spin;
static cl_mem total; /* a sum, and the place where it was made */
static cl_uint expected_total;
static cl_uint spin_steps;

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

static void write_buffer(cl_mem buffer, cl_bool blocks, size_t size, const void *bytes)
{
    REQUIRE(clEnqueueWriteBuffer(queue, buffer, blocks, 0, size, bytes, 0, NULL, NULL));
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

static void launch_transform(cl_uint key)
{
    SET_ARGUMENT(transform, 0, cl_mem, output.device);
    SET_ARGUMENT(transform, 1, cl_mem, input.device);
    SET_ARGUMENT(transform, 2, cl_uint, key);
    launch(transform, input.bytes / sizeof key);
}

static void check_frame(struct attempt *attempt, const cl_uint *in, const cl_uint *out, cl_uint key)
{
    cl_uint place = out[0] - (in[0] ^ key), differences = 0;
    for (size_t i = 0; i < attempt->size / sizeof *in; i++)
        differences |= out[i] ^ ((in[i] ^ key) + place);
    judge(attempt, differences == 0, place);
}

/* `size` bytes in, a kernel, and `size` bytes out. */
static void pass_frames(struct attempt *attempt, cl_bool write_blocks)
{
    resize(&input, attempt->size, CL_MEM_READ_ONLY);
    resize(&output, attempt->size, CL_MEM_WRITE_ONLY);
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        trial_fill_random(input.host, attempt->size);
        cl_uint key = random_word();
        uint64_t start = clock_now_ns();
        write_buffer(input.device, write_blocks, attempt->size, input.host);
        launch_transform(key);
        read_buffer(output.device, attempt->size, output.host);
        attempt->timed_ns += clock_now_ns() - start;
        check_frame(attempt, input.host, output.host, key);
    }
}

static void run_frame(struct attempt *attempt)
{
    pass_frames(attempt, CL_FALSE);
}

static void run_blocking(struct attempt *attempt)
{
    pass_frames(attempt, CL_TRUE);
}

static void launch_spin(void)
{
    SET_ARGUMENT(spin, 0, cl_mem, total);
    SET_ARGUMENT(spin, 1, cl_uint, spin_steps);
    launch(spin, 1);
}

/* A kernel of `size` steps, which later streams add to each frame. */
static void run_spin(struct attempt *attempt)
{
    spin_steps = (cl_uint)attempt->size;
    uint64_t start = clock_now_ns();
    for (uint64_t round = 0; round < attempt->rounds; round++)
        launch_spin();
    check_total(attempt, total, expected_total);
    attempt->timed_ns = clock_now_ns() - start;
}

/* Frames that are all enqueued before the first is waited for. */
static void run_stream(struct attempt *attempt)
{
    size_t size = attempt->size, all = size * (size_t)attempt->rounds;
    resize(&input, size, CL_MEM_READ_ONLY);
    resize(&output, size, CL_MEM_WRITE_ONLY);
    AUTO_FREE cl_uint *in = trial_reallocate(NULL, all);
    AUTO_FREE cl_uint *out = trial_reallocate(NULL, all);
    trial_fill_random(in, all);
    cl_uint key = random_word();
    uint64_t start = clock_now_ns();
    for (size_t at = 0; at < all / sizeof key; at += size / sizeof key) {
        write_buffer(input.device, CL_FALSE, size, in + at);
        launch_transform(key);
        launch_spin();
        REQUIRE(
            clEnqueueReadBuffer(queue, output.device, CL_FALSE, 0, size, out + at, 0, NULL, NULL));
        REQUIRE(clFlush(queue));
    }
    REQUIRE(clFinish(queue));
    attempt->timed_ns = clock_now_ns() - start;
    for (size_t at = 0; at < all / sizeof key; at += size / sizeof key)
        check_frame(attempt, in + at, out + at, key);
}

static cl_uint digest_of(const cl_uint *words, cl_uint word_count)
{
    cl_uint sum = 0;
    for (cl_uint i = 0; i < word_count; i++)
        sum += words[i] * (2 * i + 1);
    return sum;
}

static void launch_digest(cl_mem words, cl_uint word_count)
{
    SET_ARGUMENT(digest, 0, cl_mem, total);
    SET_ARGUMENT(digest, 1, cl_mem, words);
    SET_ARGUMENT(digest, 2, cl_uint, word_count);
    launch(digest, 1);
}

/* `rounds` buffers of `size` bytes, the same in every run, which are all loaded and then used. */
static void run_weights(struct attempt *attempt)
{
    size_t layers = (size_t)attempt->rounds;
    cl_uint words = (cl_uint)(attempt->size / sizeof words);
    AUTO_FREE cl_uint *weights = trial_reallocate(NULL, layers * attempt->size);
    AUTO_FREE cl_mem *buffers = trial_reallocate(NULL, layers * sizeof(cl_mem));
    uint64_t seed = attempt->size;
    for (size_t i = 0; i < layers * words; i++)
        weights[i] = (cl_uint)random_next(&seed);
    for (size_t i = 0; i < layers; i++)
        expected_total += digest_of(weights + i * words, words);

    uint64_t start = clock_now_ns();
    for (size_t i = 0; i < layers; i++)
        buffers[i] = create_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, attempt->size,
                                   weights + i * words);
    for (size_t i = 0; i < layers; i++)
        launch_digest(buffers[i], words);
    check_total(attempt, total, expected_total);
    attempt->timed_ns = clock_now_ns() - start;
    for (size_t i = 0; i < layers; i++)
        REQUIRE(clReleaseMemObject(buffers[i]));
}

/* `size` bytes in, as `change` leaves them, and only their digest out. */
static void upload(struct attempt *attempt, void (*change)(cl_uint *words, size_t word_count))
{
    resize(&input, attempt->size, CL_MEM_READ_ONLY);
    cl_uint *in = input.host, words = (cl_uint)(attempt->size / sizeof *in);
    for (uint64_t round = 0; round < attempt->rounds; round++) {
        if (change)
            change(in, words);
        expected_total += digest_of(in, words);
        uint64_t start = clock_now_ns();
        write_buffer(input.device, CL_FALSE, input.bytes, in);
        launch_digest(input.device, words);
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
    spin = create_kernel(program, "spin");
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
        {"blocking", run_blocking},
        {"spin", run_spin},
        {"stream", run_stream},
        {"weights", run_weights},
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
