#include "preload/opencl/layer/program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/caches.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"
#include "preload/opencl/source/binary_cache.h"
#include "preload/opencl/source/spirv.h"

struct build *program_build(struct program *program)
{
    pthread_mutex_lock(&program->context->lock);
    struct build *build = build_retain(program->build);
    pthread_mutex_unlock(&program->context->lock);
    return build;
}

static cl_int retain_handle(void *handle)
{
    return local_driver.clRetainProgram(handle);
}

static cl_int release_handle(void *handle)
{
    return local_driver.clReleaseProgram(handle);
}

static void free_origin(struct program *program)
{
    build_release(program->build);
    recipe_release(program->from_binary);
    free(program->text.bytes);
}

static void destroy(struct object *object)
{
    struct program *program = (struct program *)object;
    free_origin(program);
    release_handle(object->handle);
    object_release(program->context);
    free(program);
}

const struct object_class program_class = {
    .invalid = CL_INVALID_PROGRAM,
    .retain = retain_handle,
    .release = release_handle,
    .destroy = destroy,
};

/* Takes over what `draft` holds. */
static cl_program adopt(cl_program handle, cl_context owner, struct program draft, cl_int *error)
{
    AUTO_RELEASE struct context *context = handle ? context_find(owner) : NULL;
    struct program *program = context ? malloc(sizeof *program) : NULL;
    if (!program) {
        free_origin(&draft);
        return context ? object_fail(&program_class, handle, error) : handle;
    }
    *program = draft;
    program->context = TAKE(context);
    object_register(&program->object, &program_class, handle);
    return handle;
}

cl_program program_adopt_linked(cl_program handle, cl_context context, struct build *build,
                                cl_int *error)
{
    return adopt(handle, context, (struct program){.build = build, .obstacle = REASON_SOURCE},
                 error);
}

static struct program draft_from_text(cl_uint count, const char **pieces, const size_t *sizes)
{
    struct program draft = {0};
    if (recipe_text_join(&draft.text, count, pieces, sizes) < 0)
        draft.obstacle = REASON_NO_MEMORY;
    return draft;
}

/* A binary that was refused only to be told its source. It then stands for that, and spares a
 * build. */
static _Thread_local struct {
    cl_context context;
    cl_program handle;
} turned_down;

/* One of another context is dropped. */
static cl_program take_turned_down(cl_context context)
{
    cl_program handle = TAKE(turned_down.handle);
    if (handle && turned_down.context != context)
        release_handle(TAKE(handle));
    return handle;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **pieces,
                                     const size_t *sizes, cl_int *error)
{
    cl_program handle = take_turned_down(context);
    if (!handle)
        handle = local_driver.clCreateProgramWithSource(context, count, pieces, sizes, error);
    else if (error)
        *error = CL_SUCCESS;
    return handle ? adopt(handle, context, draft_from_text(count, pieces, sizes), error) : NULL;
}

cl_program program_create_with_il(__typeof__(clCreateProgramWithIL) *create, cl_context context,
                                  const void *il, size_t size, cl_int *error)
{
    cl_program handle = create(context, il, size, error);
    if (!handle)
        return NULL;
    struct program draft = draft_from_text(size > 0, (const char *[]){il}, &size);
    draft.is_il = true;
    return adopt(handle, context, draft, error);
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *error)
{
    return program_create_with_il(local_driver.clCreateProgramWithIL, context, il, size, error);
}

/* The one recipe behind all of the devices' binaries, or NULL. */
static struct recipe *find_recipe(cl_uint count, const size_t *sizes,
                                  const unsigned char **binaries)
{
    struct recipe *first = engine.pool ? binary_cache_find(binaries[0], sizes[0]) : NULL;
    for (cl_uint i = 1; first && i < count; i++) {
        struct recipe *other = binary_cache_find(binaries[i], sizes[i]);
        if (!other || other->id != first->id)
            recipe_release(TAKE(first));
        recipe_release(other);
    }
    return first;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error)
{
    take_turned_down(NULL);
    cl_program handle = local_driver.clCreateProgramWithBinary(context, count, devices, sizes,
                                                               binaries, statuses, error);
    if (!handle)
        return NULL;
    struct recipe *recipe = find_recipe(count, sizes, binaries);
    if (!recipe && engine_may_offload() && caches_turn_down_unknown()) {
        turned_down.context = context;
        turned_down.handle = handle;
        for (cl_uint i = 0; statuses && i < count; i++)
            statuses[i] = CL_INVALID_BINARY;
        if (error)
            *error = CL_INVALID_BINARY;
        return NULL;
    }
    struct program draft = {.from_binary = recipe,
                            .obstacle = recipe ? REASON_NONE : REASON_UNKNOWN_BINARY};
    return adopt(handle, context, draft, error);
}

static cl_program create_built_in(cl_context context, cl_uint count, const cl_device_id *devices,
                                  const char *names, cl_int *error)
{
    return adopt(
        local_driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, error),
        context, (struct program){.obstacle = REASON_BUILT_IN}, error);
}

static cl_int set_constant(cl_program handle, cl_uint id, size_t size, const void *value)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, handle);
    cl_int status = local_driver.clSetProgramSpecializationConstant(handle, id, size, value);
    if (program && status == CL_SUCCESS &&
        (!program->is_il || spirv_specialize(&program->text, id, size, value) < 0))
        program->obstacle = REASON_SOURCE;
    return status;
}

/* The program is about to cache these; on its next run they will be all that we see. */
static void remember_binaries(cl_program handle, unsigned char *const *binaries)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, handle);
    struct build *build = program ? program_build(program) : NULL;
    size_t count = build && build->recipe ? program->context->local->device_count : 0, used = 0;
    AUTO_FREE size_t *sizes = count ? calloc(count, sizeof *sizes) : NULL;
    if (sizes)
        local_driver.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                                      &used);
    for (size_t i = 0; sizes && i < MIN(count, used / sizeof *sizes); i++) {
        int result =
            binaries[i] && sizes[i] ? binary_cache_store(binaries[i], sizes[i], build->recipe) : 0;
        if (result < 0)
            log_info("cannot remember a binary's source: %s", strerror(-result));
    }
    build_release(build);
}

static cl_int get_info(cl_program handle, cl_program_info name, size_t room, void *value,
                       size_t *size)
{
    cl_int status = local_driver.clGetProgramInfo(handle, name, room, value, size);
    if (status == CL_SUCCESS && name == CL_PROGRAM_REFERENCE_COUNT)
        object_correct_count(&program_class, handle, value);
    if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value)
        remember_binaries(handle, value);
    return status;
}

static cl_int retain(cl_program handle)
{
    return object_program_retain(&program_class, handle);
}

static cl_int release(cl_program handle)
{
    return object_program_release(&program_class, handle);
}

void program_intercept(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithIL = create_with_il;
    table->clCreateProgramWithBinary = create_with_binary;
    table->clCreateProgramWithBuiltInKernels = create_built_in;
    table->clSetProgramSpecializationConstant = set_constant;
    table->clGetProgramInfo = get_info;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
