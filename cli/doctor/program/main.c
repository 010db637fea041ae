/* eoffload-probe ERRAND LIBRARY PROGRAM. Standard input is the struct probe that it fills in. */
#include "cli/doctor/probe.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/random.h"
#include "common/settings.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#define LOADER "libOpenCL.so.1"
#define MOST_HANDLES 16
#define TEST_ITEMS 64
#define PINGS 5

/* A transfer grows until it takes this long, or is this large. */
#define LONG_ENOUGH_S 0.2
#define LARGEST_TRANSFER (16 * MIB)

/* The loader's functions, or those of our own driver. */
static cl_icd_dispatch api;

struct bench {
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
};

/* For an answer of up to eight bytes; both ends are little-endian. */
static uint64_t ask_number(cl_device_id device, cl_device_info name)
{
    uint64_t number = 0;
    api.clGetDeviceInfo(device, name, sizeof number, &number, NULL);
    return number;
}

static struct abilities ask_abilities(cl_device_id device)
{
    static char extensions[64 * KIB];
    api.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    return (struct abilities){
        .work_group_size = ask_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_memory = ask_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .largest_allocation = ask_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .address_bits = ask_number(device, CL_DEVICE_ADDRESS_BITS),
        .has_images = ask_number(device, CL_DEVICE_IMAGE_SUPPORT),
        .has_doubles = strstr(extensions, "_fp64"),
        .has_halves = strstr(extensions, "_fp16"),
        .keeps_denormals = ask_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM,
        .is_gpu = ask_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
    };
}

static cl_device_id list_devices(struct probe *probe)
{
    cl_platform_id platforms[MOST_HANDLES];
    cl_device_id devices[MOST_HANDLES], first = NULL;
    cl_uint platform_count = 0;
    api.clGetPlatformIDs(MOST_HANDLES, platforms, &platform_count);
    for (cl_uint p = 0; p < MIN(platform_count, MOST_HANDLES); p++) {
        cl_uint count = 0;
        api.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_HANDLES, devices, &count);
        for (cl_uint d = 0; d < MIN(count, MOST_HANDLES); d++) {
            char name[256] = "";
            size_t used = strlen(probe->devices);
            api.clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
            snprintf(probe->devices + used, sizeof probe->devices - used, "%s%s", first ? ", " : "",
                     name);
            first = first ? first : devices[d];
        }
    }
    if (first)
        probe->abilities = ask_abilities(first);
    return first;
}

static cl_int read_back(const struct bench *bench, size_t size, void *bytes)
{
    return api.clEnqueueReadBuffer(bench->queue, bench->buffer, CL_TRUE, 0, size, bytes, 0, NULL,
                                   NULL);
}

