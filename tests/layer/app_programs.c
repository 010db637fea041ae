/* Programs of every origin. Each scenario first leaves a result on the server, for the rest to
 * build on. */
#include "tests/layer/rig.h"
#include "tests/source/shift_il.h"

#define SHIFT \
    "kernel void shift(global int *data, int n) { data[get_global_id(0)] += n + EXTRA; }\n"

static void shift_by(struct rig *rig, cl_program program, cl_int extra)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    rig_launch_once(rig, program, "shift", 10);
    rig_launch(rig->queue, rig->add, rig->data, 100, NULL);
    rig_expect_added(rig->queue, rig->data, 111 + extra);
}

/* The test provides headers/extra.h, which the build must take as it was at the time. */
static void header_through_a_macro(struct rig *rig)
{
    cl_program program =
        rig_build(rig, "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#include PATH(NAME)\n" SHIFT,
                  "-I headers -D NAME=extra.h");
    EXPECT(remove("headers/extra.h") == 0);
    shift_by(rig, program, 1000);
}

static cl_program compile(const struct rig *rig, const char *source, cl_program header)
{
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, NULL);
    OK(clCompileProgram(program, 0, NULL, NULL, 1, &header, (const char *[]){"lib/extra.h"}, NULL,
                        NULL));
    return program;
}

static void compile_and_link(struct rig *rig)
{
    cl_program header = clCreateProgramWithSource(
        rig->context, 1, (const char *[]){"int extra(void);\n#define EXTRA extra()\n"}, NULL, NULL);
    cl_program parts[] = {compile(rig, "#include \"lib/extra.h\"\n" SHIFT, header),
                          compile(rig, "int extra(void) { return 2000; }", header)};
    shift_by(rig, clLinkProgram(rig->context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL), 2000);
    OK(clReleaseProgram(parts[0]));
    OK(clReleaseProgram(parts[1]));
    OK(clReleaseProgram(header));
}

static void write_binary(cl_program program)
{
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    AUTO_FREE unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    AUTO_FCLOSE FILE *file = fopen("binary", "wb");
    EXPECT(file && fwrite(binary, size, 1, file) == 1);
}

static void save_binary(struct rig *rig)
{
    cl_program program = rig_build(rig, SHIFT, "-DEXTRA=3000");
    write_binary(program);
    OK(clReleaseProgram(program));
}

static cl_program read_binary(struct rig *rig)
{
    AUTO_FREE unsigned char *binary = malloc(4 * MIB);
    AUTO_FCLOSE FILE *file = fopen("binary", "rb");
    size_t size = file ? fread(binary, 1, 4 * MIB, file) : 0;
    return clCreateProgramWithBinary(rig->context, 1, &rig->device, &size,
                                     (const unsigned char *[]){binary}, NULL, NULL);
}

static void load_binary(struct rig *rig)
{
    cl_program program = read_binary(rig);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    shift_by(rig, program, 3000);
}

/* As darktable does. */
static void fall_back_on_source(struct rig *rig)
{
    cl_program program = read_binary(rig);
    if (!program) {
        program = rig_build(rig, SHIFT, "-DEXTRA=3000");
        size_t size = 0;
        clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size);
        puts(size > 1 ? "compiled again" : "not compiled again");
        write_binary(program);
    } else {
        OK(clBuildProgram(program, 0, NULL, "-DEXTRA=3000", NULL, NULL));
    }
    shift_by(rig, program, 3000);
}

static void rebuild(struct rig *rig)
{
    cl_program program = rig_build(rig, SHIFT, "-DEXTRA=3000");
    OK(clRetainProgram(program));
    rig_launch_once(rig, program, "shift", 0);
    OK(clFinish(rig->queue));
    /* Natively a driver's thread may hold the kernel a moment longer. */
    for (int tries = 0; clBuildProgram(program, 0, NULL, "-DEXTRA=4", NULL, NULL) != CL_SUCCESS;
         tries++) {
        EXPECT(tries < 1000);
        usleep(1000);
    }
    shift_by(rig, program, 3004);
}

