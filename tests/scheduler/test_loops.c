#include "common/random.h"
#include "predictor/offload/loops.h"
#include "tests/unit.h"

#include <math.h>

/* The kernel k gets the scalars 0.5f, 1000 and 20, and two work-items. */
static double turns(const char *source)
{
    struct scheduler_launch launch = {.work_items = 2};
    scheduler_launch_add_scalar(&launch, &(float){0.5f}, sizeof(float));
    scheduler_launch_add_scalar(&launch, &(int32_t){1000}, sizeof(int32_t));
    scheduler_launch_add_scalar(&launch, &(int64_t){20}, sizeof(int64_t));
    struct loops loops = loops_find(source, "k");
    return loops_turns(&loops, &launch) / 2;
}

#define HEAD                                                                                     \
    "kernel void k(global int *x, float f, read_only image2d_t picture, sampler_t s, const int " \
    "n, "                                                                                        \
    "local float *t, long m)"

TEST(plain_loops_are_counted)
{
    static const struct {
        const char *source;
        double turns;
    } cases[] = {
        {HEAD "{ for (int i = 0; i < n; i++) x[0]++; }", 1000},
        {HEAD "{ for (int i = 0; i < n; ++i) { if (f) { } for (j = 1; j <= m; j += 1) ; } }",
         20000},
        {HEAD "{ for (int i = 0; i < n; i++) x[0]++; for (int j = 0; j < m; j++) { } }", 1000},
        {HEAD "{ for (int i = 0; i < m; i++) for (int j = 0; j < 0x10; j++) x[0]++; }", 320},
        {"#define ROUNDS (500)\r\n" HEAD ";" HEAD "{ for (uint i = 0u; i < ROUNDS; i++) ; }", 500},
        {"void o(int n) { for (i = 0; i < 99; i++) ; }" HEAD "{ }", 0},
        {HEAD "{ /* for (i = 0; i < n; i++) */ // for (i = 0; i < n; i++)\n }", 0},
        {HEAD "{ for (int i = get_global_id(0); i < n; i += get_global_size(0)) ; }", 1},
        {HEAD "{ for (int i = 0; i < n; i += 64) ; for (int i = 0; i < n / 64; i++) ; }", 1},
        {"#define N 900 / 90\n" HEAD "{ for (i = 0; i < N; i++) ; }", 1},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_near(turns(cases[i].source), cases[i].turns, cases[i].turns / 1000);
}

TEST(any_text_gives_a_number)
{
    static const char *const pieces[] = {(HEAD),
                                         "{",
                                         "}",
                                         "for (i = 0; i < n; i++)",
                                         "for",
                                         "(",
                                         ")",
                                         ";",
                                         "/*",
                                         "*/",
                                         "//",
                                         "\n",
                                         "#define n",
                                         " 9",
                                         "k",
                                         ",",
                                         "for (i = 0; i < 99999999999999999999; i++)",
                                         "image",
                                         "\xff"};
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        char source[8192] = HEAD "{";
        size_t length = i % 2 ? strlen(source) : 0;
        for (int piece = 0; piece < 40; piece++)
            length += (size_t)snprintf(source + length, sizeof source - length, "%s",
                                       pieces[random_below(&seed, ARRAY_SIZE(pieces))]);
        double result = turns(source);
        assert_true(isfinite(result) && result >= 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_loops_are_counted),
        cmocka_unit_test(any_text_gives_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
