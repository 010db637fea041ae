#include "preload/opencl/source/hazards.h"
#include "tests/source/recipes.h"

static const struct device_traits wide = {64, true, "cl_khr_icd cl_khr_fp64"};
static const struct device_traits narrow = {32, true, "cl_khr_icd cl_khr_fp64"};
static const struct device_traits without_doubles = {64, true, "cl_khr_icd  cl_khr_fp16 "};

static const char ordinary[] =
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    "#define AT(p, i) p[(i) * 4]\n#define SQUARE(x) x * x\n#define TABLE __constant\n"
    "#define INLINE static inline\n#define KERNEL(name) kernel void name(global int *p)\n"
    "typedef struct __attribute__((packed)) pair { int a[2 * 2]; float b; } pair_t;\n"
    "#ifdef __CUDACC__\ninline bool operator!=(pair a, pair b) { return 1; }\n#endif\n"
    "struct later; enum colour { RED = 1, GREEN = 2 * 3 };\n"
    "constant int table[] = {1, 2}, second = 3; TABLE float scale = 2;\n"
    "const sampler_t nearest = 0; constant struct { int a; } one = {1};\n"
    "INLINE int twice(int x); static global int *pick(global int *a, size_t i) { return a + i; }\n"
    "KERNEL(first) { static constant int k = 1; global int *q = p; *q = k * *p; }\n"
    "__attribute__((reqd_work_group_size(1, 1, 1)))\n"
    "kernel void k(global pair_t *p, global float *restrict out) {\n"
    "    size_t i = get_global_id(0), n = (size_t)4 * i; // struct { size_t a; } global int x;\n"
    "#if defined(cl_khr_fp64)\n    if (n) { double d = 1;\n#else\n    if (i) { float d = "
    "1;\n#endif\n"
    "    struct pair own = p[i]; for (size_t j = 0; j < n; j++) out[j] = d * sizeof(int); }\n"
    "    int last = 1;\n}\n";

static void check_state(const char *options, const char *text, bool expected)
{
    struct recipe *recipe = make(options, text);
    if (hazards_keeps_state(recipe) != expected)
        fail_msg("expected %d for %s", expected, text);
    recipe_release(recipe);
}

static void check_layout(const char *options, const char *text, const struct device_traits *other,
                         bool expected)
{
    struct recipe *recipe = make(options, text);
    if (hazards_layout_differs(recipe, &wide, other) != expected ||
        hazards_layout_differs(recipe, other, &wide) != expected)
        fail_msg("expected %d for %s", expected, text);
    assert_false(hazards_layout_differs(recipe, other, other));
    recipe_release(recipe);
}

TEST(ordinary_kernels_are_left_alone)
{
    check_state(NULL, ordinary, false);
    check_state("-cl-std=CL2.0", ordinary, false);
    check_layout(NULL, ordinary, &narrow, false);
    check_layout(NULL, ordinary, &without_doubles, false);
}

