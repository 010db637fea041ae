#include "preload/opencl/icd/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "preload/opencl/engine/leftovers.h"
#include "preload/opencl/engine/reconnect.h"
#include "preload/opencl/icd/build.h"
#include "preload/opencl/icd/context.h"
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/link/remote_program.h"
#include "preload/opencl/place/build.h"
#include "preload/opencl/source/binary_cache.h"
#include "preload/opencl/source/spirv.h"

void attempt_free(struct attempt *attempt)
{
    free(attempt->options);
    free(attempt->refusal);
    recipe_release(attempt->source);
    remote_program_release(attempt->answered);
    build_release(attempt->build);
}

static void end(struct handle *handle)
{
    cl_program program = (cl_program)handle;
    leftovers_add_build(program->last.build);
    attempt_free(&program->last);
    free(program->text.bytes);
    free(program->specialized.bytes);
    for (cl_uint i = 0; program->binaries && i < program->devices.count; i++)
        free(program->binaries[i].bytes);
    free(program->binaries);
    free(program);
}

cl_program icd_program_create(cl_context context, enum program_origin origin,
                              const struct device_list *devices)
{
    cl_program program = handle_create(HANDLE_PROGRAM, sizeof *program, context, end);
    if (program) {
        program->origin = origin;
        program->devices = *devices;
    }
    return program;
}

int program_position(cl_program program, cl_device_id device)
{
    device_set devices = program->last.devices;
    bool is_built =
        device_list_find(&program->devices, device) >= 0 && devices >> device->index & 1;
    return is_built ? (int)device_set_position(devices, device->index) : -1;
}

static const Wire__ProgramOnDevice *outcome_on(cl_program program, cl_device_id device)
{
    const Wire__Built *built = program->last.built;
    int position = program_position(program, device);
    return built && built->n_devices && position >= 0 ? built->devices[position] : NULL;
}

cl_program_binary_type program_binary_type(cl_program program, cl_device_id device)
{
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    return result ? result->binary_type : CL_PROGRAM_BINARY_TYPE_NONE;
}

const Wire__Built *program_executable(cl_program program)
{
    return description_is_executable(program->last.built) ? program->last.built : NULL;
}

/* ---- Creation ---- */

static cl_int take_text(cl_program program, cl_uint count, const char **strings,
                        const size_t *lengths)
{
    if (!program)
        return CL_OUT_OF_HOST_MEMORY;
    if (count == 0 || !strings)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (!strings[i])
            return CL_INVALID_VALUE;
    if (recipe_text_join(&program->text, count, strings, lengths) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    /* Programs often count the NUL in a length. */
    if (program->origin == PROGRAM_SOURCE)
        program->text.size = strlen(program->text.bytes);
    return CL_SUCCESS;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    cl_program program = icd_program_create(context, PROGRAM_SOURCE, &context->devices);
    return handle_result(program, take_text(program, count, strings, lengths), status_out);
}

static cl_program create_with_il(cl_context context, const void *il, size_t size,
                                 cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (!il || size == 0)
        return handle_result(NULL, CL_INVALID_VALUE, status_out);
    const char *bytes = il;
    cl_program program = icd_program_create(context, PROGRAM_IL, &context->devices);
    cl_int status = take_text(program, 1, &bytes, &size);
    return handle_result(program, status == CL_SUCCESS ? build_load(program) : status, status_out);
}

static cl_int set_constant(cl_program program, cl_uint id, size_t size, const void *value)
{
    if (!handle_is(program, HANDLE_PROGRAM) || program->origin != PROGRAM_IL)
        return CL_INVALID_PROGRAM;
    ICD_GUARD;
    struct recipe_text *il = &program->specialized;
    if (!il->bytes && recipe_text_fill(il, program->text.bytes, program->text.size) < 0)
        return CL_OUT_OF_HOST_MEMORY;
    int result = spirv_specialize(il, id, size, value);
    return result == 0 ? CL_SUCCESS : result == -ENOENT ? CL_INVALID_SPEC_ID : CL_INVALID_VALUE;
}

static cl_int take_binaries(cl_program program, const size_t *sizes, const unsigned char **binaries)
{
    if (!program ||
        !(program->binaries = calloc(program->devices.count, sizeof *program->binaries)))
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < program->devices.count; i++) {
        if (sizes[i] == 0 || !binaries[i])
            return CL_INVALID_VALUE;
        if (recipe_text_fill(&program->binaries[i], binaries[i], sizes[i]) < 0)
            return CL_OUT_OF_HOST_MEMORY;
    }
    return build_load(program);
}

