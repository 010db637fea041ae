#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "hwctl/sense/power.h"
#include "tests/unit.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <sys/wait.h>

static char root[32];
static struct error error;

static void expect_near(double found, double expected)
{
    if (!(found > expected - 1e-4 && found < expected + 1e-4))
        fail_msg("%g is not %g", found, expected);
}

static int new_root(UNUSED void **state)
{
    snprintf(root, sizeof root, "sys-XXXXXX");
    /* A Raspberry Pi that runs these tests must not show its own sensor. */
    return mkdtemp(root) ? setenv("PATH", root, 1) : -1;
}

/* `files` is "name=value name=value"; each is replaced in one step, as the sampler may look. */
static void put(const char *device, const char *files)
{
    AUTO_FREE char *copy = strdup(files);
    for (char *rest = copy, *value; (value = strsep(&rest, " "));) {
        AUTO_FREE char *path = text_format("%s/class/%s/%s", root, device, strsep(&value, "="));
        AUTO_FREE char *folder = strdup(path);
        assert_int_equal(file_make_directories(dirname(folder), 0755), 0);
        unlink("next");
        assert_int_equal(file_append("next", value, strlen(value)), 0);
        assert_int_equal(rename("next", path), 0);
    }
}

static struct power_meter *open_meter(const char *source)
{
    struct power_meter *meter;
    if (power_meter_open(root, POWER_MOST_HZ, &meter, &error) < 0)
        fail_msg("%s", error.message);
    assert_string_equal(power_meter_source(meter), source);
    return meter;
}

static struct power_reading read_meter(struct power_meter *meter)
{
    struct power_reading reading = {0};
    if (power_meter_read(meter, &reading, &error) < 0)
        fail_msg("%s", error.message);
    return reading;
}

static void expect_watts(const char *source, double watts)
{
    struct power_meter *meter = open_meter(source);
    struct power_reading reading = read_meter(meter);
    expect_near(reading.joules / reading.seconds, watts);
    power_meter_close(meter);
}

static void expect_refusal(int code, const char *words)
{
    struct power_meter *meter;
    assert_int_equal(power_meter_open(root, 10, &meter, &error), code);
    assert_null(meter);
    assert_contains(error.message, words);
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 5 * NS_PER_MS}, NULL);
}

TEST(rapl_counts_each_joule_once)
{
    static const struct {
        const char *zone, *name, *after;
    } zones[] = {
        {"powercap/intel-rapl:0", "name=package-0-die-0", "energy_uj=1000000"},
        {"powercap/intel-rapl:0:0", "name=core", "energy_uj=2000000"},
        {"powercap/intel-rapl:0:1", "name=dram", "energy_uj=4000000"},
        {"powercap/intel-rapl:1", "name=package-0-die-1", "energy_uj=8000000"},
        {"powercap/intel-rapl:2", "name=psys", "energy_uj=16000000"},
        {"powercap/intel-rapl-mmio:0", "name=package-0", "energy_uj=32000000"},
        {"powercap/intel-rapl-mmio:0:0", "name=dram", "energy_uj=64000000"},
    };
    put("powercap/intel-rapl", "enabled=1");
    for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
        put(zones[i].zone, zones[i].name);
        put(zones[i].zone, "energy_uj=0");
    }
    struct power_meter *meter = open_meter("powercap");
    for (size_t i = 0; i < ARRAY_SIZE(zones); i++)
        put(zones[i].zone, zones[i].after);
    expect_near(read_meter(meter).joules, 1 + 4 + 8);
    double all = 0;
    struct power_channel channel;
    for (size_t i = 0; power_meter_channel(meter, i, &channel); i++)
        all += channel.joules;
    expect_near(all, 127);
    power_meter_close(meter);
}

TEST(the_sampler_catches_wraps_between_readings)
{
    put("powercap/intel-rapl:0", "name=psys max_energy_range_uj=10000000 energy_uj=9000000");
    struct power_meter *meter = open_meter("powercap");
    static const char *const counts[] = {"energy_uj=5000000", "energy_uj=1000000"};
    struct power_channel channel = {0};
    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        put("powercap/intel-rapl:0", counts[i]);
        for (double before = channel.joules; channel.joules == before; nap())
            power_meter_channel(meter, 0, &channel);
    }
    expect_near(read_meter(meter).joules, 12);
    power_meter_close(meter);
}

