#include "preload/opencl/remote/build.h"

#include "common/text.h"
#include "preload/opencl/remote/capabilities.h"
#include "preload/opencl/remote/context.h"
#include "preload/opencl/remote/driver.h"
#include "preload/opencl/remote/session.h"
#include "preload/opencl/source/export.h"
#include "preload/opencl/source/spirv.h"

#include <errno.h>

/* For the fields that are filled in after a build has been measured. */
#define MESSAGE_SLACK 64

typedef void build_notify(cl_program program, void *data);

static cl_int failure_of(Wire__Build__Step step)
{
    switch (step) {
    case WIRE__BUILD__STEP__BUILD:
        return CL_BUILD_PROGRAM_FAILURE;
    case WIRE__BUILD__STEP__COMPILE:
        return CL_COMPILE_PROGRAM_FAILURE;
    case WIRE__BUILD__STEP__LINK:
        return CL_LINK_PROGRAM_FAILURE;
    default:
        return CL_OUT_OF_RESOURCES;
    }
}

static Wire__Build__Step wire_step(enum recipe_step step)
{
    return step == RECIPE_BUILD     ? WIRE__BUILD__STEP__BUILD
           : step == RECIPE_COMPILE ? WIRE__BUILD__STEP__COMPILE
                                    : WIRE__BUILD__STEP__LINK;
}

