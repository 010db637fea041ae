#include "preload/opencl/icd/build.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/reconnect.h"
#include "preload/opencl/icd/capabilities.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/program.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/source/binary_cache.h"
#include "preload/opencl/source/export.h"

typedef void build_notify(cl_program program, void *data);

static cl_int failure_of(enum recipe_step step)
{
    static const cl_int failures[] = {[RECIPE_BUILD] = CL_BUILD_PROGRAM_FAILURE,
                                      [RECIPE_COMPILE] = CL_COMPILE_PROGRAM_FAILURE,
                                      [RECIPE_LINK] = CL_LINK_PROGRAM_FAILURE,
                                      [RECIPE_LOAD] = CL_OUT_OF_RESOURCES};
    return failures[step];
}

/* Gives the attempt its build. Takes over `recipe`, which may be NULL for want of memory. */
static cl_int prepare(cl_program program, struct attempt *attempt, struct recipe *recipe)
{
    if (!recipe || !(attempt->build = build_create(&program->handle.context->engine.servers, recipe,
                                                   REASON_NONE)))
        return CL_OUT_OF_HOST_MEMORY;
    attempt->build->devices = attempt->devices;
    if (recipe->step != RECIPE_LOAD)
        build_study(attempt->build, attempt->source);
    return CL_SUCCESS;
}

/* Unless `status` is an error already, sends the attempt and waits. It then takes the place of the
 * last. */
static cl_int conclude(cl_program program, struct attempt *attempt, cl_int status)
{
    cl_context context = program->handle.context;
    if (status == CL_SUCCESS &&
        (icd_context_is_lost(context) ||
         !(attempt->answered = reconnect_build(&context->engine, attempt->build))))
        status = ERROR_SERVER_LOST;
    if (status == CL_SUCCESS) {
        attempt->built = remote_program_await(attempt->answered);
        status = attempt->built               ? attempt->built->code
                 : attempt->answered->refusal ? failure_of(attempt->build->recipe->step)
                                              : CL_OUT_OF_RESOURCES;
    }
    handle_lock();
    struct attempt previous = program->last;
    program->last = *attempt;
    program->building = 0;
    handle_unlock(NULL);
    leftovers_add_build(previous.build);
    attempt_free(&previous);
    return status;
}

/* Kernels must see the devices that the program sees. */
static struct recipe *export_as_shown(cl_program program, const struct attempt *attempt)
{
    AUTO_FREE char *prelude = strdup("");
    for (cl_uint i = 0; prelude && i < program->devices.count; i++) {
        cl_device_id device = program->devices.items[i];
        if (!(attempt->devices >> device->index & 1))
            continue;
        AUTO_FREE char *before = prelude;
        AUTO_FREE char *more = capabilities_prelude(device->description, attempt->source->options);
        prelude = more ? text_format("%s%s", before, more) : NULL;
    }
    return prelude ? recipe_export(attempt->source, prelude, "") : NULL;
}

static cl_int prepare_text(cl_program program, struct attempt *attempt,
                           struct recipe_request request)
{
    request.is_il = program->origin == PROGRAM_IL;
    request.text = program->specialized.bytes ? program->specialized : program->text;
    struct error error;
    int result = recipe_create(&request, &attempt->source, &error);
    if (result == -ENOMEM)
        return CL_OUT_OF_HOST_MEMORY;
    if (result < 0) {
        attempt->refusal = strdup(error.message);
        return failure_of(request.step);
    }
    return prepare(program, attempt,
                   request.is_il ? recipe_retain(attempt->source)
                                 : export_as_shown(program, attempt));
}

static cl_int prepare_binaries(cl_program program, struct attempt *attempt,
                               struct recipe_request request)
{
    struct recipe *recipe = recipe_allocate(request.step);
    size_t count = device_set_count(attempt->devices);
    bool is_whole = recipe && (recipe->options = strdup(request.options ? request.options : "")) &&
                    (recipe->binaries = calloc(count, sizeof *recipe->binaries));
    if (is_whole)
        recipe->binary_count = count;
    for (cl_uint i = 0; is_whole && i < program->devices.count; i++) {
        cl_uint index = program->devices.items[i]->index;
        const struct recipe_text *binary = &program->binaries[i];
        if (attempt->devices >> index & 1)
            is_whole =
                recipe_text_fill(&recipe->binaries[device_set_position(attempt->devices, index)],
                                 binary->bytes, binary->size) == 0;
    }
    if (!is_whole)
        recipe_release(TAKE(recipe));
    attempt->source = binary_cache_find(program->binaries[0].bytes, program->binaries[0].size);
    return prepare(program, attempt, recipe);
}

static cl_int attempt_build(cl_program program, device_set devices, struct recipe_request request)
{
    const char *options = request.options;
    struct attempt attempt = {devices, .hides_parameters = program->origin == PROGRAM_SOURCE &&
                                                           options &&
                                                           !strstr(options, "-cl-kernel-arg-info")};
    if (request.step != RECIPE_LOAD && !(attempt.options = strdup(options ? options : "")))
        return conclude(program, &attempt, CL_OUT_OF_HOST_MEMORY);
    return conclude(
        program, &attempt,
        (program->binaries ? prepare_binaries : prepare_text)(program, &attempt, request));
}

cl_int build_load(cl_program program)
{
    return attempt_build(program, device_list_set(&program->devices),
                         (struct recipe_request){.step = RECIPE_LOAD});
}

/* ---- Entry points ---- */

static cl_int choose_devices(const struct device_list *all, cl_uint count,
                             const cl_device_id *devices, struct device_list *chosen)
{
    *chosen = *all;
    return count || devices ? device_list_from(devices, count, all, chosen) : CL_SUCCESS;
}

