#include "cli/doctor/probe.h"

#include "common/clock.h"
#include "common/macros.h"
#include "common/random.h"
#include "common/settings.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define LOADER "libOpenCL.so.1"
#define TIME_LIMIT_S 60
#define MOST_HANDLES 16
#define TEST_ITEMS 64
#define PINGS 5

/* A transfer grows until it takes this long, or is this large. */
#define LONG_ENOUGH_S 0.2
#define LARGEST_TRANSFER (16 * MIB)

/* The command does not link the loader, so that it runs where there is none. */
#define CL(name) ((__typeof__(&name))dlsym(loader, #name))

static void *loader;

/* What a child is to do. */
struct errand {
    void (*work)(const struct errand *errand, struct probe *probe);
    const char *core;
    const char *program;          /* whose section of the settings counts */
    const char *const *variables; /* names and values in turn, then NULL */
    bool with_kernel;
};

struct bench {
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;
};

static cl_device_id list_devices(struct probe *probe)
{
    cl_platform_id platforms[MOST_HANDLES];
    cl_device_id devices[MOST_HANDLES], first = NULL;
    cl_uint platform_count = 0;
    CL(clGetPlatformIDs)(MOST_HANDLES, platforms, &platform_count);
    for (cl_uint p = 0; p < MIN(platform_count, MOST_HANDLES); p++) {
        cl_uint count = 0;
        CL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_ALL, MOST_HANDLES, devices, &count);
        for (cl_uint d = 0; d < MIN(count, MOST_HANDLES); d++) {
            char name[256] = "";
            size_t used = strlen(probe->devices);
            CL(clGetDeviceInfo)(devices[d], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
            snprintf(probe->devices + used, sizeof probe->devices - used, "%s%s", first ? ", " : "",
                     name);
            first = first ? first : devices[d];
        }
    }
    return first;
}

static cl_int read_back(const struct bench *bench, size_t size, void *bytes)
{
    return CL(clEnqueueReadBuffer)(bench->queue, bench->buffer, CL_TRUE, 0, size, bytes, 0, NULL,
                                   NULL);
}