TEST(a_counter_that_stands_still_is_an_error)
{
    put("powercap/intel-rapl:0", "name=package-0 energy_uj=5");
    struct power_meter *meter = open_meter("powercap");
    struct power_reading reading;
    assert_int_equal(power_meter_read(meter, &reading, &error), -ENODATA);
    put("powercap/intel-rapl:0", "energy_uj=2000005");
    expect_near(read_meter(meter).joules, 2);
    power_meter_restart(meter);
    assert_int_equal(power_meter_read(meter, &reading, &error), -ENODATA);
    power_meter_close(meter);
}

TEST(dies_that_mirror_one_counter_count_once)
{
    put("powercap/intel-rapl:0", "name=package-0-die-0 energy_uj=7000000");
    put("powercap/intel-rapl:1", "name=package-0-die-1 energy_uj=7000900");
    put("powercap/intel-rapl:2", "name=package-1-die-0 energy_uj=7000000");
    struct power_meter *meter = open_meter("powercap");
    put("powercap/intel-rapl:0", "energy_uj=143000000");
    put("powercap/intel-rapl:1", "energy_uj=143001000");
    put("powercap/intel-rapl:2", "energy_uj=143000000");
    expect_near(read_meter(meter).joules, 2 * 136);
    struct power_channel channel;
    assert_true(power_meter_channel(meter, 1, &channel) && !channel.counted);
    power_meter_close(meter);
}

TEST(an_odroids_rails_add_up)
{
    put("hwmon/hwmon0", "name=ina231 power1_input=2500000 in1_input=1000 curr1_input=2500");
    put("hwmon/hwmon1", "name=ina231 power1_input=500000");
    put("hwmon/hwmon2", "name=amdgpu power1_average=90000000");
    put("hwmon/hwmon3", "name=cpu_thermal temp1_input=50000");
    expect_watts("hwmon", 3);
}

TEST(a_jetsons_input_rail_takes_in_the_others)
{
    put("hwmon/hwmon0", "name=ina3221 in1_input=5000 curr1_input=1200 in2_input=5000 "
                        "curr2_input=400 in3_enable=0 in3_input= curr3_input= in4_input=6000 "
                        "curr4_input=1600");
    expect_watts("hwmon", 8);
    put("hwmon/hwmon0", "in1_label=VDD_IN in2_label=VDD_CPU_GPU_CV");
    expect_watts("hwmon", 6);
}

static void install_vcgencmd(const char *answer)
{
    AUTO_FREE char *path = text_format("%s/vcgencmd", root);
    AUTO_FREE char *script =
        text_format("#!/bin/sh\n[ $1 = pmic_read_adc ] && echo '%s'\n", answer);
    assert_int_equal(file_write_atomic(path, script, strlen(script), 0755), 0);
}

TEST(a_raspberry_pis_rails_add_up)
{
    install_vcgencmd(" 3V3_SYS_A current(1)=0.10000000A\n"
                     "     SYS_A current(2)=1.00000000A\n"
                     "VDD_CORE_A current(7)=2.00000000A\n"
                     " 3V3_SYS_V volt(9)=3.30000000V\n"
                     "     SYS_V volt(10)=0.07000000V\n"
                     "VDD_CORE_V volt(15)=0.80000000V\n"
                     "   EXT5V_V volt(24)=5.10000000V");
    expect_watts("pmic", 0.33 + 0.07 + 1.6);
    install_vcgencmd("Cannot open device file");
    expect_refusal(-ENODEV, "no power sensor");

    AUTO_FREE char *tree = text_format("%s/firmware/devicetree/base", root);
    AUTO_FREE char *model = text_format("%s/model", tree);
    assert_int_equal(file_make_directories(tree, 0755), 0);
    assert_int_equal(file_append(model, "Raspberry Pi 5 Model B", 23), 0);
    expect_refusal(-EIO, "\"Cannot open device file\"; it needs root or the group video");
}