static bool run_kernel(const struct bench *bench, cl_device_id device, struct probe *probe)
{
    const char *source =
        "kernel void square(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
    cl_uint items[TEST_ITEMS] = {0};
    cl_int status;
    cl_program program = api.clCreateProgramWithSource(bench->context, 1, &source, NULL, &status);
    if (program)
        status = api.clBuildProgram(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = status ? NULL : api.clCreateKernel(program, "square", &status);
    if (kernel)
        status = api.clSetKernelArg(kernel, 0, sizeof bench->buffer, &bench->buffer);
    if (!status)
        status = api.clEnqueueNDRangeKernel(bench->queue, kernel, 1, NULL, &(size_t){TEST_ITEMS},
                                            NULL, 0, NULL, NULL);
    if (!status)
        status = read_back(bench, sizeof items, items);
    bool right = true;
    for (cl_uint i = 0; i < TEST_ITEMS; i++)
        right &= items[i] == i * i;
    if (status)
        snprintf(probe->trouble, sizeof probe->trouble,
                 "the test kernel failed with OpenCL error %d", status);
    else if (!right)
        snprintf(probe->trouble, sizeof probe->trouble, "the test kernel gave a wrong result");
    return !status && right;
}

static double seconds_since(uint64_t start_ns)
{
    return clock_seconds(clock_now_ns() - start_ns);
}

static bool measure_link(const struct bench *bench, size_t largest, struct probe *probe)
{
    AUTO_FREE uint64_t *words = malloc(largest);
    /* What a server has not written is not fetched from it. */
    if (api.clEnqueueFillBuffer(bench->queue, bench->buffer, "", 1, 0, sizeof *words, 0, NULL,
                                NULL))
        return false;
    probe->round_trip_s = INFINITY;
    for (int i = 0; i < PINGS; i++) {
        uint64_t start_ns = clock_now_ns();
        if (!words || read_back(bench, sizeof *words, words))
            return false;
        probe->round_trip_s = fmin(probe->round_trip_s, seconds_since(start_ns));
    }
    uint64_t seed = 1;
    double up_s = 0;
    for (size_t size = 64 * KIB; size <= largest && up_s < LONG_ENOUGH_S; size *= 4) {
        /* New random bytes each time, which can be neither compressed nor skipped. */
        for (size_t i = 0; i < size / sizeof *words; i++)
            words[i] = random_next(&seed);
        uint64_t start_ns = clock_now_ns();
        if (api.clEnqueueWriteBuffer(bench->queue, bench->buffer, CL_FALSE, 0, size, words, 0, NULL,
                                     NULL) ||
            api.clFinish(bench->queue))
            return false;
        up_s = fmax(seconds_since(start_ns) - probe->round_trip_s, 1e-6);
        start_ns = clock_now_ns();
        if (read_back(bench, size, words))
            return false;
        probe->up_bytes_per_s = (double)size / up_s;
        probe->down_bytes_per_s =
            (double)size / fmax(seconds_since(start_ns) - probe->round_trip_s, 1e-6);
    }
    return true;
}

static void exercise(cl_device_id device, enum probe_effort effort, struct probe *probe)
{
    struct bench bench = {.context = api.clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    bench.queue = api.clCreateCommandQueueWithProperties(bench.context, device, NULL, NULL);
    bench.buffer =
        api.clCreateBuffer(bench.context, CL_MEM_READ_WRITE, LARGEST_TRANSFER, NULL, NULL);
    if (effort == PROBE_THOROUGH && !run_kernel(&bench, device, probe))
        return;
    probe->reached = PROBE_KERNEL;
    if (measure_link(&bench, effort == PROBE_THOROUGH ? LARGEST_TRANSFER : MIB, probe))
        probe->reached = PROBE_LINK;
}

/* With a NULL `name` it only opens the library. Returns NULL after noting why. */
static void *load(const char *path, const char *name, struct probe *probe)
{
    void *library = dlopen(path, RTLD_LAZY);
    void *found = library && name ? dlsym(library, name) : library;
    if (!found)
        snprintf(probe->trouble, sizeof probe->trouble, "%s", dlerror());
    return found;
}

static void try_local_drivers(const char *core, struct probe *probe)
{
    if (!(api.clGetPlatformIDs = load(LOADER, "clGetPlatformIDs", probe)) ||
        !(api.clGetDeviceIDs = load(LOADER, "clGetDeviceIDs", probe)) ||
        !(api.clGetDeviceInfo = load(LOADER, "clGetDeviceInfo", probe)))
        return;
    probe->reached = PROBE_LOADED;
    if (list_devices(probe))
        probe->reached = PROBE_DEVICES;
    probe->layer_loaded = dlopen(core, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

/* No loader comes between, so none can hide the server, or show a local device in its place. */
static void try_server(const char *core, enum probe_effort effort, struct probe *probe)
{
    void *(*find)(const char *name) = load(core, "clGetExtensionFunctionAddress", probe);
    if (!find)
        return;
    probe->reached = PROBE_LOADED;
    cl_platform_id platform;
    api.clGetPlatformIDs = find("clIcdGetPlatformIDsKHR");
    if (api.clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS)
        return;
    api = **(const cl_icd_dispatch *const *)(const void *)platform;
    cl_device_id device = list_devices(probe);
    if (!device)
        return;
    probe->reached = PROBE_DEVICES;
    exercise(device, effort, probe);
}

static void read_settings(const char *core, const char *program, struct probe *probe)
{
    settings_check_entry *check = load(core, SETTINGS_CHECK_ENTRY, probe);
    struct error error;
    if (check && check(program, &error) < 0)
        snprintf(probe->trouble, sizeof probe->trouble, "%s", error.message);
    else if (check)
        probe->reached = PROBE_SETTINGS;
}

int main(int argc, char **argv)
{
    struct probe *probe =
        mmap(NULL, sizeof *probe, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    if (argc != 4 || probe == MAP_FAILED) {
        fputs(PROBE_PROGRAM " is a part of eoffload doctor and eoffload status\n", stderr);
        return 2;
    }
    const char *errand = argv[1], *library = argv[2];
    program_invocation_short_name = argv[3]; /* whose section of the settings counts */
    if (strcmp(errand, "settings") == 0)
        read_settings(library, argv[3], probe);
    else if (strcmp(errand, "library") == 0)
        probe->reached = load(library, NULL, probe) ? PROBE_LOADED : PROBE_NOTHING;
    else if (strcmp(errand, "local") == 0)
        try_local_drivers(library, probe);
    else
        try_server(library, strcmp(errand, "server") == 0 ? PROBE_THOROUGH : PROBE_LIGHT, probe);
    /* A driver's exit handlers are no part of the question. */
    _exit(0);
}
