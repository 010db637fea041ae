#include "common/text.h"
#include "preload/opencl/source/habits.h"
#include "tests/source/recipes.h"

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

static unsigned habits_in(const struct recipe *recipe, const char *kernel)
{
    struct habits *habits = habits_find(recipe);
    assert_non_null(habits);
    unsigned found = habits_of(habits, kernel);
    habits_free(habits);
    return found;
}

/* Of the kernel k. */
static void check(enum habit habit, const char *options, const char *text, bool expected)
{
    struct recipe *recipe = make(options, text);
    if (!!(habits_in(recipe, "k") & habit) != expected)
        fail_msg("expected %d for %s", expected, text);
    recipe_release(recipe);
}

/* Each is declarations, a bar, and the body of k. */
static void check_bodies(enum habit habit, bool expected, const char *const *texts)
{
    for (; *texts; texts++) {
        const char *bar = strchr(*texts, '|');
        AUTO_FREE char *text = text_format(
            "%.*s\nkernel void k(global int *p, global ulong *out, local int *t, int n) {\n%s\n}",
            (int)(bar - *texts), *texts, bar + 1);
        check(habit, NULL, text, expected);
    }
}

#define FOUND(habit, ...) check_bodies(habit, true, (const char *const[]){__VA_ARGS__, NULL})
#define HARMLESS(habit, ...) check_bodies(habit, false, (const char *const[]){__VA_ARGS__, NULL})

TEST(ordinary_kernels_are_left_alone)
{
    const enum habit hazards = HABIT_STATE | HABIT_ADDRESS_SIZE | HABIT_ADDRESSES | HABIT_GROUPS |
                               HABIT_LOCK_STEP | HABIT_ATOMIC_ORDER | HABIT_DOUBLE_LITERALS;
    check(hazards, NULL, ordinary, false);
    check(hazards, "-cl-std=CL2.0", ordinary, false);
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
        check(HABIT_STATE, "-cl-std=CL3.0", texts[i], true);
    check(HABIT_STATE, "-DSPACE=__global", "SPACE int counter;", true);
    check(HABIT_STATE, "-cl-std=CL1.2", "FROM_THE_DRIVER int table[] = {1};", false);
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
    };
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        check(HABIT_ADDRESS_SIZE, NULL, texts[i], true);
    check(HABIT_ADDRESS_SIZE, "-DT=size_t", "kernel void k(global T *p) {}", true);
}

TEST(stored_addresses_are_found)
{
    FOUND(HABIT_ADDRESSES, "|*out = (ulong)p;", "|*out = (unsigned long)(p + 1);",
          "|*out = (uintptr_t)&p[n];", "|*out = (size_t)(global char *)p;", "|*out = as_ulong(p);",
          "|global int *q = p + n; *out = (long)q;", "|*out = (ulong)p & ~15;",
          "typedef ulong word;|*out = (word)p;", "#define WHERE(x) ((ulong)(x))|*out = WHERE(p);",
          "ulong where(const global int *restrict x) { return (ulong)x; }|*out = where(p);",
          "typedef global int *ints;|ints q = p; *out = (ulong)q;",
          "|*(global int *global *)out = p;",
          "struct node { global struct node *next; };|((global struct node *)out)->next = 0;",
          ("typedef struct { global int *at; } link; typedef struct { link a; } pair;"
           "|global pair *q = (global void *)out;"),
          "typedef global int *ints;|global ints *q = (global void *)out;");
    HARMLESS(HABIT_ADDRESSES, "|*out = (ulong)p[0] + (ulong)*p + (long)(p[1]) + (size_t)n;",
             "|if (((size_t)p & 15) == 0 || (uintptr_t)(p + n) % 4) n = 1;",
             "|global int *q = p + n; *out = (long)(q - p);", "|if ((ulong)p != 0) n = 1;",
             "|p = (global int *)((size_t)p + 4);",
             ("typedef struct { global int *at; } view; int get(view *v) { return *v->at; }"
              "|view v = {p}; n = get(&v);"),
             "typedef struct { int a; } item;|global item *q = (global void *)p; n = (int)q->a;",
             "#define WIDE(x) ((long)(x))|*out = WIDE(n) + WIDE(p[0]);",
             "long wide(int p) { return (long)p; }|*out = wide(n);");
}