/* A build replaces the last, so the devices that had the same one are built for again. Returns none
 * if the program is in use. */
static device_set begin(cl_program program, device_set devices, const char *options)
{
    ICD_GUARD;
    if (program->kernel_count || program->building)
        return 0;
    bool is_same =
        program->last.options && strcmp(program->last.options, options ? options : "") == 0;
    return program->building = is_same ? devices | program->last.devices : devices;
}

/* OpenCL lets a build with a callback end before the call returns. */
static cl_int build_now(cl_program program, cl_uint count, const cl_device_id *devices,
                        struct recipe_request request, build_notify *notify, void *data)
{
    struct device_list chosen;
    cl_int status = !notify && data ? CL_INVALID_VALUE
                                    : choose_devices(&program->devices, count, devices, &chosen);
    if (status != CL_SUCCESS)
        return status;
    if (program->origin == PROGRAM_LINKED ||
        (program->origin == PROGRAM_BINARIES && request.step == RECIPE_COMPILE))
        return CL_INVALID_OPERATION;

    if (icd_context_is_lost(program->handle.context))
        return ERROR_SERVER_LOST;
    device_set set = begin(program, device_list_set(&chosen), request.options);
    if (!set)
        return CL_INVALID_OPERATION;
    status = attempt_build(program, set, request);
    if (notify)
        notify(program, data);
    return status;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, build_notify *notify, void *data)
{
    if (!handle_is(program, HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    struct recipe_request request = {.step = RECIPE_BUILD, .options = options};
    return build_now(program, count, devices, request, notify, data);
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, build_notify *notify, void *data)
{
    if (!handle_is(program, HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (header_count ? !headers || !names : headers || names)
        return CL_INVALID_VALUE;
    AUTO_FREE struct recipe_text *embedded = calloc((size_t)header_count + 1, sizeof *embedded);
    if (!embedded)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < header_count; i++) {
        if (!handle_is(headers[i], HANDLE_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (!names[i] || headers[i]->origin != PROGRAM_SOURCE)
            return CL_INVALID_VALUE;
        embedded[i] = headers[i]->text;
        embedded[i].name = (char *)names[i];
    }
    struct recipe_request request = {.step = RECIPE_COMPILE,
                                     .options = options,
                                     .embedded = embedded,
                                     .embedded_count = header_count};
    return build_now(program, count, devices, request, notify, data);
}

static cl_int check_inputs(cl_context context, const struct device_list *devices, cl_uint count,
                           const cl_program *inputs)
{
    if (count == 0 || !inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!handle_is(inputs[i], HANDLE_PROGRAM) || inputs[i]->handle.context != context)
            return CL_INVALID_PROGRAM;
        for (cl_uint j = 0; j < devices->count; j++) {
            cl_program_binary_type type = program_binary_type(inputs[i], devices->items[j]);
            if (type == CL_PROGRAM_BINARY_TYPE_NONE || type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
                return CL_INVALID_OPERATION;
        }
    }
    return CL_SUCCESS;
}

/* Needs the lock. */
static cl_int prepare_link(cl_program program, struct attempt *attempt, cl_uint count,
                           const cl_program *inputs)
{
    AUTO_FREE struct recipe **sent = calloc(count, sizeof *sent);
    AUTO_FREE struct recipe **sources = calloc(count, sizeof *sources);
    AUTO_FREE struct build **builds = calloc(count, sizeof *builds);
    if (!sent || !sources || !builds || !attempt->options)
        return CL_OUT_OF_HOST_MEMORY;
    bool is_known = true;
    for (cl_uint i = 0; i < count; i++) {
        sent[i] = inputs[i]->last.build->recipe;
        is_known &= (sources[i] = inputs[i]->last.source) != NULL;
    }
    if (is_known)
        recipe_link(attempt->options, sources, count, &attempt->source);
    struct recipe *recipe;
    recipe_link(attempt->options, sent, count, &recipe);
    cl_int status = prepare(program, attempt, recipe);
    for (cl_uint i = 0; status == CL_SUCCESS && i < count; i++)
        builds[i] = build_retain(inputs[i]->last.build);
    if (status == CL_SUCCESS)
        attempt->build->inputs = TAKE(builds);
    return status;
}

static cl_program link_now(cl_context context, const struct device_list *devices,
                           const char *options, cl_uint count, const cl_program *inputs,
                           cl_int *status)
{
    cl_program program = icd_program_create(context, PROGRAM_LINKED, devices);
    struct attempt attempt = {device_list_set(devices), .options = strdup(options ? options : "")};
    handle_lock();
    *status = program ? check_inputs(context, devices, count, inputs) : CL_OUT_OF_HOST_MEMORY;
    if (*status == CL_SUCCESS)
        *status = prepare_link(program, &attempt, count, inputs);
    handle_unlock(NULL);
    if (!program) {
        attempt_free(&attempt);
        return NULL;
    }
    *status = conclude(program, &attempt, *status);

    /* Like the server's driver, we may return a program that failed, for the sake of its log. */
    if (*status == CL_LINK_PROGRAM_FAILURE && attempt.built && attempt.built->n_devices)
        return program;
    return handle_result(program, *status, NULL);
}

static cl_program link_program(cl_context context, cl_uint device_count,
                               const cl_device_id *devices, const char *options, cl_uint count,
                               const cl_program *inputs, build_notify *notify, void *data,
                               cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    struct device_list chosen;
    cl_int status = !notify && data
                        ? CL_INVALID_VALUE
                        : choose_devices(&context->devices, device_count, devices, &chosen);
    cl_program program =
        status == CL_SUCCESS ? link_now(context, &chosen, options, count, inputs, &status) : NULL;
    if (status_out)
        *status_out = status;
    if (program && notify)
        notify(program, data);
    return program;
}

void build_install(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
}
