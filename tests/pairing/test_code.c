#include "tests/unit.h"
#include "wire/pairing/code.h"

#include <errno.h>

/* Python's hashlib.scrypt gives the same. Both ends of every release must agree on it. */
TEST(a_code_gives_one_key_however_it_is_typed)
{
    static const uint8_t expected[] = {0x97, 0x46, 0x44, 0xa8, 0xfa, 0xf5, 0x18, 0xbc};
    static const char *const ways[] = {"01AB-CDEF-10YZ", " oiab cdef\xe2\x80\x93lOyz\r\n"};
    for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
        struct key key;
        assert_int_equal(code_to_key(ways[i], &key, NULL), 0);
        assert_memory_equal(key.secret, expected, sizeof expected);
    }
}

TEST(a_slip_is_named)
{
    static const char *const cases[][2] = {
        {"", "has 0"},
        {"01AB-CDEF-10Y", "has 11"},
        {"01AB-CDEF-10YZ-01AB", "has 16"},
        {"01AB-CDEF-10Yu", "no \"u\""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        assert_int_equal(code_to_key(cases[i][0], &(struct key){0}, &error), -EINVAL);
        assert_contains(error.message, cases[i][1]);
    }
}

/* The chance of missing a digit somewhere by luck is below 2^-80. */
TEST(each_of_twelve_places_takes_all_32_digits)
{
    bool seen[CODE_TEXT_SIZE][128] = {{false}};
    unsigned count = 0;
    for (int round = 0; round < 2000; round++) {
        char code[CODE_TEXT_SIZE];
        assert_int_equal(code_create(code, NULL), 0);
        for (size_t i = 0; code[i]; i++) {
            count += code[i] != '-' && !seen[i][(int)code[i]];
            seen[i][(int)code[i]] = true;
        }
    }
    assert_int_equal(count, 12 * 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_code_gives_one_key_however_it_is_typed),
        cmocka_unit_test(a_slip_is_named),
        cmocka_unit_test(each_of_twelve_places_takes_all_32_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