TEST(lock_step_is_found)
{
    FOUND(HABIT_LOCK_STEP, "|volatile local int *v = t; v[n] += v[n + 2]; v[n] += v[n + 1];",
          "|local volatile int v[64]; v[n] = 1; *p = v[n ^ 1];",
          "|volatile local int *v = t; for (int s = 8; s; s /= 2) v[n] += v[n + s];",
          "|volatile local int *v = t; while (n--) { if (n) v[0] += v[n]; } barrier(1);",
          ("void fold(volatile __local int *v, int i) { v[i] += v[i + 2]; v[i] += v[i + 1]; }"
           "|barrier(1); fold(t, n);"),
          "|*p = ((volatile local int *)t)[n + 1];");
    HARMLESS(HABIT_LOCK_STEP, "|t[n] = 1; t[n + 1] = 2; volatile int v = 1; v += v; *p = v;",
             "|volatile local int *v = t; v[n] = 1; barrier(1); *p = v[n ^ 1];",
             ("|volatile local int *v = t; for (int s = 8; s; s /= 2) { v[n] += v[n + s]; "
              "barrier(1); } *p = v[0];"),
             "|volatile local int v[4]; v[n] = 0; barrier(1); atomic_inc(&v[n]); barrier(1);",
             "|atomic_inc((volatile local int *)t);");
    const char *text = "kernel void k() {\n#if WAVE_SIZE < 32\nbarrier(1);\n#endif\n}";
    check(HABIT_LOCK_STEP, "-D WAVE_SIZE=64", text, true);
    check(HABIT_LOCK_STEP, "-D WAVE_SIZE=1", text, false);
    check(HABIT_LOCK_STEP, "-D WARP_SIZE=32", text, false);
}

TEST(atomics_vary_unless_they_only_count)
{
    FOUND(HABIT_ATOMIC_ORDER, "|out[atomic_inc(p)] = n;", "|n = (int)atom_add(p, 2);",
          "|atomic_xchg(p, n);", "|atomic_add(p, 1); atomic_max(p, n);",
          "#define NEXT atomic_inc|n = NEXT(p);", "#define DO(op) atomic_##op(p)|n = DO(inc);",
          "int next(global int *x) { return atomic_inc(x); }|n = next(p);");
    HARMLESS(HABIT_ATOMIC_ORDER,
             ("|atomic_inc(p); if (n > (1)) atomic_add(&p[n], (2)); else "
              "atom_sub(p, 1);"),
             "|int atomic_total = 1;");
}

TEST(do_loops_with_loops_in_them_are_found)
{
    FOUND(HABIT_NESTED_DO, "|do { for (int i = 0; i < 4; i++) *p += i; } while (n--);",
          "void f() {}|do { f(); } while (n--);");
    HARMLESS(HABIT_NESTED_DO, "|do { for (;;) break; } while (0);", "|do { n--; } while (n);");
}

TEST(literals_are_told_apart)
{
    FOUND(HABIT_DOUBLE_LITERALS, "|n = 1.0;", "|n = 1e3;", "|n = 0x1p4;", "#define A .5|n = A;");
    HARMLESS(HABIT_DOUBLE_LITERALS, "|n = 1.0f + 0x1e + 0xE3 + 10UL + 0x1p4F + 2.h; // 1.0");
}

TEST(a_kernel_has_the_habits_only_of_what_it_can_reach)
{
    FOUND(HABIT_GROUPS, "#define ID get_local_id(0)\nint b(); int a() { return b(); }\n"
                        "int b() { return ID; }|n = a();");
    const char *const hidden[] = {
        ("#define MAKE(name) int name() { return get_group_id(0); }\nMAKE(f)\n"
         "kernel void other() {}\nkernel void k() { f(); }"),
        "#define NAME f\nint NAME() { return get_group_id(0); }\nkernel void k() { f(); }",
        ("#define CALL(x) f_##x()\nint f_a() { return get_group_id(0); }\n"
         "kernel void k() { CALL(a); }"),
        "#define KERNEL(name) kernel void name()\nKERNEL(k) { get_group_id(0); }",
    };
    for (size_t i = 0; i < ARRAY_SIZE(hidden); i++)
        check(HABIT_GROUPS, NULL, hidden[i], true);
    check(HABIT_GROUPS, NULL,
          "int f() { return get_group_id(0); } kernel void other() { f(); } kernel void k() {}",
          false);
}

TEST(headers_and_linked_inputs_count)
{
    put_file("types.h", "typedef size_t index;\nglobal int counter;");
    struct recipe *inputs[] = {make(NULL, ordinary),
                               make(NULL, "#include \"types.h\"\nstruct s { index i; };")};
    for (size_t count = 1; count <= 2; count++) {
        struct recipe *linked;
        assert_int_equal(recipe_link(NULL, inputs, count, &linked), 0);
        const unsigned both = HABIT_STATE | HABIT_ADDRESS_SIZE;
        assert_int_equal(habits_in(linked, "k") & both, count == 2 ? both : 0);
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
    bool keeps_state = habits_in(recipe, NULL) & HABIT_STATE;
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
        cmocka_unit_test(stored_addresses_are_found),
        cmocka_unit_test(lock_step_is_found),
        cmocka_unit_test(atomics_vary_unless_they_only_count),
        cmocka_unit_test(do_loops_with_loops_in_them_are_found),
        cmocka_unit_test(literals_are_told_apart),
        cmocka_unit_test(a_kernel_has_the_habits_only_of_what_it_can_reach),
        cmocka_unit_test(headers_and_linked_inputs_count),
        cmocka_unit_test(spirv_variables_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
