/* The offload scheduler's energy objective starts from the machine that it runs on. */
#include "common/file.h"
#include "predictor/offload/config.h"
#include "tests/unit.h"

static struct power_profile power_with(const char *text)
{
    struct settings *settings;
    struct power_profile power;
    assert_int_equal(settings_parse("app", "config.ini", text, &settings, NULL), 0);
    assert_int_equal(scheduler_read_power(settings, &power, NULL), 0);
    settings_free(settings);
    return power;
}

static void save(const char *path, const char *text)
{
    assert_int_equal(file_write_atomic(path, text, strlen(text), 0644), 0);
}

TEST(a_profile_replaces_only_what_it_names)
{
    assert_int_equal(file_make_directories("sys", 0755), 0);
    assert_int_equal(file_make_directories("proc", 0755), 0);
    save("proc/cpuinfo", "processor : 0\nModel : Raspberry Pi 5 Model B Rev 1.0\n");
    struct power_profile power = power_with("sysfs = sys");
    assert_float_equal(power.computing, 9.7, 1e-5);
    assert_float_equal(power.waiting, 2.8, 1e-5);
    assert_float_equal(power.sending, 4.0, 1e-5);

    save("power.ini", "computing_watts = 12\n");
    power = power_with("sysfs = sys\npower_profile = power.ini");
    assert_float_equal(power.computing, 12, 1e-5);
    assert_float_equal(power.waiting, 2.8, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_replaces_only_what_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
