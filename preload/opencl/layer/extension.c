/* The functions that a program looks up by name. A call through such a pointer bypasses layers. */
#include <stdatomic.h>
#include <string.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/text.h"
#include "preload/opencl/engine/batch.h"
#include "preload/opencl/engine/context.h"
#include "preload/opencl/engine/engine.h"
#include "preload/opencl/layer/extension_waits.h"
#include "preload/opencl/layer/layer.h"
#include "preload/opencl/layer/objects.h"
#include "preload/opencl/layer/program.h"
#include "preload/opencl/place/groups.h"
#include "preload/opencl/place/local.h"

/* Each platform has its own entry for an extension. */
static void *own_entry(cl_context handle, const char *name)
{
    AUTO_RELEASE struct context *context = context_find(handle);
    cl_platform_id platform = NULL;
    if (context)
        local_driver.clGetDeviceInfo(context->local->device, CL_DEVICE_PLATFORM, sizeof platform,
                                     &platform, NULL);
    return local_driver.clGetExtensionFunctionAddressForPlatform(platform, name);
}

static void *no_entry(cl_int *error)
{
    if (error)
        *error = CL_INVALID_CONTEXT;
    return NULL;
}

static cl_program create_program_with_il(cl_context context, const void *il, size_t size,
                                         cl_int *error)
{
    __typeof__(clCreateProgramWithIL) *create = own_entry(context, "clCreateProgramWithILKHR");
    return create ? program_create_with_il(create, context, il, size, error) : no_entry(error);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *error)
{
    __typeof__(clCreateCommandQueueWithProperties) *create =
        own_entry(context, "clCreateCommandQueueWithPropertiesKHR");
    return create ? queue_create_with(create, context, device, properties, error) : no_entry(error);
}

/* From now on the program may touch its objects behind our back. */
static void stay_local(const char *name)
{
    enum reason none = REASON_NONE;
    if (!atomic_compare_exchange_strong(&engine.stay_local, &none, REASON_EXTENSION))
        return;
    log_info("the program looked up %s, which bypasses this library; all work stays local", name);
    size_t count;
    AUTO_FREE void **contexts = object_list(&context_class, &count);
    for (size_t i = 0; i < count; i++) {
        batch_bring_home(contexts[i]);
        object_release(contexts[i]);
    }
    kernel_restore_all();
}

static void *vet(const char *name, void *entry)
{
    /* These only ask questions, or deal in devices. */
    static const char *const harmless[] = {
        "clIcdGetPlatformIDsKHR",
        "clGetICDLoaderInfoOCLICD",
        "clGetPlatformInfo",
        "clGetGLContextInfoKHR",
        "clGetKernelSubGroupInfoKHR",
        "clGetKernelSuggestedLocalWorkSizeKHR",
        "clGetImageRequirementsInfoEXT",
        "clCreateSubDevicesEXT",
        "clRetainDeviceEXT",
        "clReleaseDeviceEXT",
        "clGetDeviceIDsFromVA_APIMediaAdapterINTEL",
        NULL,
    };
    if (entry && strcmp(name, "clGetKernelSuggestedLocalWorkSizeKHR") == 0)
        groups_note_suggestions();
    if (!entry || text_find_name(harmless, name) >= 0)
        return entry;
    if (strcmp(name, "clCreateProgramWithILKHR") == 0)
        return create_program_with_il;
    if (strcmp(name, "clCreateCommandQueueWithPropertiesKHR") == 0)
        return create_queue;
    stay_local(name);
    return extension_waits_wrap(name, entry);
}

static void *get_address(const char *name)
{
    return vet(name, local_driver.clGetExtensionFunctionAddress(name));
}

static void *get_address_for_platform(cl_platform_id platform, const char *name)
{
    return vet(name, local_driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void extension_intercept(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddress = get_address;
    table->clGetExtensionFunctionAddressForPlatform = get_address_for_platform;
}