TEST(variables_that_outlive_a_launch_are_found)
{
    static const char *const texts[] = {
        "int counter;",
        "global int counter = 0;",
        "void f() {}\nvolatile __global atomic_int counters[4];",
        "struct { int a; } state;",
        "struct state { int a; };\nstruct state __attribute__((aligned(8))) state;",
        "kernel void k() { static int calls; }",
        "#define KEEP static\nkernel void k() { if (1) { KEEP int calls = 0; } }",
        "#define COUNTER(name) int name = 0\nCOUNTER(a);",
        "#define COUNTER(name) int name\n#define TWO COUNTER(a); COUNTER(b);\nTWO",
        "#define COUNT() do { static int n; n++; } while (0)\nvoid f() { COUNT(); }",
        "#define NOTHING(x)\nNOTHING(1)\nint counter;",
        "#if A\n#define SPACE constant\n#else\n#define SPACE global\n#endif\nSPACE int x = 1;",
        "#if A\nvoid f() {\n#else\nvoid f(int a) {\n#endif\n}\nint counter;",
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        check_state("-cl-std=CL3.0", texts[i], true);
    check_state("-DSPACE=__global", "SPACE int counter;", true);
    check_state("-cl-std=CL1.2", "FROM_THE_DRIVER int table[] = {1};", false);
}

TEST(address_sized_data_is_found)
{
    static const char *const texts[] = {
        "struct s { size_t n; };",
        "typedef struct { int a; union { global int *p; } u; } node;",
        "kernel void k(global size_t *p) {}",
        "kernel void k(global uintptr_t const *p) {}",
        "kernel void k(global int *global *p) {}",
        "typedef ptrdiff_t offset; typedef offset step; kernel void k(global step *p) {}",
        "typedef global int *handle; struct s { handle h; };",
        "#define INDEX size_t\nstruct s { INDEX n; };",
        "#define MAKE(T) kernel void k(global T *p) {}\nMAKE(size_t)",
        "void f(global char *p) { p[sizeof(size_t)] = 0; }",
        "void f(global char *p) { p[sizeof(global void *)] = 0; }",
        "#ifdef __LP64__\ntypedef long word;\n#else\ntypedef int word;\n#endif",
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        check_layout(NULL, texts[i], &narrow, true);
        check_layout(NULL, texts[i], &without_doubles, false);
    }
    check_layout("-DT=size_t", "kernel void k(global T *p) {}", &narrow, true);
}

TEST(types_that_follow_an_extension_are_found)
{
    static const char *const texts[] = {
        "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif",
        "#if A\n#elif defined(cl_khr_fp16)\n#define T half\n#endif\nkernel void k(T x) {}",
        "#if __opencl_c_fp64\n#define T double\n#endif\nvoid f(global char *p) { (global T *)p; }",
        "struct s {\n#ifndef cl_khr_fp64\nint padding;\n#endif\n};",
        "#ifdef cl_khr_fp64\n#define HAVE 1\n#endif\n#if HAVE\nstruct s { int a; };\n#endif",
        "#ifdef cl_khr_fp64\n#define N 2\n#else\n#define N 4\n#endif\nstruct s { int a[N]; };",
        "kernel void k(\n#ifdef cl_khr_fp64\ndouble\n#else\nfloat\n#endif\nx) {}",
        "#ifdef cl_khr_fp64\n#include <doubles.h>\n#endif",
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        check_layout(NULL, texts[i], &without_doubles, true);
        check_layout(NULL, texts[i], &narrow, false);
    }
    check_layout(NULL, "#ifdef cl_khr_icd\ntypedef int t;\n#endif", &without_doubles, false);
    check_layout(NULL, "#ifdef cl_khr_fp64\n#endif\ntypedef int t;", &without_doubles, false);
}

TEST(byte_order_always_matters)
{
    check_layout(NULL, "", &(struct device_traits){64, false, wide.extensions}, true);
}

TEST(headers_and_linked_inputs_count)
{
    put_file("types.h", "typedef size_t index;\nglobal int counter;");
    struct recipe *inputs[] = {make(NULL, ordinary),
                               make(NULL, "#include \"types.h\"\nstruct s { index i; };")};
    for (size_t count = 1; count <= 2; count++) {
        struct recipe *linked;
        assert_int_equal(recipe_link(NULL, inputs, count, &linked), 0);
        assert_int_equal(hazards_keeps_state(linked), count == 2);
        assert_int_equal(hazards_layout_differs(linked, &wide, &narrow), count == 2);
        recipe_release(linked);
    }
    recipe_release(inputs[0]);
    recipe_release(inputs[1]);
}

static bool il_keeps_state(uint32_t magic, uint32_t storage_class)
{
    uint32_t words[] = {magic, 0x10000, 0, 9, 0, 4 << 16 | 59, 1, 2, storage_class};
    struct recipe *recipe = make_from((struct recipe_request){
        .is_il = true, .text = {.bytes = (char *)words, .size = sizeof words}});
    bool keeps_state = hazards_keeps_state(recipe);
    recipe_release(recipe);
    return keeps_state;
}

TEST(spirv_variables_are_found)
{
    assert_true(il_keeps_state(0x07230203, 5));
    assert_false(il_keeps_state(0x07230203, 0));
    assert_true(il_keeps_state(0xdec04342, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_kernels_are_left_alone),
        cmocka_unit_test(variables_that_outlive_a_launch_are_found),
        cmocka_unit_test(address_sized_data_is_found),
        cmocka_unit_test(types_that_follow_an_extension_are_found),
        cmocka_unit_test(byte_order_always_matters),
        cmocka_unit_test(headers_and_linked_inputs_count),
        cmocka_unit_test(spirv_variables_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
