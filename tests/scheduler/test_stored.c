#include "predictor/offload/evaluation/recording.h"
#include "predictor/offload/power.h"
#include "tests/fixture.h"

static void store(const char *text)
{
    assert_int_equal(file_write_atomic("stored", text, strlen(text), 0600), 0);
}

static void expect_profile(const char *text)
{
    struct power_profile profile = power_profile_default;
    store(text);
    assert_int_equal(power_profile_load("stored", &profile, NULL), 0);
    assert_memory_equal(&profile, &((struct power_profile){6.88, 1.99, 3.19, 2.69, 0.25, 11}),
                        sizeof profile);
}

TEST(a_version_1_power_profile_opens_whole)
{
    AUTO_FREE char *text = read_fixture("tests/scheduler/fixtures/power-profile-1.ini");
    expect_profile(text);
}

TEST(a_power_profile_takes_what_the_settings_take)
{
    expect_profile(
        "format = \"1\" # checked\ncomputing_watts\xc2\xa0= '6.88'\nwaiting_watts = 1,99\n"
        "sending_watts = 3.19#W\nreceiving_watts = 2.69\ntail_watts = .25\ntail_seconds = 11");
}

TEST(a_version_1_recording_opens_whole)
{
    AUTO_FREE char *text = read_fixture("tests/scheduler/fixtures/recording-1.csv");
    struct recording recording = {0};
    store(text);
    assert_int_equal(recording_read(&recording, "stored", NULL), 0);
    assert_int_equal(recording.count, 8);
    const struct round *last = &recording.rounds[7].round;
    assert_string_equal(recording.rounds[7].kernel, "matmul");
    assert_true(last->offloaded && !recording.rounds[0].round.offloaded);
    assert_true(last->kernels == 0x65214de6fc664ec7 && last->server.id == 0x37f09ddf255720f5);
    const double read[] = {last->launches,          last->work_items,     last->memory_bytes,
                           last->argument_sets,     last->up_bytes,       last->down_bytes,
                           last->server.round_trip, last->server.up_rate, last->server.down_rate,
                           last->device_seconds,    last->seconds};
    const double stored[] = {1,        36864,     442372,    4,         294912,   147460,
                             0.000096, 241243385, 645151684, 0.0089412, 0.0114897};
    assert_memory_equal(read, stored, sizeof stored);
    recording_release(&recording);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_1_power_profile_opens_whole),
        cmocka_unit_test(a_power_profile_takes_what_the_settings_take),
        cmocka_unit_test(a_version_1_recording_opens_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
