/* Programs, and what the platform says of itself. */
#include "tests/icd/rig.h"

/* Runs the program's kernel `answer`, and releases the program. */
static cl_int answer_of(cl_program program)
{
    cl_mem out = rig_buffer(0, sizeof(cl_int), NULL);
    cl_kernel kernel = rig_kernel(program, "answer");
    clReleaseProgram(program);
    assert_ok(clSetKernelArg(kernel, 0, sizeof out, &out));
    assert_ok(clEnqueueTask(rig.queue, kernel, 0, NULL, NULL));
    clReleaseKernel(kernel);
    cl_int answer = rig_peek(rig.queue, out);
    clReleaseMemObject(out);
    return answer;
}

static cl_program through_binary(cl_program program)
{
    size_t size = ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    AUTO_FREE unsigned char *binary = malloc(size);
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    clReleaseProgram(program);
    cl_int status, binary_status;
    program = clCreateProgramWithBinary(rig.context, 1, &rig.device, &size,
                                        (const unsigned char **)&binary, &binary_status, &status);
    assert_ok(status);
    assert_ok(binary_status);
    return program;
}

TEST(a_failed_build_has_a_log_and_can_be_tried_again)
{
    cl_program program =
        rig_source("kernel void answer(global int *out) { *out = NUMBER + EOFFLOAD_WHERE; }");
    assert_int_equal(clBuildProgram(program, 0, NULL, "", NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    char log[4096];
    assert_ok(
        clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    assert_contains(log, "NUMBER");
    cl_int status;
    assert_null(clCreateKernel(program, "answer", &status));
    assert_int_equal(status, CL_INVALID_PROGRAM_EXECUTABLE);

    assert_ok(clBuildProgram(program, 0, NULL, "-DNUMBER=41", NULL, NULL));
    program = through_binary(program);
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(answer_of(program), 42);
}

TEST(a_program_with_kernels_cannot_be_built_again)
{
    assert_int_equal(clBuildProgram(rig.program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
}

TEST(a_foreign_binary_is_refused)
{
    const unsigned char *binary = (const unsigned char *)"no driver made this";
    cl_int status, binary_status;
    assert_null(clCreateProgramWithBinary(rig.context, 1, &rig.device, &(size_t){19}, &binary,
                                          &binary_status, &status));
    assert_int_equal(status, CL_INVALID_BINARY);
    assert_int_equal(binary_status, CL_INVALID_BINARY);
}

TEST(compiled_parts_are_linked)
{
    cl_program header = rig_source("int part(void);");
    cl_program parts[] = {
        rig_source(
            "#include \"deep/part.h\"\nkernel void answer(global int *out) { *out = part(); }"),
        rig_source("int part(void) { return 17; }"),
    };
    cl_int status;
    assert_null(clLinkProgram(rig.context, 0, NULL, NULL, 2, parts, NULL, NULL, &status));
    assert_int_equal(status, CL_INVALID_OPERATION);
    const char *name = "deep/part.h";
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        assert_ok(clCompileProgram(parts[i], 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    cl_program linked = clLinkProgram(rig.context, 0, NULL, NULL, 2, parts, NULL, NULL, &status);
    assert_ok(status);
    clReleaseProgram(header);
    clReleaseProgram(parts[0]);
    clReleaseProgram(parts[1]);
    assert_int_equal(answer_of(linked), 17);
}

TEST(what_is_not_carried_is_not_advertised)
{
    char text[4096];
    assert_ok(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    assert_contains(text, "cl_khr_byte_addressable_store");
    assert_null(strstr(text, "cl_khr_command_buffer"));
    assert_int_equal(ASK(cl_bitfield, clGetDeviceInfo, rig.device, CL_DEVICE_SVM_CAPABILITIES), 0);
    assert_null(clSVMAlloc(rig.context, CL_MEM_READ_WRITE, 64, 0));
    assert_int_equal(
        ASK(cl_bitfield, clGetDeviceInfo, rig.device, CL_DEVICE_EXECUTION_CAPABILITIES),
        CL_EXEC_KERNEL);
    assert_int_equal(clEnqueueNativeKernel(rig.queue, free, NULL, 0, 0, NULL, NULL, 0, NULL, NULL),
                     CL_INVALID_OPERATION);
}

TEST(the_table_has_no_gap)
{
    void *const *table = *(void *const *const *)rig.platform;
    for (size_t i = 0; i < sizeof(cl_icd_dispatch) / sizeof *table; i++)
        assert_non_null(table[i]);
}

/* The test that runs this program looks for the line. It is printed from an exit handler. */
static void say_goodbye(void)
{
    rig_open(NULL);
    cl_kernel say = rig_kernel(rig.program, "say");
    clSetKernelArg(say, 0, sizeof(cl_int), &(cl_int){77});
    clEnqueueTask(rig.queue, say, 0, NULL, NULL);
    clFinish(rig.queue);
    clReleaseKernel(say);
    rig_close(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_build_has_a_log_and_can_be_tried_again),
        cmocka_unit_test(a_program_with_kernels_cannot_be_built_again),
        cmocka_unit_test(a_foreign_binary_is_refused),
        cmocka_unit_test(compiled_parts_are_linked),
        cmocka_unit_test(what_is_not_carried_is_not_advertised),
        cmocka_unit_test(the_table_has_no_gap),
    };
    atexit(say_goodbye);
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
