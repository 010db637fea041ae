#include "rpcd/worker/kept_builds.h"

#include "common/clock.h"
#include "rpcd/room.h"
#include "rpcd/sandbox/storage.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/binaries.h"
#include "rpcd/worker/info.h"
#include "wire/message_file.h"

#include <string.h>

/* PoCL keeps builds itself, and compiles every kernel when it is asked for a binary. Roughly: */
#define POCL_QUICK_NS NS_PER_S
#define POCL_NS_A_KERNEL (250 * NS_PER_MS)
#define POCL_NS_A_BYTE (20 * NS_PER_US)

struct path {
    char text[128];
};

/* Returns false for what is not kept. */
static bool find_path(const struct build *build, struct path *path)
{
    const Wire__Build *request = build->request;
    const char *digest = build->program->digest.text;
    snprintf(path->text, sizeof path->text, "/proc/self/fd/%d/builds/%s", storage_cache(), digest);
    return digest[0] && storage_cache() >= 0 && request->n_binaries == 0 &&
           (request->step == WIRE__BUILD__STEP__BUILD || request->step == WIRE__BUILD__STEP__LINK);
}

static struct build_digest digest_of(const struct build *build)
{
    AUTO_FREE struct build_digest *inputs = allocate(build->input_count + 1, sizeof *inputs);
    for (size_t i = 0; i < build->input_count; i++) {
        if (build->inputs[i]->context == build->program->context)
            inputs[i] = build->inputs[i]->digest;
    }
    return build_digest_of(build->request, build->circumstances, inputs);
}

static bool has_kernels(cl_program handle, const Wire__Built *built)
{
    for (size_t i = 0; i < built->n_kernels; i++) {
        cl_kernel kernel = clCreateKernel(handle, built->kernels[i]->name, NULL);
        if (!kernel)
            return false;
        clReleaseKernel(kernel);
    }
    return true;
}

bool kept_build_restore(struct build *build, const char *options)
{
    struct program *program = build->program;
    program->digest = digest_of(build);
    struct path path;
    const Wire__KeptBuild *kept =
        find_path(build, &path)
            ? message_file_read(path.text, &wire__kept_build__descriptor, &program->arena)
            : NULL;
    build->earlier_ns = kept ? kept->build_ns : 0;
    if (!kept || !kept->built)
        return false;

    cl_int code;
    cl_program handle = binaries_load(program, kept->binaries, kept->n_binaries, &code);
    if (code == CL_SUCCESS)
        code = clBuildProgram(handle, program->devices.count, program->devices.ids, options, NULL,
                              NULL);
    if (code != CL_SUCCESS || !has_kernels(handle, kept->built)) {
        if (handle)
            clReleaseProgram(handle);
        return false;
    }
    program->handle = handle;
    program->built = kept->built;
    program->is_executable = true;
    return true;
}

/* On PoCL, only if its own cache has not helped, or the binary costs less than it would save. That
 * cache holds no links. */
static bool binary_pays(const struct build *build, uint64_t build_ns, struct arena *arena)
{
    const struct program *program = build->program;
    const struct subject device = {ABOUT_DEVICE, .device = program->devices.ids[0]};
    if (!strcasestr(info_text(arena, &device, CL_DEVICE_VERSION), "pocl"))
        return true;
    if (build_ns < POCL_QUICK_NS)
        return false;
    uint64_t binary_ns = program->built->n_kernels * POCL_NS_A_KERNEL +
                         wire__build__get_packed_size(build->request) * POCL_NS_A_BYTE;
    uint64_t cached_ns = build->request->step == WIRE__BUILD__STEP__LINK ? 0 : POCL_QUICK_NS;
    return build_ns - cached_ns > binary_ns ||
           (build->earlier_ns && build_ns > build->earlier_ns / 2);
}

void kept_build_offer(const struct build *build, uint64_t build_ns)
{
    const struct program *program = build->program;
    struct path path;
    if (!program->is_executable || !find_path(build, &path))
        return;
    struct arena arena = {0};
    ProtobufCBinaryData binaries[MOST_DEVICES];
    Wire__KeptBuild kept = WIRE__KEPT_BUILD__INIT;
    kept.build_ns = MAX(build_ns, build->earlier_ns);
    if (binary_pays(build, build_ns, &arena) && binaries_fetch(program, &arena, binaries)) {
        kept.built = program->built;
        kept.binaries = binaries;
        kept.n_binaries = program->devices.count;
    }
    if ((kept.built || build_ns >= POCL_QUICK_NS) &&
        room_in(storage_cache()) > arena.total + ROOM_FOR_BUILDS)
        message_file_write(path.text, &kept.base);
    arena_clear(&arena);
}
