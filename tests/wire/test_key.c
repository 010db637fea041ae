#include "common/file.h"
#include "common/settings.h"
#include "tests/fixture.h"
#include "tests/unit.h"
#include "wire/address.h"
#include "wire/key.h"

#include <errno.h>

#define ONE "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
#define TWO "FFFEFDFCFBFAF9F8F7F6F5F4F3F2F1F0EFEEEDECEBEAE9E8E7E6E5E4E3E2E1E0"

static void save(const char *text)
{
    assert_int_equal(file_write_atomic("key", text, strlen(text), 0600), 0);
}

static int load(struct key *key, struct error *error)
{
    struct settings *settings;
    struct address server;
    setenv("EOFFLOAD_KEY_FILE", "key", true);
    assert_int_equal(settings_load(NULL, &settings, NULL), 0);
    assert_int_equal(address_parse("localhost", &server, NULL), 0);
    int result = key_load_for(settings, &server, key, error);
    settings_free(settings);
    return result;
}

TEST(a_version_1_key_keeps_its_id)
{
    AUTO_FREE char *text = read_fixture("tests/wire/key-1.txt");
    save(text);
    struct key key;
    assert_int_equal(load(&key, NULL), 0);
    assert_string_equal(key.id, "9c596600030605c7933a5e9df5d14396");
    assert_string_equal(key.name, "the lab's board");
    assert_int_equal(key.secret[31], 31);
}

TEST(a_file_from_another_editor_holds_the_same_keys)
{
    save("\xef\xbb\xbf# keys\r  EOFFLOAD-KEY-1\xc2\xa0\t" ONE "\tone \r\neoffload-key-1 " ONE
         " again\r\neoffload-key-1 " TWO);
    struct key_ring ring = {0};
    assert_int_equal(key_ring_add_file(&ring, "key", NULL), 0);
    assert_int_equal(ring.count, 2);
    assert_string_equal(ring.keys[0].name, "one");
    assert_string_equal(ring.keys[1].name, ring.keys[1].id);
    assert_ptr_equal(key_ring_find(&ring, ring.keys[1].id), &ring.keys[1]);
    assert_null(key_ring_find(&ring, ""));
    key_ring_clear(&ring);
}

TEST(a_fault_is_named_and_no_secret_is_quoted)
{
    static const char *const cases[][2] = {
        {"", "holds no key"},
        {"\n" ONE, "line 2 of key file \"key\" is not a key"},
        {"eoffload-key-2 " ONE, "later format"},
        {"eoffload-key-1 " ONE "0", "64 hexadecimal digits"},
        {"eoffload-key-1", "64 hexadecimal digits"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        save(cases[i][0]);
        struct key key;
        struct error error;
        assert_true(load(&key, &error) < 0);
        assert_contains(error.message, cases[i][1]);
        assert_null(strstr(error.message, "0102"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_key_keeps_its_id),
        cmocka_unit_test(a_file_from_another_editor_holds_the_same_keys),
        cmocka_unit_test(a_fault_is_named_and_no_secret_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
