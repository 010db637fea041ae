/* clBuildProgram, clCompileProgram and clLinkProgram: each is passed on, and leaves a struct build.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/log.h"
#include "common/macros.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/building.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/engine/placement.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/layer/program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/place/local.h"

typedef void CL_CALLBACK build_callback(cl_program, void *);

static bool is_executable(const struct recipe *recipe)
{
    return recipe->step == RECIPE_BUILD ||
           (recipe->step == RECIPE_LINK && !strstr(recipe->options, "-create-library"));
}

/* Takes over `recipe`. Where that is NULL, `obstacle` says why. */
static struct build *study(struct context *context, struct recipe *recipe, enum reason obstacle)
{
    struct build *build = build_create(&context->servers, recipe, obstacle);
    if (build)
        build_study(build, recipe);
    return build;
}

/* `request` has the step, the options and any embedded headers. */
static struct build *describe(const struct program *program, struct recipe_request request)
{
    struct recipe *recipe = NULL;
    struct error error;
    if (program->obstacle || !engine.pool)
        return study(program->context, NULL, program->obstacle ? program->obstacle : REASON_SOURCE);
    request.text = program->text;
    request.is_il = program->is_il;
    if (!program->from_binary) {
        if (recipe_create(&request, &recipe, &error) < 0)
            log_info("a program stays local: %s", error.message);
    } else if (is_executable(program->from_binary) || request.step != RECIPE_BUILD) {
        recipe = recipe_retain(program->from_binary);
    } else {
        recipe_link(NULL, &program->from_binary, 1, &recipe);
    }
    return study(program->context, recipe, REASON_SOURCE);
}

static struct build *swap_build(struct program *program, struct build *build)
{
    pthread_mutex_lock(&program->context->lock);
    struct build *previous = program->build;
    program->build = build;
    pthread_mutex_unlock(&program->context->lock);
    return previous;
}

static bool same_recipe(const struct build *a, const struct build *b)
{
    return a && b && a->recipe && b->recipe && a->recipe->id == b->recipe->id;
}

/* Installs the new build before the driver's call, whose callback may already create kernels.
 * Returns the previous one, for end_build(). */
static struct build *begin_build(struct program *program, cl_uint device_count,
                                 struct recipe_request request)
{
    if (!program)
        return NULL;
    /* The driver refuses while kernels exist, and we may be keeping some that the program released.
     */
    if (program->kernel_count > 0)
        batch_bring_home(program->context);

    struct build *build = describe(program, request), *previous = program_build(program);
    bool some_devices = device_count > 0 && device_count < program->context->local->device_count;
    if (some_devices && previous && !same_recipe(build, previous)) {
        /* Its devices now have different builds, and one recipe cannot stand for them all. */
        build_release(build);
        build = study(program->context, NULL, REASON_SOURCE);
    }
    build_release(previous);
    if (build && request.step == RECIPE_BUILD)
        building_start_early(program->context, build);
    return swap_build(program, build);
}

static cl_int end_build(struct program *program, struct build *previous, cl_int status)
{
    bool attempted = status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE ||
                     status == CL_COMPILE_PROGRAM_FAILURE;
    build_release(program && !attempted ? swap_build(program, previous) : previous);
    return status;
}

static cl_int build_program(cl_program handle, cl_uint device_count, const cl_device_id *devices,
                            const char *options, build_callback *notify, void *data)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, handle);
    struct recipe_request request = {.step = RECIPE_BUILD, .options = options};
    struct build *previous = begin_build(program, device_count, request);
    return end_build(
        program, previous,
        local_driver.clBuildProgram(handle, device_count, devices, options, notify, data));
}

/* The texts belong to the programs, which the caller holds. Returns a malloc'd array, or NULL. */
static struct recipe_text *embedded_headers(cl_uint count, const cl_program *programs,
                                            const char **names)
{
    AUTO_FREE struct recipe_text *headers = calloc((size_t)count + 1, sizeof *headers);
    for (cl_uint i = 0; headers && i < count; i++) {
        AUTO_RELEASE struct program *header = object_find(&program_class, programs[i]);
        if (!header || !header->text.bytes || !names[i])
            return NULL;
        headers[i] = header->text;
        headers[i].name = (char *)names[i];
    }
    return TAKE(headers);
}

static cl_int compile_program(cl_program handle, cl_uint device_count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *programs,
                              const char **names, build_callback *notify, void *data)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, handle);
    cl_uint given = programs && names ? header_count : 0;
    AUTO_FREE struct recipe_text *headers = embedded_headers(given, programs, names);
    if (program && !headers)
        program->obstacle = REASON_SOURCE;
    struct recipe_request request = {
        .step = RECIPE_COMPILE, .options = options, .embedded = headers, .embedded_count = given};
    struct build *previous = begin_build(program, device_count, request);
    return end_build(program, previous,
                     local_driver.clCompileProgram(handle, device_count, devices, options,
                                                   header_count, programs, names, notify, data));
}

/* Returns a new reference, or NULL and the reason. */
static struct recipe *input_recipe(cl_program handle, enum reason *obstacle)
{
    AUTO_RELEASE struct program *program = object_find(&program_class, handle);
    struct build *build = program ? program_build(program) : NULL;
    struct recipe *recipe = recipe_retain(build     ? build->recipe
                                          : program ? program->from_binary
                                                    : NULL);
    build_release(build);
    if (!recipe && program && program->obstacle)
        *obstacle = program->obstacle;
    return recipe;
}

static struct build *describe_link(cl_context owner, const char *options, cl_uint count,
                                   const cl_program *programs)
{
    AUTO_RELEASE struct context *context = context_find(owner);
    AUTO_FREE struct recipe **inputs = calloc((size_t)count + 1, sizeof *inputs);
    if (!context || !inputs)
        return NULL;
    enum reason obstacle = REASON_SOURCE;
    struct recipe *recipe = NULL;
    cl_uint found = 0;
    while (found < count && (inputs[found] = input_recipe(programs[found], &obstacle)))
        found++;
    if (found == count)
        recipe_link(options, inputs, count, &recipe);
    while (found > 0)
        recipe_release(inputs[--found]);
    return study(context, recipe, obstacle);
}

/* Links synchronously, as the specification allows: the callback must find the program recorded. */
static cl_program link_program(cl_context context, cl_uint device_count,
                               const cl_device_id *devices, const char *options, cl_uint count,
                               const cl_program *programs, build_callback *notify, void *data,
                               cl_int *error)
{
    cl_int status;
    cl_program handle = local_driver.clLinkProgram(context, device_count, devices, options, count,
                                                   programs, NULL, notify ? NULL : data, &status);
    if (handle)
        handle = program_adopt_linked(handle, context,
                                      describe_link(context, options, count, programs), &status);
    if (notify && (handle || status == CL_LINK_PROGRAM_FAILURE))
        notify(handle, data);
    if (error)
        *error = status;
    return handle;
}

void compile_intercept(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
}