static cl_program create_with_binaries(cl_context context, cl_uint count,
                                       const cl_device_id *devices, const size_t *sizes,
                                       const unsigned char **binaries, cl_int *statuses,
                                       cl_int *status_out)
{
    if (!handle_is(context, HANDLE_CONTEXT))
        return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
    struct device_list list;
    cl_int status = sizes && binaries ? device_list_from(devices, count, &context->devices, &list)
                                      : CL_INVALID_VALUE;
    if (status == CL_SUCCESS && list.count != count)
        status = CL_INVALID_DEVICE;
    if (status != CL_SUCCESS)
        return handle_result(NULL, status, status_out);

    cl_program program = icd_program_create(context, PROGRAM_BINARIES, &list);
    status = take_binaries(program, sizes, binaries);
    for (cl_uint i = 0; statuses && i < count; i++)
        statuses[i] = status;
    return handle_result(program, status, status_out);
}

/* ---- Queries ---- */

/* Gives a new reference to the server's program whose answer has them, or an error. */
static cl_int fetch_binaries(cl_context context, struct build *build, struct remote_program **copy)
{
    while (!icd_context_is_lost(context) && (*copy = reconnect_build(&context->engine, build))) {
        const Wire__Reply *reply = remote_program_fetch_binaries(*copy);
        if (reply)
            return reply->kind_case == WIRE__REPLY__KIND_FAILURE ? reply->failure->code
                                                                 : CL_SUCCESS;
        if (!session_is_lost((*copy)->session))
            return CL_OUT_OF_HOST_MEMORY;
        remote_program_release(TAKE(*copy));
    }
    return ERROR_SERVER_LOST;
}

/* Fills one item of the answer. A program that caches the binary has only that on its next run, and
 * its source tells what can be replayed. */
static void give_binary(cl_program_info name, void *value, cl_uint index, struct recipe_text binary,
                        const struct recipe *source)
{
    unsigned char *target = name == CL_PROGRAM_BINARIES ? ((unsigned char **)value)[index] : NULL;
    if (name == CL_PROGRAM_BINARY_SIZES)
        ((size_t *)value)[index] = binary.size;
    if (!target || !binary.size)
        return;
    memcpy(target, binary.bytes, binary.size);
    if (source)
        binary_cache_store(binary.bytes, binary.size, source);
}

static cl_int give_binaries(cl_program program, cl_program_info name, void *value)
{
    handle_lock();
    const Wire__Built *built = program->last.built;
    bool has_own = !program->binaries && built && built->code == CL_SUCCESS &&
                   built->devices[0]->status == CL_BUILD_SUCCESS;
    struct attempt own = {.source = has_own ? recipe_retain(program->last.source) : NULL,
                          .build = has_own ? build_retain(program->last.build) : NULL};
    handle_unlock(NULL);

    cl_int status =
        has_own ? fetch_binaries(program->handle.context, own.build, &own.answered) : CL_SUCCESS;
    for (cl_uint i = 0; status == CL_SUCCESS && i < program->devices.count; i++) {
        struct recipe_text binary =
            program->binaries ? program->binaries[i] : (struct recipe_text){0};
        cl_uint index = program->devices.items[i]->index;
        if (has_own && own.build->devices >> index & 1) {
            ProtobufCBinaryData sent =
                own.answered->binaries->binaries
                    ->binaries[device_set_position(own.build->devices, index)];
            binary = (struct recipe_text){NULL, (char *)sent.data, sent.len};
        }
        give_binary(name, value, i, binary, own.source);
    }
    attempt_free(&own);
    return status;
}

static cl_int query_binaries(cl_program program, cl_program_info name, struct query query)
{
    size_t size = program->devices.count *
                  (name == CL_PROGRAM_BINARIES ? sizeof(unsigned char *) : sizeof(size_t));
    if (query.value && query.room < size)
        return CL_INVALID_VALUE;
    cl_int status = query.value ? give_binaries(program, name, query.value) : CL_SUCCESS;
    if (status == CL_SUCCESS && query.size)
        *query.size = size;
    return status;
}