static void il_with_constants(struct rig *rig)
{
    const uint32_t il[] = SHIFT_IL(5, false);
    char versions[256] = "";
    clGetDeviceInfo(rig->device, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL);
    if (!strstr(versions, "SPIR-V")) {
        puts("no IL");
        return;
    }
    cl_program program = clCreateProgramWithIL(rig->context, il, sizeof il, NULL);
    OK(clSetProgramSpecializationConstant(program, EXTRA_ID, sizeof(cl_int), &(cl_int){3000}));
    OK(clSetProgramSpecializationConstant(program, TWICE_ID, 1, &(cl_uchar){1}));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    shift_by(rig, program, 6000);
}

/* Both compilers have this extension, though server devices do not show it. */
static void type_follows_a_hidden_extension(struct rig *rig)
{
    shift_by(rig,
             rig_build(rig, "#ifdef cl_khr_command_buffer\ntypedef int unused;\n#endif\n" SHIFT,
                       "-DEXTRA=0"),
             0);
}

static void clone_keeps_arguments(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clSetKernelArg(rig->add, 1, sizeof(cl_int), &(cl_int){20}));
    OK(clFinish(rig->queue));
    cl_kernel clone = clCloneKernel(rig->add, NULL);
    OK(clEnqueueNDRangeKernel(rig->queue, clone, 1, NULL, &(size_t){ITEMS}, &(size_t){16}, 0, NULL,
                              NULL));
    rig_expect_added(rig->queue, rig->data, 21);
    OK(clReleaseKernel(clone));
}

/* A number that happens to spell a live handle is still a number. */
static void value_like_a_handle(struct rig *rig)
{
    cl_program program =
        rig_build(rig, "kernel void keep(global ulong *out, ulong n) { *out = n; }", NULL);
    cl_kernel keep = clCreateKernel(program, "keep", NULL);
    cl_ulong number = (size_t)rig->data, kept;
    OK(clSetKernelArg(keep, 0, sizeof rig->data, &rig->data));
    OK(clSetKernelArg(keep, 1, sizeof number, &number));
    OK(clEnqueueTask(rig->queue, keep, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof kept, &kept, 0, NULL, NULL));
    EXPECT(kept == number);
    OK(clReleaseKernel(keep));
    OK(clReleaseProgram(program));
}

/* No query gives their sizes. */
static void values_behind_typedefs(struct rig *rig)
{
    cl_program program = rig_build(
        rig,
        "typedef long wide; typedef float3 point; typedef struct { int a, b; } pair;"
        "kernel void sum(global int *out, wide w, point p, pair q) { *out = w + p.z + q.b; }",
        NULL);
    cl_kernel sum = clCreateKernel(program, "sum", NULL);
    OK(clSetKernelArg(sum, 0, sizeof rig->data, &rig->data));
    OK(clSetKernelArg(sum, 1, sizeof(cl_long), &(cl_long){1}));
    OK(clSetKernelArg(sum, 2, sizeof(cl_float3), &(cl_float3){{0, 0, 20}}));
    OK(clSetKernelArg(sum, 3, sizeof(cl_int[2]), (cl_int[]){0, 300}));
    OK(clEnqueueTask(rig->queue, sum, 0, NULL, NULL));
    cl_int total;
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL));
    EXPECT(total == 321);
    OK(clReleaseKernel(sum));
    OK(clReleaseProgram(program));
}

static void server_cannot_build(struct rig *rig)
{
    shift_by(rig,
             rig_build(rig, "#ifdef EOFFLOAD_WHERE\n#error not here\n#endif\n" SHIFT, "-DEXTRA=0"),
             0);
}

static void server_cannot_launch(struct rig *rig)
{
    shift_by(
        rig,
        rig_build(
            rig,
            "#ifdef EOFFLOAD_WHERE\n__attribute__((reqd_work_group_size(8, 1, 1)))\n#endif\n" SHIFT,
            "-DEXTRA=0"),
        0);
}

