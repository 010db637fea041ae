#include "rpcd/worker/compile.h"

#include "common/clock.h"
#include "common/text.h"
#include "rpcd/worker/allocate.h"
#include "rpcd/worker/binaries.h"
#include "rpcd/worker/bundle.h"
#include "rpcd/worker/info.h"
#include "rpcd/worker/kept_builds.h"
#include "rpcd/worker/signature.h"

#include <string.h>

#define LONGEST_LOG (4 * MIB)
#define ARGUMENT_INFO " -cl-kernel-arg-info"

/* The loader calls through the driver's table unchecked, and an older driver's ends too soon. */
static cl_program load_il(struct program *program, const ProtobufCBinaryData *il, cl_int *code)
{
    const struct subject device = {ABOUT_DEVICE, .device = program->devices.ids[0]};
    *code = CL_INVALID_OPERATION;
    if (!info_text(&program->arena, &device, CL_DEVICE_IL_VERSION)[0])
        return NULL;
    if (strcmp(info_text(&program->arena, &device, CL_DEVICE_VERSION), "OpenCL 2.1") >= 0)
        return clCreateProgramWithIL(program->context->handle, il->data, il->len, code);
    clCreateProgramWithILKHR_fn create;
    *(void **)&create = clGetExtensionFunctionAddressForPlatform(program->devices.platform,
                                                                 "clCreateProgramWithILKHR");
    return create ? create(program->context->handle, il->data, il->len, code) : NULL;
}

static cl_program load(struct program *program, const Wire__Build *request, cl_int *code)
{
    if (request->n_binaries > 0)
        return binaries_load(program, request->binaries, request->n_binaries, code);
    if (request->il.len > 0)
        return load_il(program, &request->il, code);
    const char *source = request->source.len ? (const char *)request->source.data : "\n";
    size_t length = MAX(request->source.len, 1);
    return clCreateProgramWithSource(program->context->handle, 1, &source, &length, code);
}

static cl_program link_with(const struct build *build, const cl_program *inputs,
                            const char *options, cl_int *code)
{
    const struct program *program = build->program;
    return clLinkProgram(program->context->handle, program->devices.count, program->devices.ids,
                         options, (cl_uint)build->input_count, inputs, NULL, NULL, code);
}

static cl_int link_inputs(struct build *build)
{
    struct program *program = build->program;
    AUTO_FREE cl_program *inputs = allocate(build->input_count, sizeof *inputs);
    for (size_t i = 0; i < build->input_count; i++) {
        inputs[i] = build->inputs[i]->handle;
        if (!inputs[i] || build->inputs[i]->context != program->context)
            return CL_INVALID_PROGRAM;
    }
    /* Some linkers drop the arguments' info without the option, and others refuse the option. */
    cl_int code = CL_OUT_OF_HOST_MEMORY;
    AUTO_FREE char *options = text_format("%s" ARGUMENT_INFO, build->request->options);
    if (options)
        program->handle = link_with(build, inputs, options, &code);
    if (code == CL_INVALID_LINKER_OPTIONS) {
        if (program->handle)
            clReleaseProgram(program->handle);
        program->handle = link_with(build, inputs, build->request->options, &code);
    }
    return code;
}

static cl_int compile(struct program *program, const Wire__Build *request, const char *options)
{
    cl_int code;
    program->handle = load(program, request, &code);
    if (code != CL_SUCCESS || request->step == WIRE__BUILD__STEP__LOAD)
        return code;
    if (!options)
        return CL_OUT_OF_HOST_MEMORY;
    const struct devices *devices = &program->devices;
    if (request->step == WIRE__BUILD__STEP__COMPILE)
        return clCompileProgram(program->handle, devices->count, devices->ids, options, 0, NULL,
                                NULL, NULL, NULL);
    return clBuildProgram(program->handle, devices->count, devices->ids, options, NULL, NULL);
}

static Wire__ProgramOnDevice *describe_outcome(struct program *program, cl_device_id device)
{
    const struct subject subject = {ABOUT_BUILD, .program = program->handle, .device = device};
    Wire__ProgramOnDevice *outcome =
        allocate_message(&program->arena, &wire__program_on_device__descriptor);
    info_get(&subject, CL_PROGRAM_BUILD_STATUS, &outcome->status, sizeof outcome->status);
    info_get(&subject, CL_PROGRAM_BINARY_TYPE, &outcome->binary_type, sizeof outcome->binary_type);
    size_t variables;
    info_get(&subject, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, &variables, sizeof variables);
    outcome->global_variable_bytes = variables;
    outcome->log = info_text(&program->arena, &subject, CL_PROGRAM_BUILD_LOG);
    outcome->log[strnlen(outcome->log, LONGEST_LOG)] = '\0';
    return outcome;
}

static void describe(struct program *program, Wire__Build__Step step)
{
    Wire__Built *built = program->built;
    built->n_devices = program->devices.count;
    built->devices = allocate_in(&program->arena, built->n_devices, sizeof *built->devices);
    for (size_t i = 0; i < built->n_devices; i++)
        built->devices[i] = describe_outcome(program, program->devices.ids[i]);

    cl_uint type = built->devices[0]->binary_type;
    program->is_executable =
        built->code == CL_SUCCESS &&
        (step == WIRE__BUILD__STEP__BUILD ||
         (step == WIRE__BUILD__STEP__LINK && type != CL_PROGRAM_BINARY_TYPE_LIBRARY));
    if (!program->is_executable)
        return;
    /* Clients go by these, and a driver may have no answer. */
    for (size_t i = 0; i < built->n_devices; i++) {
        built->devices[i]->status = CL_BUILD_SUCCESS;
        built->devices[i]->binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    }
    built->kernels =
        signature_list(&program->arena, program->handle, &program->devices, &built->n_kernels);
}

static void build_afresh(struct build *build, const char *options)
{
    struct program *program = build->program;
    const Wire__Build *request = build->request;
    Wire__Built *built = program->built =
        allocate_message(&program->arena, &wire__built__descriptor);
    struct error error = {""};
    if ((unsigned)request->step > WIRE__BUILD__STEP__LOAD)
        built->code = error_set(&error, CL_INVALID_OPERATION, "rpcd does not know this build step");
    else if (bundle_lay_out(request->headers, request->n_headers, &error) < 0)
        built->code = CL_INVALID_VALUE;
    else if (request->step == WIRE__BUILD__STEP__LINK)
        built->code = link_inputs(build);
    else
        built->code = compile(program, request, options);
    if (request->n_headers > 0)
        bundle_clear();

    size_t length = strlen(error.message);
    built->message = memcpy(allocate_in(&program->arena, length + 1, 1), error.message, length);
    if (program->handle)
        describe(program, request->step);
}

void build_run(struct build *build)
{
    AUTO_FREE char *options = text_format("%s -I ." ARGUMENT_INFO, build->request->options);
    if (options && kept_build_restore(build, options))
        return;
    uint64_t start_ns = clock_now_ns();
    build_afresh(build, options);
    /* Before the answer: PoCL compiles for this, and a launch would have to wait for that. */
    kept_build_offer(build, clock_now_ns() - start_ns);
}

void build_free(struct build *build)
{
    for (size_t i = 0; i < build->input_count; i++)
        object_release(build->inputs[i]);
    free(build->inputs);
    object_release(build->program);
    if (build->request)
        wire__build__free_unpacked(build->request, NULL);
    free(build);
}