/* Starts the record of a new build. */
static cl_int begin(cl_program program, const struct device_list *devices, const char *options)
{
    program_forget_build(program);
    program->built_for = *devices;
    program->hides_parameters =
        program->origin == PROGRAM_SOURCE && options && !strstr(options, "-cl-kernel-arg-info");
    program->options = strdup(options ? options : "");
    return program->options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* Fills in what every build has, and sends it. */
static cl_int send_build(cl_program program, Wire__Build build)
{
    struct remote_session *session = program->object.session;
    uint32_t indices[DEVICE_MOST];
    device_list_indices(&program->built_for, indices);
    build.n_devices = program->built_for.count;
    build.devices = indices;
    build.context = program->object.context->object.name;

    uint64_t limit = session->welcome ? session->welcome->limits->message_bytes : 0;
    limit = limit ? MIN(limit, WIRE_MESSAGE_LIMIT) : WIRE_MESSAGE_LIMIT;
    if (wire__build__get_packed_size(&build) + MESSAGE_SLACK > limit) {
        program->refusal = text_format("the program and its headers exceed the %ju bytes that "
                                       "server %s takes in one message",
                                       (uintmax_t)limit, session->address);
        return failure_of(build.step);
    }

    /* The build's answer tells of its failure, so it is not entered under the context. */
    Wire__Command command = WIRE_COMMAND(BUILD, build, &build);
    cl_int status = session_new_name(session, &program->object.name);
    build.id = program->object.name;
    if (status == CL_SUCCESS)
        status = stream_send(session, &command, (struct entry){0});
    if (status != CL_SUCCESS)
        return status;
    program->build = (struct inquiry){.sequence = command.sequence,
                                      .expected = WIRE__REPLY__KIND_BUILT,
                                      .device_count = build.n_devices};
    ledger_open_inquiry(&session->ledger, &program->build, program);
    stream_flush(session);
    return CL_SUCCESS;
}

static cl_int await(cl_program program)
{
    const Wire__Built *built = program_built(program);
    return built ? built->code : SESSION_LOST;
}

static ProtobufCBinaryData wire_bytes(const struct recipe_text *text)
{
    return (ProtobufCBinaryData){text->size, (uint8_t *)text->bytes};
}

static cl_int send_text(cl_program program, const struct recipe *recipe)
{
    AUTO_FREE Wire__Header *headers = calloc(recipe->header_count + 1, sizeof *headers);
    AUTO_FREE Wire__Header **pointers = calloc(recipe->header_count + 1, sizeof *pointers);
    if (!headers || !pointers)
        return CL_OUT_OF_HOST_MEMORY;
    program->may_print = recipe_may_print(recipe);
    for (size_t i = 0; i < recipe->header_count; i++) {
        wire__header__init(pointers[i] = &headers[i]);
        headers[i].path = recipe->headers[i].name;
        headers[i].text = wire_bytes(&recipe->headers[i]);
    }

    Wire__Build build = WIRE__BUILD__INIT;
    build.step = wire_step(recipe->step);
    build.options = recipe->options;
    build.n_headers = recipe->header_count;
    build.headers = pointers;
    *(recipe->is_il ? &build.il : &build.source) = wire_bytes(&recipe->text);
    return send_build(program, build);
}

static cl_int send_link(cl_program program, const cl_program *inputs, size_t count)
{
    AUTO_FREE uint64_t *names = calloc(count + 1, sizeof *names);
    if (!names)
        return CL_OUT_OF_HOST_MEMORY;
    program->may_print = false;
    for (size_t i = 0; i < count; i++) {
        names[i] = inputs[i]->object.name;
        program->may_print |= inputs[i]->may_print;
    }
    Wire__Build build = WIRE__BUILD__INIT;
    build.step = WIRE__BUILD__STEP__LINK;
    build.options = program->options;
    build.n_inputs = count;
    build.inputs = names;
    return send_build(program, build);
}

/* Sends the IL or the binaries that the program was created from. */
static cl_int send_as_given(cl_program program, Wire__Build__Step step)
{
    ProtobufCBinaryData binaries[DEVICE_MOST];
    Wire__Build build = WIRE__BUILD__INIT;
    build.step = step;
    build.options = program->options;
    build.il = wire_bytes(program->specialized.bytes ? &program->specialized : &program->text);
    build.binaries = binaries;
    program->may_print = program->binaries || spirv_may_print(&program->text);
    for (cl_uint i = 0; program->binaries && i < program->built_for.count; i++)
        binaries[build.n_binaries++] =
            program->binaries[device_list_find(&program->devices, program->built_for.items[i])];
    return send_build(program, build);
}

cl_int build_load(cl_program program)
{
    program->built_for = program->devices;
    cl_int status = send_as_given(program, WIRE__BUILD__STEP__LOAD);
    return status == CL_SUCCESS ? await(program) : status;
}

/* ---- From recipes, for the router ---- */

static cl_program start(cl_context context, const struct recipe *recipe);

static cl_int start_link(cl_program program, const struct recipe *recipe)
{
    AUTO_FREE cl_program *inputs = calloc(recipe->input_count + 1, sizeof *inputs);
    if (!inputs)
        return CL_OUT_OF_HOST_MEMORY;
    size_t count = 0;
    while (count < recipe->input_count &&
           (inputs[count] = start(program->object.context, recipe->inputs[count])))
        count++;
    cl_int status =
        count == recipe->input_count ? send_link(program, inputs, count) : CL_OUT_OF_RESOURCES;
    while (count)
        object_drop(inputs[--count]);
    return status;
}

static cl_program start(cl_context context, const struct recipe *recipe)
{
    /* It keeps no text, so like a linked program it cannot be built again. */
    cl_program program = program_create(context, PROGRAM_LINKED, &context->devices);
    cl_int status =
        program ? begin(program, &context->devices, recipe->options) : CL_OUT_OF_HOST_MEMORY;
    if (status == CL_SUCCESS)
        status =
            recipe->step == RECIPE_LINK ? start_link(program, recipe) : send_text(program, recipe);
    return object_result(program, status, NULL);
}

cl_program remote_build(cl_context context, struct recipe *recipe)
{
    SESSION_GUARD(context->object.session);
    return start(context, recipe);
}

/* ---- Entry points ---- */

static cl_int choose_devices(const struct device_list *all, cl_uint count,
                             const cl_device_id *devices, struct device_list *chosen)
{
    *chosen = *all;
    return count || devices ? device_list_from(devices, count, all, chosen) : CL_SUCCESS;
}

/* A build replaces the last, so the devices that had the same one are built for again. */
static void keep_earlier_devices(cl_program program, const char *options,
                                 struct device_list *devices)
{
    if (program->options && strcmp(program->options, options ? options : "") == 0)
        for (cl_uint i = 0; i < program->built_for.count; i++)
            device_list_add(devices, program->built_for.items[i]);
}

/* Kernels must see the devices that the program sees. */
static cl_int send_as_shown(cl_program program, const struct recipe *recipe)
{
    AUTO_FREE char *prelude = strdup("");
    for (cl_uint i = 0; prelude && i < program->built_for.count; i++) {
        AUTO_FREE char *before = prelude;
        AUTO_FREE char *more =
            capabilities_prelude(program->built_for.items[i]->description, recipe->options);
        prelude = more ? text_format("%s%s", before, more) : NULL;
    }
    struct recipe *exported = prelude ? recipe_export(recipe, prelude, "") : NULL;
    cl_int status = exported ? send_text(program, exported) : CL_OUT_OF_HOST_MEMORY;
    recipe_release(exported);
    return status;
}

/* `recipe` is NULL for a program that has no source, or whose headers could not be gathered. */
static cl_int rebuild(cl_program program, struct device_list *devices,
                      const struct recipe_request *request, const struct recipe *recipe,
                      const struct error *error)
{
    SESSION_GUARD(program->object.session);
    session_await_welcome(program->object.session);
    if (session_is_lost(program->object.session))
        return SESSION_LOST;
    if (program->kernel_count || program->build.owner || program->built_binaries.owner)
        return CL_INVALID_OPERATION;
    keep_earlier_devices(program, request->options, devices);
    cl_int status = begin(program, devices, request->options);
    if (status != CL_SUCCESS)
        return status;

    if (recipe) {
        status = send_as_shown(program, recipe);
    } else if (program->origin == PROGRAM_SOURCE) {
        program->refusal = strdup(error->message);
        status = failure_of(wire_step(request->step));
    } else {
        status = send_as_given(program, wire_step(request->step));
    }
    return status == CL_SUCCESS ? await(program) : status;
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

    struct recipe *recipe = NULL;
    struct error error;
    request.text = program->text;
    if (program->origin == PROGRAM_SOURCE && recipe_create(&request, &recipe, &error) == -ENOMEM)
        return CL_OUT_OF_HOST_MEMORY;
    status = rebuild(program, &chosen, &request, recipe, &error);
    recipe_release(recipe);
    if (notify && status != CL_INVALID_OPERATION)
        notify(program, data);
    return status;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, build_notify *notify, void *data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    struct recipe_request request = {.step = RECIPE_BUILD, .options = options};
    return build_now(program, count, devices, request, notify, data);
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, build_notify *notify, void *data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (header_count ? !headers || !names : headers || names)
        return CL_INVALID_VALUE;
    AUTO_FREE struct recipe_text *embedded = calloc((size_t)header_count + 1, sizeof *embedded);
    if (!embedded)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < header_count; i++) {
        if (!object_is(headers[i], OBJECT_PROGRAM))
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
        if (!object_is(inputs[i], OBJECT_PROGRAM) || inputs[i]->object.context != context)
            return CL_INVALID_PROGRAM;
        for (cl_uint j = 0; j < devices->count; j++) {
            cl_program_binary_type type = program_binary_type(inputs[i], devices->items[j]);
            if (type == CL_PROGRAM_BINARY_TYPE_NONE || type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
                return CL_INVALID_OPERATION;
        }
    }
    return CL_SUCCESS;
}

static cl_program link_now(cl_context context, const struct device_list *devices,
                           const char *options, cl_uint count, const cl_program *inputs,
                           cl_int *status)
{
    SESSION_GUARD(context->object.session);
    *status = check_inputs(context, devices, count, inputs);
    if (*status != CL_SUCCESS)
        return NULL;
    cl_program program = program_create(context, PROGRAM_LINKED, devices);
    *status = program ? begin(program, devices, options) : CL_OUT_OF_HOST_MEMORY;
    if (*status == CL_SUCCESS)
        *status = send_link(program, inputs, count);
    if (*status == CL_SUCCESS)
        *status = await(program);
    /* Like the server's driver, we may return a program that failed, for the sake of its log. */
    if (*status == CL_LINK_PROGRAM_FAILURE && program_built(program) &&
        program_built(program)->n_devices)
        return program;
    return object_result(program, *status, NULL);
}

static cl_program link_program(cl_context context, cl_uint device_count,
                               const cl_device_id *devices, const char *options, cl_uint count,
                               const cl_program *inputs, build_notify *notify, void *data,
                               cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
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