static void program_scope_variable(struct rig *rig)
{
    const char *source = "global int state = 5;\n" SHIFT;
    cl_program program = clCreateProgramWithSource(rig->context, 1, &source, NULL, NULL);
    /* PoCL 3.1 has such variables only in the first language, and PoCL 6 only in the second. */
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL2.0 -DEXTRA=state", NULL, NULL) != CL_SUCCESS)
        OK(clBuildProgram(program, 0, NULL, "-cl-std=CL3.0 -DEXTRA=state", NULL, NULL));
    shift_by(rig, program, 5);
}

static void shared_virtual_memory(struct rig *rig)
{
    cl_int *shared = clSVMAlloc(rig->context, CL_MEM_READ_WRITE, BYTES, 0);
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clEnqueueReadBuffer(rig->queue, rig->data, CL_FALSE, 0, BYTES, shared, 0, NULL, NULL));
    OK(clSetKernelArgSVMPointer(rig->add, 0, shared));
    OK(clEnqueueNDRangeKernel(rig->queue, rig->add, 1, NULL, &(size_t){ITEMS}, &(size_t){16}, 0,
                              NULL, NULL));
    cl_int item;
    OK(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, &item, shared + 7, sizeof item, 0, NULL, NULL));
    EXPECT(item == 9);
    clSVMFree(rig->context, shared);
}

static void unknown_extension(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clFinish(rig->queue));
    EXPECT(clGetExtensionFunctionAddressForPlatform(rig->platform, "clSetContentSizeBufferPoCL"));
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    rig_expect_added(rig->queue, rig->data, 2);
}

/* Calls the driver through a handle's own table, which like an extension's pointer bypasses layers.
 */
static void extension_sees_current_arguments(struct rig *rig)
{
    rig_launch(rig->queue, rig->add, rig->data, 1, NULL);
    OK(clSetKernelArg(rig->add, 1, sizeof(cl_int), &(cl_int){20}));
    EXPECT(clGetExtensionFunctionAddressForPlatform(rig->platform, "clSetContentSizeBufferPoCL"));
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch **)rig->queue;
    OK(driver->clEnqueueNDRangeKernel(rig->queue, rig->add, 1, NULL, &(size_t){ITEMS},
                                      &(size_t){16}, 0, NULL, NULL));
    rig_expect_added(rig->queue, rig->data, 21);
}

static void extension_waits_for_an_earlier_event(struct rig *rig)
{
    cl_event added;
    rig_launch(rig->queue, rig->add, rig->data, 1, &added);
    OK(clFinish(rig->queue));
    clCreateCommandBufferKHR_fn create =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clCreateCommandBufferKHR");
    clFinalizeCommandBufferKHR_fn finalize =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clFinalizeCommandBufferKHR");
    clEnqueueCommandBufferKHR_fn enqueue =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clEnqueueCommandBufferKHR");
    clReleaseCommandBufferKHR_fn release =
        clGetExtensionFunctionAddressForPlatform(rig->platform, "clReleaseCommandBufferKHR");
    cl_command_buffer_khr commands = create(1, &rig->queue, NULL, NULL);
    OK(finalize(commands));
    OK(enqueue(0, NULL, commands, 1, &added, NULL));
    rig_expect_added(rig->queue, rig->data, 1);
    OK(release(commands));
    OK(clReleaseEvent(added));
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(header_through_a_macro),
        SCENARIO(compile_and_link),
        SCENARIO(save_binary),
        SCENARIO(load_binary),
        SCENARIO(fall_back_on_source),
        SCENARIO(rebuild),
        SCENARIO(il_with_constants),
        SCENARIO(type_follows_a_hidden_extension),
        SCENARIO(clone_keeps_arguments),
        SCENARIO(value_like_a_handle),
        SCENARIO(values_behind_typedefs),
        SCENARIO(server_cannot_build),
        SCENARIO(server_cannot_launch),
        SCENARIO(program_scope_variable),
        SCENARIO(shared_virtual_memory),
        SCENARIO(unknown_extension),
        SCENARIO(extension_sees_current_arguments),
        SCENARIO(extension_waits_for_an_earlier_event),
    };
    return rig_main(scenarios, ARRAY_SIZE(scenarios), argc, argv);
}