static cl_int query_kernels(cl_program program, cl_program_info name, struct query query)
{
    ICD_GUARD;
    const Wire__Built *built = program_executable(program);
    if (!built)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_NUM_KERNELS)
        return QUERY_VALUE(query, size_t, built->n_kernels);

    size_t size = 1;
    for (size_t i = 0; i < built->n_kernels; i++)
        size += strlen(built->kernels[i]->name) + 1;
    AUTO_FREE char *names = calloc(1, size);
    if (!names)
        return CL_OUT_OF_HOST_MEMORY;
    char *end = names;
    for (size_t i = 0; i < built->n_kernels; i++)
        end = stpcpy(i ? stpcpy(end, ";") : end, built->kernels[i]->name);
    return query_text(query, names);
}

static cl_int get_info(cl_program program, cl_program_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(program, HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct recipe_text *text = &program->text;
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
        return QUERY_VALUE(query, cl_uint, program->handle.references);
    case CL_PROGRAM_CONTEXT:
        return QUERY_VALUE(query, cl_context, program->handle.context);
    case CL_PROGRAM_NUM_DEVICES:
        return QUERY_VALUE(query, cl_uint, program->devices.count);
    case CL_PROGRAM_DEVICES:
        return query_devices(query, &program->devices);
    case CL_PROGRAM_SOURCE:
        return query_text(query, program->origin == PROGRAM_SOURCE ? text->bytes : "");
    case CL_PROGRAM_IL:
        return query_bytes(query, text->bytes, program->origin == PROGRAM_IL ? text->size : 0);
    case CL_PROGRAM_BINARY_SIZES:
    case CL_PROGRAM_BINARIES:
        return query_binaries(program, name, query);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
        return query_kernels(program, name, query);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
        return QUERY_VALUE(query, cl_bool, CL_FALSE);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_build_status build_status(cl_program program, cl_device_id device)
{
    if (program->building >> device->index & 1)
        return CL_BUILD_IN_PROGRESS;
    if (!program->last.options || program_position(program, device) < 0)
        return CL_BUILD_NONE;
    return outcome_on(program, device) && program->last.built->code == CL_SUCCESS ? CL_BUILD_SUCCESS
                                                                                  : CL_BUILD_ERROR;
}

static const char *build_log(cl_program program, cl_device_id device)
{
    const struct attempt *last = &program->last;
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    if (last->refusal)
        return last->refusal;
    if (last->answered && last->answered->refusal)
        return last->answered->refusal;
    if (last->built && *last->built->message)
        return last->built->message;
    return result ? result->log : "";
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size)
{
    struct query query = {room, value, size};
    if (!handle_is(program, HANDLE_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device_list_find(&program->devices, device) < 0)
        return CL_INVALID_DEVICE;
    ICD_GUARD;
    const Wire__ProgramOnDevice *result = outcome_on(program, device);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
        return QUERY_VALUE(query, cl_build_status, build_status(program, device));
    case CL_PROGRAM_BUILD_OPTIONS:
        return query_text(query, program->last.options ? program->last.options : "");
    case CL_PROGRAM_BUILD_LOG:
        return query_text(query, build_log(program, device));
    case CL_PROGRAM_BINARY_TYPE:
        return QUERY_VALUE(query, cl_program_binary_type, program_binary_type(program, device));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return QUERY_VALUE(query, size_t, result ? (size_t)result->global_variable_bytes : 0);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int retain(cl_program program)
{
    return handle_retain(program, HANDLE_PROGRAM);
}

static cl_int release(cl_program program)
{
    return handle_release(program, HANDLE_PROGRAM);
}

void program_install(cl_icd_dispatch *table)
{
    table->clCreateProgramWithSource = create_with_source;
    table->clCreateProgramWithIL = create_with_il;
    table->clSetProgramSpecializationConstant = set_constant;
    table->clCreateProgramWithBinary = create_with_binaries;
    table->clGetProgramInfo = get_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clRetainProgram = retain;
    table->clReleaseProgram = release;
}
