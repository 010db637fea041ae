/*
 * The Raspberry Pi 5's power chip. It belongs to the firmware, which vcgencmd asks for lines such
 * as "VDD_CORE_A current(7)=0.75A" and "VDD_CORE_V volt(15)=0.86V".
 */
#include "hwctl/sense/power_source.h"

#include "common/clock.h"
#include "common/text.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define COMMAND "vcgencmd pmic_read_adc"
#define PATIENCE_NS (5 * NS_PER_S)

static int wait_for(pid_t child)
{
    for (uint64_t end_ns = clock_now_ns() + PATIENCE_NS; waitpid(child, NULL, WNOHANG) == 0;) {
        if (clock_now_ns() > end_ns) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            return -ETIMEDOUT;
        }
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    return 0;
}

/* The answer goes to a file, since a pipe would be held open by whatever else we fork meanwhile. */
static int ask_firmware(char *answer, size_t size)
{
    AUTO_CLOSE int output = memfd_create("vcgencmd", MFD_CLOEXEC);
    if (output < 0)
        return -errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    pid_t child;
    char *const argv[] = {"vcgencmd", "pmic_read_adc", NULL};
    int result = -posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (result == 0)
        result = wait_for(child);
    ssize_t length = pread(output, answer, size - 1, 0);
    answer[MAX(length, 0)] = '\0';
    return result;
}

/* The number after the next "=" in the line. */
static bool read_value(const char *line, double *value)
{
    char number[32];
    line += strcspn(line, "=\n");
    if (*line++ != '=')
        return false;
    snprintf(number, sizeof number, "%.*s", (int)strcspn(line, "AV\n"), line);
    return text_parse_double(number, value) == 0;
}

/* Returns how many rails have both a current and a voltage. The 5 V input has no current. */
static int add_rails(const char *answer, double *watts)
{
    static const char mark[] = "_A current(";
    int rails = 0;
    *watts = 0;
    for (const char *end = answer; (end = strstr(end, mark)); end++) {
        const char *name = end;
        while (name > answer && name[-1] > ' ')
            name--;
        char wanted[64];
        snprintf(wanted, sizeof wanted, "%.*s_V volt(", (int)(end - name), name);
        const char *voltage = answer;
        while ((voltage = strstr(voltage, wanted)) && voltage > answer && voltage[-1] > ' ')
            voltage++;
        double amperes, volts;
        if (voltage && read_value(end, &amperes) && read_value(voltage, &volts)) {
            *watts += amperes * volts;
            rails++;
        }
    }
    return rails;
}

int pmic_read(double *watts, struct error *error)
{
    char answer[4096] = "";
    int result = ask_firmware(answer, sizeof answer);
    if (result < 0)
        return error_set(error, result, "cannot run " COMMAND ": %s%s", strerror(-result),
                         result == -ENOENT ? "; install raspi-utils" : "");
    if (add_rails(answer, watts) > 0)
        return 0;
    return error_set(error, -EIO,
                     COMMAND " gave no rail but \"%.100s\"; it needs root or the group video",
                     text_trim(text_make_printable(answer)));
}

/* A container may hide the device tree, so a chip that answers will do too. */
int pmic_find(const char *sysfs, struct sensors *sensors)
{
    struct sysfs_text model;
    double watts;
    sysfs_read(sysfs, "firmware/devicetree/base/model", &model);
    bool is_there = model.text[0] ? strstr(model.text, "Raspberry Pi 5") ||
                                        strstr(model.text, "Raspberry Pi Compute Module 5")
                                  : pmic_read(&watts, NULL) == 0;
    const struct sensor sensor = {.name = "rails", .kind = SENSOR_PMIC, .counted = true};
    return is_there ? sensors_add(sensors, sysfs, &sensor) : 0;
}