static bool run_kernel(const struct bench *bench, cl_device_id device, struct probe *probe)
{
    const char *source =
        "kernel void square(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
    cl_uint items[TEST_ITEMS] = {0};
    cl_int status;
    cl_program program = CL(clCreateProgramWithSource)(bench->context, 1, &source, NULL, &status);
    if (program)
        status = CL(clBuildProgram)(program, 1, &device, NULL, NULL, NULL);
    cl_kernel kernel = status ? NULL : CL(clCreateKernel)(program, "square", &status);
    if (kernel)
        status = CL(clSetKernelArg)(kernel, 0, sizeof bench->buffer, &bench->buffer);
    if (!status)
        status = CL(clEnqueueNDRangeKernel)(bench->queue, kernel, 1, NULL, &(size_t){TEST_ITEMS},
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

static bool measure_link(const struct bench *bench, struct probe *probe)
{
    AUTO_FREE uint64_t *words = malloc(LARGEST_TRANSFER);
    probe->round_trip_s = INFINITY;
    for (int i = 0; i < PINGS; i++) {
        uint64_t start_ns = clock_now_ns();
        if (!words || read_back(bench, sizeof *words, words))
            return false;
        probe->round_trip_s = fmin(probe->round_trip_s, seconds_since(start_ns));
    }
    uint64_t seed = 1;
    double up_s = 0;
    for (size_t size = 64 * KIB; size <= LARGEST_TRANSFER && up_s < LONG_ENOUGH_S; size *= 4) {
        /* New random bytes each time, which can be neither compressed nor skipped. */
        for (size_t i = 0; i < size / sizeof *words; i++)
            words[i] = random_next(&seed);
        uint64_t start_ns = clock_now_ns();
        if (CL(clEnqueueWriteBuffer)(bench->queue, bench->buffer, CL_FALSE, 0, size, words, 0, NULL,
                                     NULL) ||
            CL(clFinish)(bench->queue))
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

static void exercise(cl_device_id device, struct probe *probe)
{
    struct bench bench = {.context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL)};
    bench.queue = CL(clCreateCommandQueueWithProperties)(bench.context, device, NULL, NULL);
    bench.buffer =
        CL(clCreateBuffer)(bench.context, CL_MEM_READ_WRITE, LARGEST_TRANSFER, NULL, NULL);
    if (!run_kernel(&bench, device, probe))
        return;
    probe->reached = PROBE_KERNEL;
    if (measure_link(&bench, probe))
        probe->reached = PROBE_LINK;
}

static void use_opencl(const struct errand *errand, struct probe *probe)
{
    loader = dlopen(LOADER, RTLD_NOW);
    if (!loader) {
        snprintf(probe->trouble, sizeof probe->trouble, "%s", dlerror());
        return;
    }
    probe->reached = PROBE_LOADER;
    cl_device_id device = list_devices(probe);
    probe->layer_loaded = dlopen(errand->core, RTLD_NOW | RTLD_NOLOAD) != NULL;
    if (device)
        probe->reached = PROBE_DEVICES;
    if (device && errand->with_kernel)
        exercise(device, probe);
}

static void read_settings(const struct errand *errand, struct probe *probe)
{
    void *core = dlopen(errand->core, RTLD_NOW);
    settings_check_entry *check = core ? dlsym(core, SETTINGS_CHECK_ENTRY) : NULL;
    struct error error;
    if (!check)
        snprintf(probe->trouble, sizeof probe->trouble, "%s", dlerror());
    else if (check(errand->program, &error) < 0)
        snprintf(probe->trouble, sizeof probe->trouble, "%s", error.message);
    else
        probe->reached = PROBE_SETTINGS;
}

/* The library's last line names the cause better than an error code does. */
static void explain(struct probe *probe, int wait_status, int messages)
{
    const char prefix[] = "eoffload: ";
    char text[4096] = {0};
    const char *line = NULL;
    if (probe->reached >= PROBE_LOADER && pread(messages, text, sizeof text - 1, 0) > 0) {
        for (const char *at = text; (at = strstr(at, prefix)); at++)
            line = at + strlen(prefix);
    }
    if (WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != SIGALRM)
        snprintf(probe->trouble, sizeof probe->trouble, "a driver crashed: %s",
                 strsignal(WTERMSIG(wait_status)));
    else if (line)
        snprintf(probe->trouble, sizeof probe->trouble, "%.*s", (int)strcspn(line, "\n"), line);
    else if (WIFSIGNALED(wait_status))
        snprintf(probe->trouble, sizeof probe->trouble, "no answer within %d s", TIME_LIMIT_S);
    probe->was_killed = WIFSIGNALED(wait_status);
}

static void run_child(const struct errand *errand, struct probe *probe)
{
    *probe = (struct probe){0};
    struct probe *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    AUTO_CLOSE int messages = memfd_create("messages", MFD_CLOEXEC);
    fflush(NULL);
    pid_t child = shared != MAP_FAILED && messages >= 0 ? fork() : -1;
    if (child == 0) {
        alarm(TIME_LIMIT_S);
        dup2(messages, STDERR_FILENO);
        dup2(messages, STDOUT_FILENO);
        setenv("EOFFLOAD_REPORT", "", 1);
        for (const char *const *pair = errand->variables; pair && *pair; pair += 2)
            setenv(pair[0], pair[1], 1);
        program_invocation_short_name = (char *)errand->program;
        errand->work(errand, shared);
        _exit(0);
    }
    int status = 0;
    if (child > 0 && waitpid(child, &status, 0) == child) {
        *probe = *shared;
        explain(probe, status, messages);
    } else {
        snprintf(probe->trouble, sizeof probe->trouble, "cannot start a process: %s",
                 strerror(errno));
    }
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
}

void probe_settings(const char *program, const char *core, struct probe *probe)
{
    run_child(&(struct errand){read_settings, core, program, NULL, false}, probe);
}

void probe_local(const char *stub, const char *core, struct probe *probe)
{
    const char *const variables[] = {
        "OPENCL_LAYERS", stub, "EOFFLOAD_SERVERS", "", "EOFFLOAD_DEVICES", "local", "EOFFLOAD_LOG",
        "off",           NULL};
    run_child(&(struct errand){use_opencl, core, "eoffload", variables, false}, probe);
}

void probe_server(const char *program, const char *address, const char *core, struct probe *probe)
{
    const char *const variables[] = {"OCL_ICD_VENDORS",
                                     core,
                                     "OPENCL_LAYERS",
                                     "",
                                     "EOFFLOAD_SERVERS",
                                     address,
                                     "EOFFLOAD_DEVICES",
                                     "server",
                                     "EOFFLOAD_LOG",
                                     "warn",
                                     NULL};
    run_child(&(struct errand){use_opencl, core, program, variables, true}, probe);
}
