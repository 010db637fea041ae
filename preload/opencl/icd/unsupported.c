/* What the protocol does not carry, and the devices therefore do not advertise. */
#include "preload/opencl/icd/driver.h"
#include "preload/opencl/icd/handle.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef void any_function(void);

/* Stands for every entry point that returns only a status. In each calling convention that Linux
 * has, the caller clears away its own arguments. */
static cl_int refuse(void)
{
    return CL_INVALID_OPERATION;
}

#define REFUSE(entry) ((entry) = (__typeof__(entry))(any_function *)refuse)

static cl_int create_sub_devices(cl_device_id device, const cl_device_partition_property *how,
                                 cl_uint room, cl_device_id *devices, cl_uint *count)
{
    return handle_is(device, HANDLE_DEVICE) ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

static cl_program create_built_in_program(cl_context context, cl_uint count,
                                          const cl_device_id *devices, const char *names,
                                          cl_int *status_out)
{
    bool valid = handle_is(context, HANDLE_CONTEXT);
    return handle_result(NULL, valid ? CL_INVALID_VALUE : CL_INVALID_CONTEXT, status_out);
}

static cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count,
                          const cl_pipe_properties *properties, cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_OPERATION, status_out);
}

static cl_int get_pipe_info(cl_mem pipe, cl_pipe_info name, size_t room, void *value, size_t *size)
{
    return CL_INVALID_MEM_OBJECT;
}

static void *allocate_shared(cl_context context, cl_svm_mem_flags flags, size_t size,
                             unsigned alignment)
{
    return NULL;
}

static void free_shared(cl_context context, void *pointer)
{
}

static cl_mem create_from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                                    cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
}

static cl_mem create_from_gl_texture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                     cl_GLint level, cl_GLuint texture, cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
}

static cl_event create_from_gl_sync(cl_context context, cl_GLsync sync, cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_CONTEXT, status_out);
}

static cl_mem create_from_egl_image(cl_context context, CLeglDisplayKHR display,
                                    CLeglImageKHR image, cl_mem_flags flags,
                                    const cl_egl_image_properties_khr *properties,
                                    cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_OPERATION, status_out);
}

static cl_event create_from_egl_sync(cl_context context, CLeglSyncKHR sync, CLeglDisplayKHR display,
                                     cl_int *status_out)
{
    return handle_result(NULL, CL_INVALID_OPERATION, status_out);
}

static void install_sharing(cl_icd_dispatch *table)
{
    table->clCreateFromGLBuffer = table->clCreateFromGLRenderbuffer = create_from_gl_buffer;
    table->clCreateFromGLTexture = create_from_gl_texture;
    table->clCreateFromGLTexture2D = table->clCreateFromGLTexture3D = create_from_gl_texture;
    table->clCreateEventFromGLsyncKHR = create_from_gl_sync;
    table->clCreateFromEGLImageKHR = create_from_egl_image;
    table->clCreateEventFromEGLSyncKHR = create_from_egl_sync;
    REFUSE(table->clGetGLObjectInfo);
    REFUSE(table->clGetGLTextureInfo);
    REFUSE(table->clGetGLContextInfoKHR);
    REFUSE(table->clEnqueueAcquireGLObjects);
    REFUSE(table->clEnqueueReleaseGLObjects);
    REFUSE(table->clEnqueueAcquireEGLObjectsKHR);
    REFUSE(table->clEnqueueReleaseEGLObjectsKHR);
}

/* No loader on Linux has these, and the headers give them no type. */
static void install_direct3d(cl_icd_dispatch *table)
{
    REFUSE(table->clGetDeviceIDsFromD3D10KHR);
    REFUSE(table->clCreateFromD3D10BufferKHR);
    REFUSE(table->clCreateFromD3D10Texture2DKHR);
    REFUSE(table->clCreateFromD3D10Texture3DKHR);
    REFUSE(table->clEnqueueAcquireD3D10ObjectsKHR);
    REFUSE(table->clEnqueueReleaseD3D10ObjectsKHR);
    REFUSE(table->clGetDeviceIDsFromD3D11KHR);
    REFUSE(table->clCreateFromD3D11BufferKHR);
    REFUSE(table->clCreateFromD3D11Texture2DKHR);
    REFUSE(table->clCreateFromD3D11Texture3DKHR);
    REFUSE(table->clEnqueueAcquireD3D11ObjectsKHR);
    REFUSE(table->clEnqueueReleaseD3D11ObjectsKHR);
    REFUSE(table->clGetDeviceIDsFromDX9MediaAdapterKHR);
    REFUSE(table->clCreateFromDX9MediaSurfaceKHR);
    REFUSE(table->clEnqueueAcquireDX9MediaSurfacesKHR);
    REFUSE(table->clEnqueueReleaseDX9MediaSurfacesKHR);
}

static void install_shared_memory(cl_icd_dispatch *table)
{
    table->clSVMAlloc = allocate_shared;
    table->clSVMFree = free_shared;
    REFUSE(table->clEnqueueSVMFree);
    REFUSE(table->clEnqueueSVMMemcpy);
    REFUSE(table->clEnqueueSVMMemFill);
    REFUSE(table->clEnqueueSVMMap);
    REFUSE(table->clEnqueueSVMUnmap);
    REFUSE(table->clEnqueueSVMMigrateMem);
    REFUSE(table->clSetKernelArgSVMPointer);
    REFUSE(table->clSetKernelExecInfo);
}

void unsupported_install(cl_icd_dispatch *table)
{
    install_sharing(table);
    install_direct3d(table);
    install_shared_memory(table);
    table->clCreateSubDevices = create_sub_devices;
    table->clCreateProgramWithBuiltInKernels = create_built_in_program;
    table->clCreatePipe = create_pipe;
    table->clGetPipeInfo = get_pipe_info;
    REFUSE(table->clCreateSubDevicesEXT);
    REFUSE(table->clEnqueueNativeKernel);
    REFUSE(table->clGetKernelSubGroupInfo);
    REFUSE(table->clGetKernelSubGroupInfoKHR);
    REFUSE(table->clSetDefaultDeviceCommandQueue);
    REFUSE(table->clSetProgramReleaseCallback);
}
