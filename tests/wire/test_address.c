#include "tests/unit.h"
#include "wire/address.h"

#include <errno.h>

TEST(the_usual_ways_to_write_an_address_are_understood)
{
    static const char *const cases[][3] = {
        {"gpu.example:80", "gpu.example", "80"},
        {" 10.0.0.1:0\r\n", "10.0.0.1", "0"},
        {"[fe80::1%eth0]:65535", "fe80::1%eth0", "65535"},
        {"[::1]", "::1", "7457"},
        {"gpu", "gpu", "7457"},
        {":9", "127.0.0.1", "9"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct address address;
        assert_int_equal(address_parse(cases[i][0], &address, NULL), 0);
        assert_string_equal(address.host, cases[i][1]);
        assert_string_equal(address.port, cases[i][2]);
    }
}

TEST(a_bad_address_is_quoted)
{
    static const char *const cases[] = {"",         "gpu:",   "gpu:65536",   "gpu:-1",
                                        "gpu:http", "::1:80", "[::1",        "[]:1",
                                        "[::1]80",  "a b:1",  "tcp://gpu:80"};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct address address;
        struct error error;
        assert_int_equal(address_parse(cases[i], &address, &error), -EINVAL);
        assert_contains(error.message, cases[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_ways_to_write_an_address_are_understood),
        cmocka_unit_test(a_bad_address_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
