/* What PoCL lacks, for a server on the mock driver. Its binary of IL is the IL that it was given.
 */
#include "tests/icd/rig.h"
#include "tests/source/shift_il.h"

static const uint32_t given[] = SHIFT_IL(5, false);

static int open_context(UNUSED void **state)
{
    assert_ok(clGetPlatformIDs(1, &rig.platform, NULL));
    assert_ok(clGetDeviceIDs(rig.platform, CL_DEVICE_TYPE_DEFAULT, 1, &rig.device, NULL));
    rig.context = clCreateContext(NULL, 1, &rig.device, NULL, NULL, NULL);
    return !rig.context;
}

static int close_context(UNUSED void **state)
{
    return clReleaseContext(rig.context);
}

static void assert_builds_as(cl_program program, const uint32_t *expected)
{
    uint32_t built[ARRAY_SIZE(given)];
    assert_ok(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), sizeof built);
    assert_ok(
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), (void *[]){built}, NULL));
    assert_memory_equal(built, expected, sizeof built);
    assert_ok(clReleaseKernel(rig_kernel(program, "k")));
}

TEST(constants_reach_each_later_build)
{
    cl_program program = clCreateProgramWithIL(rig.context, given, sizeof given, NULL);
    assert_builds_as(program, given);
    assert_ok(clSetProgramSpecializationConstant(program, EXTRA_ID, sizeof(cl_int), &(cl_int){70}));
    assert_builds_as(program, (uint32_t[])SHIFT_IL(70, false));
    assert_ok(clSetProgramSpecializationConstant(program, TWICE_ID, 1, &(cl_uchar){1}));
    assert_builds_as(program, (uint32_t[])SHIFT_IL(70, true));

    uint32_t shown[ARRAY_SIZE(given)];
    assert_ok(clGetProgramInfo(program, CL_PROGRAM_IL, sizeof shown, shown, NULL));
    assert_memory_equal(shown, given, sizeof given);
    clReleaseProgram(program);
}

TEST(wrong_constants_get_the_specifications_codes)
{
    cl_program il = clCreateProgramWithIL(rig.context, given, sizeof given, NULL);
    cl_program source = rig_source("");
    assert_int_equal(clSetProgramSpecializationConstant(il, 99, 4, "abc"), CL_INVALID_SPEC_ID);
    assert_int_equal(clSetProgramSpecializationConstant(il, EXTRA_ID, 1, ""), CL_INVALID_VALUE);
    assert_int_equal(clSetProgramSpecializationConstant(source, 0, 1, ""), CL_INVALID_PROGRAM);
    clReleaseProgram(il);
    clReleaseProgram(source);
}

/* The mock's OpenCL 2.1 is shown as 1.2, where only the extension gives IL. */
TEST(il_is_offered_as_an_extension)
{
    char text[256];
    assert_ok(clGetDeviceInfo(rig.device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    assert_string_equal(text, "cl_khr_il_program");
    __typeof__(clCreateProgramWithIL) *create =
        clGetExtensionFunctionAddressForPlatform(rig.platform, "clCreateProgramWithILKHR");
    assert_non_null(create);
    cl_program program = create(rig.context, given, sizeof given, NULL);
    assert_builds_as(program, given);
    clReleaseProgram(program);
}

TEST(a_uuid_arrives_whole)
{
    char uuid[CL_UUID_SIZE_KHR];
    assert_ok(clGetDeviceInfo(rig.device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
    assert_memory_equal(uuid, "sixteen letters!", sizeof uuid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_reach_each_later_build),
        cmocka_unit_test(wrong_constants_get_the_specifications_codes),
        cmocka_unit_test(il_is_offered_as_an_extension),
        cmocka_unit_test(a_uuid_arrives_whole),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
