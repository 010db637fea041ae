#include "common/file.h"
#include "common/settings.h"
#include "tests/fixture.h"
#include "tests/unit.h"

#include <errno.h>

static void expect_policy(const char *text, const char *expected)
{
    struct settings *settings;
    assert_int_equal(settings_parse("ffmpeg", "c.ini", text, &settings, NULL), 0);
    assert_string_equal(settings_get(settings, SETTING_POLICY), expected);
    settings_free(settings);
}

static void expect_error(const char *text, const char *expected)
{
    struct settings *settings;
    struct error error;
    assert_int_equal(settings_parse("ffmpeg", "c.ini", text, &settings, &error), -EINVAL);
    assert_contains(error.message, expected);
    settings_free(settings);
}

TEST(the_programs_section_comes_first)
{
    expect_policy("[ffmpeg]\npolicy = remote\n[eoffload]\npolicy = local\n", "remote");
    expect_policy("policy = local\n[hashcat]\npolicy = remote\n", "local");
}

TEST(files_read_the_same_however_they_were_saved)
{
    expect_policy("\xef\xbb\xbflog = warn\r\n  Policy = \"paper\" # why\r\n", "paper");
    expect_policy("format = 1\r[ FFmpeg ]\rEOFFLOAD_POLICY=paper", "paper");
    expect_policy("format = \"1\"\n[/usr/bin/ffmpeg]\npolicy\xc2\xa0=\xc2\xa0paper", "paper");
}

TEST(a_version_1_file_opens_whole)
{
    static const char *const expected[SETTING_COUNT] = {
        [SETTING_LOG] = "info",
        [SETTING_REPORT] = "/var/log/report.json",
        [SETTING_SERVERS] = "gpu-host:7457, [::1]:7458",
        [SETTING_KEY_FILE] = "/etc/a key",
        [SETTING_INSECURE] = "no",
        [SETTING_TIMEOUT] = "2.5",
        [SETTING_POLICY] = "paper",
        [SETTING_DEVICES] = "local",
        [SETTING_OBJECTIVE] = "energy",
        [SETTING_POWER_PROFILE] = "/etc/power.ini",
        [SETTING_RECORD] = "/var/log/decisions.csv",
        [SETTING_JOURNAL_BYTES] = "64M",
        [SETTING_JOURNAL_SECONDS] = "10",
        [SETTING_ENERGY_MODEL] = "phone",
        [SETTING_SYSFS] = "/sys",
        [SETTING_FPS_MODEL] = "none",
        [SETTING_BROWSER_POLICY] = "observe",
        [SETTING_GESTURE_LOG] = "/var/log/gestures.json",
        [SETTING_OPERATING_POINTS] = "/etc/points.csv",
        [SETTING_MIN_FPS] = "scroll@300=24,pinch=30",
    };
    AUTO_FREE char *text = read_fixture("tests/common/config-1.ini");
    struct settings *settings;
    assert_int_equal(settings_parse("chromium", "c.ini", text, &settings, NULL), 0);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (expected[setting])
            assert_string_equal(settings_get(settings, setting), expected[setting]);
    }
    settings_free(settings);
}

TEST(faults_name_the_line)
{
    expect_error("\npolcy = auto\n", "c.ini:2: unknown setting \"polcy\"; did you mean POLICY?");
    expect_error("EOFFLOAD_SERVER = a:1", "did you mean EOFFLOAD_SERVERS?");
    expect_error("policy auto\n", "c.ini:1: expected");
    expect_error("format = 2\n", "upgrade eoffload");
    char line[5000] = {0};
    memset(line, 'x', sizeof line - 1);
    expect_error(line, "longer than 4096 bytes");
}

TEST(the_environment_comes_before_the_file)
{
    AUTO_FREE char *here = realpath(".", NULL);
    setenv("XDG_CONFIG_HOME", here, 1);
    setenv("EOFFLOAD_INSECURE", "perhaps", 1);
    const char *text = "insecure = 1\nservers = a:1\n";
    assert_int_equal(file_make_directories("eoffload", 0700), 0);
    assert_int_equal(file_write_atomic("eoffload/config.ini", text, strlen(text), 0600), 0);

    struct settings *settings;
    struct error error;
    bool insecure = false;
    assert_int_equal(settings_load("app", &settings, &error), 0);
    assert_string_equal(settings_get(settings, SETTING_SERVERS), "a:1");
    assert_int_equal(settings_get_bool(settings, SETTING_INSECURE, &insecure, &error), -EINVAL);
    assert_string_equal(error.message, "EOFFLOAD_INSECURE is \"perhaps\"; expected 1 or 0");
    settings_free(settings);
}

TEST(a_mistyped_variable_gets_a_suggestion)
{
    struct error error;
    setenv("EOFFLOAD_KEYFILE", "k", 1);
    assert_int_equal(settings_check_variables(&error), -EINVAL);
    assert_string_equal(error.message,
                        "EOFFLOAD_KEYFILE is not a setting; did you mean EOFFLOAD_KEY_FILE?");
    setenv("EOFFLOAD_KEY_FILE", "k", 1);
    assert_int_equal(settings_check_variables(&error), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_programs_section_comes_first),
        cmocka_unit_test(files_read_the_same_however_they_were_saved),
        cmocka_unit_test(a_version_1_file_opens_whole),
        cmocka_unit_test(faults_name_the_line),
        cmocka_unit_test(a_mistyped_variable_gets_a_suggestion),
        cmocka_unit_test(the_environment_comes_before_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