TEST(a_child_forked_in_mid_sample_finds_no_lock_held)
{
    install_vcgencmd("A_A current(1)=1A A_V volt(2)=1V'; : >sampling; /bin/sleep 0.1; : '");
    struct power_meter *meter = open_meter("pmic");
    assert_int_equal(unlink("sampling"), 0);
    while (access("sampling", F_OK) < 0)
        nap();
    pid_t child = fork();
    if (child == 0) {
        struct power_channel channel;
        alarm(10);
        _exit(!power_meter_channel(meter, 0, &channel));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    power_meter_close(meter);
}

TEST(a_battery_counts_with_either_sign)
{
    put("power_supply/AC", "type=Mains");
    put("power_supply/mouse", "type=Battery scope=Device status=Discharging power_now=9000000");
    put("power_supply/BAT0", "type=Battery status=Discharging voltage_now=12000000 "
                             "current_now=500000");
    put("power_supply/BAT1", "type=Battery status=Unknown power_now=0");
    expect_watts("battery", 6);
    put("power_supply/BAT0", "current_now=-500000");
    expect_watts("battery", 6);
    put("power_supply/BAT0", "power_now=-7000000");
    expect_watts("battery", 7);
    put("power_supply/BAT0", "status=Charging");
    expect_refusal(-EAGAIN, "unplug the charger");
}

TEST(a_second_battery_takes_over_from_the_first)
{
    put("power_supply/BAT0", "type=Battery status=Discharging power_now=5000000");
    put("power_supply/BAT1", "type=Battery status=Unknown power_now=0");
    struct power_meter *meter = open_meter("battery");
    put("power_supply/BAT1", "power_now=7000000 status=Discharging");
    put("power_supply/BAT0", "status=Unknown");
    power_meter_restart(meter);
    nap();
    struct power_reading reading = read_meter(meter);
    expect_near(reading.joules / reading.seconds, 7);
    power_meter_close(meter);
}

TEST(a_sensor_that_cannot_be_read_is_never_zero_watts)
{
    expect_refusal(-ENODEV, "no power sensor");
    put("powercap/intel-rapl:0", "name=package-0 energy_uj=");
    expect_refusal(-EBADMSG, "intel-rapl:0/energy_uj");
    put("hwmon/hwmon0", "name=ina231 power1_input=1000000");
    struct power_meter *meter = open_meter("hwmon");
    struct power_reading reading;
    put("hwmon/hwmon0", "power1_input=broken");
    assert_int_equal(power_meter_read(meter, &reading, &error), -EBADMSG);
    put("hwmon/hwmon0", "power1_input=1000000");
    assert_int_equal(power_meter_read(meter, &reading, &error), -EBADMSG);
    assert_contains(error.message, "hwmon0/power1_input");
    power_meter_close(meter);
    assert_int_equal(power_meter_open(root, POWER_MOST_HZ + 1, &meter, &error), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(rapl_counts_each_joule_once, new_root),
        cmocka_unit_test_setup(the_sampler_catches_wraps_between_readings, new_root),
        cmocka_unit_test_setup(a_counter_that_stands_still_is_an_error, new_root),
        cmocka_unit_test_setup(dies_that_mirror_one_counter_count_once, new_root),
        cmocka_unit_test_setup(an_odroids_rails_add_up, new_root),
        cmocka_unit_test_setup(a_jetsons_input_rail_takes_in_the_others, new_root),
        cmocka_unit_test_setup(a_raspberry_pis_rails_add_up, new_root),
        cmocka_unit_test_setup(a_child_forked_in_mid_sample_finds_no_lock_held, new_root),
        cmocka_unit_test_setup(a_battery_counts_with_either_sign, new_root),
        cmocka_unit_test_setup(a_second_battery_takes_over_from_the_first, new_root),
        cmocka_unit_test_setup(a_sensor_that_cannot_be_read_is_never_zero_watts, new_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
