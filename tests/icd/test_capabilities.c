/* How other drivers' answers are shown, such as a GPU's. */
#include "preload/opencl/icd/capabilities.h"
#include "tests/icd/mock.h"
#include "tests/unit.h"

static void assert_shown(cl_device_info name, const char *given, const char *expected)
{
    char shown[256];
    Wire__Info *info = MESSAGE(Info, info, .data = {strlen(given) + 1, (uint8_t *)given});
    assert_int_equal(capabilities_answer((struct query){sizeof shown, shown, NULL}, name, info), 0);
    assert_string_equal(shown, expected);
}

TEST(only_extensions_that_need_no_calls_remain)
{
    assert_shown(CL_DEVICE_EXTENSIONS,
                 "cl_khr_gl_sharing  cl_khr_fp64 cl_khr_subgroups cl_khr_int64_base_atomics ",
                 "cl_khr_fp64 cl_khr_int64_base_atomics");
}

TEST(versions_promise_nothing_that_is_lacking)
{
    assert_shown(CL_DEVICE_VERSION, "OpenCL 2.1 AMD-APP (3.2)", "OpenCL 1.2 AMD-APP (3.2)");
    assert_shown(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 2.0 ", "OpenCL C 1.2 ");
    assert_shown(CL_DEVICE_VERSION, "OpenCL 3.0 CUDA 12.2", "OpenCL 3.0 CUDA 12.2");
    assert_shown(CL_DEVICE_VERSION, "OpenCL 3.1 (Build 0)", "OpenCL 3.0 (Build 0)");
    assert_shown(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 3.1 ", "OpenCL C 1.2 ");

    cl_version shown;
    Wire__Info *info = MESSAGE(Info, info, .type = WIRE__INFO__TYPE__UINT32, .n_numbers = 1,
                               .numbers = (uint64_t[]){CL_MAKE_VERSION(3, 1, 0)});
    capabilities_answer((struct query){sizeof shown, &shown, NULL}, CL_DEVICE_NUMERIC_VERSION,
                        info);
    assert_int_equal(shown, CL_MAKE_VERSION(3, 0, 0));
}

TEST(answers_are_terminated_and_fit_the_room)
{
    char text[4];
    Wire__Info *info = MESSAGE(Info, info, .data = {4, (uint8_t *)"name"});
    assert_int_equal(query_forward((struct query){3, text, NULL}, info), CL_INVALID_VALUE);
    assert_int_equal(query_forward((struct query){4, text, NULL}, info), CL_SUCCESS);
    assert_string_equal(text, "nam");

    size_t sizes[2], size;
    info = MESSAGE(Info, info, .type = WIRE__INFO__TYPE__SIZE, .n_numbers = 2,
                   .numbers = (uint64_t[]){7, UINT64_MAX});
    assert_int_equal(query_forward((struct query){sizeof sizes, sizes, &size}, info), CL_SUCCESS);
    assert_true(size == sizeof sizes && sizes[0] == 7 && sizes[1] == SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_extensions_that_need_no_calls_remain),
        cmocka_unit_test(versions_promise_nothing_that_is_lacking),
        cmocka_unit_test(answers_are_terminated_and_fit_the_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
