/* Drives one handle from standard input: a command a line, answered by "RESULT MESSAGE". */
#include "common/macros.h"
#include "hwctl/hwctl.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>

static volatile sig_atomic_t child_signals;

static void count_signal(UNUSED int number)
{
    child_signals++;
}

static void *idle(UNUSED void *argument)
{
    for (;;)
        pause();
    return NULL;
}

static int start_thread(void)
{
    pthread_t thread;
    int result = pthread_create(&thread, NULL, idle, NULL);
    return result ? -result : -pthread_detach(thread);
}

/* The child keeps the socket to hwctld open, after closing its copy of the handle if told to. */
static int start_child(struct hwctl *hwctl, bool closes)
{
    int ready[2];
    if (pipe(ready) < 0)
        return -errno;
    pid_t child = fork();
    if (child == 0) {
        if (closes)
            hwctl_close(hwctl);
        close(ready[1]);
        idle(NULL);
    }
    close(ready[1]);
    AUTO_CLOSE int input = ready[0];
    return read(input, &(char){0}, 1) == 0 ? child : -EIO;
}

/* Pins the process many times over, and among that a thread that does not exist. */
static int pin_several(struct hwctl *hwctl, size_t cluster, pid_t process)
{
    struct hwctl_pin pins[100] = {{INT32_MAX, true, cluster}};
    for (size_t i = 1; i < ARRAY_SIZE(pins); i++)
        pins[i] = (struct hwctl_pin){process, false, i + 1 < ARRAY_SIZE(pins) ? !cluster : cluster};
    return hwctl_pin_several(hwctl, pins, ARRAY_SIZE(pins));
}

static int obey(struct hwctl *hwctl, const char *verb, const long *numbers)
{
    size_t cluster = (size_t)numbers[0];
    if (strcmp(verb, "frequency") == 0)
        return hwctl_set_frequency(hwctl, cluster, (uint32_t)numbers[1], (uint32_t)numbers[2]);
    if (strcmp(verb, "pin") == 0)
        return hwctl_pin_process(hwctl, (pid_t)numbers[1], cluster);
    if (strcmp(verb, "pin_thread") == 0)
        return hwctl_pin_thread(hwctl, (pid_t)numbers[1], cluster);
    if (strcmp(verb, "pin_several") == 0)
        return pin_several(hwctl, cluster, (pid_t)numbers[1]);
    if (strcmp(verb, "confine") == 0)
        return hwctl_confine(hwctl, hwctl_cluster(hwctl, cluster)->name);
    if (strcmp(verb, "method") == 0)
        return hwctl_method(hwctl, cluster);
    if (strcmp(verb, "slow_down") == 0)
        return hwctl_slow_down(hwctl);
    if (strcmp(verb, "terms") == 0)
        return hwctl_set_terms(hwctl, (int)numbers[0], (unsigned)numbers[1]);
    if (strcmp(verb, "check") == 0)
        return hwctl_check(hwctl);
    if (strcmp(verb, "release") == 0)
        return hwctl_release(hwctl);
    if (strcmp(verb, "restore") == 0)
        return hwctl_restore(hwctl);
    if (strcmp(verb, "refresh") == 0)
        return hwctl_refresh(hwctl) < 0 ? -EIO : (int)hwctl_cluster_count(hwctl);
    if (strcmp(verb, "start_thread") == 0)
        return start_thread();
    if (strcmp(verb, "start_child") == 0)
        return start_child(hwctl, numbers[0]);
    if (strcmp(verb, "child_signals") == 0)
        return child_signals;
    if (strcmp(verb, "wait") == 0)
        return waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? -errno : 0;
    return -ENOSYS;
}

int main(void)
{
    signal(SIGCHLD, count_signal);
    struct hwctl *hwctl;
    int status = hwctl_open(NULL, &hwctl) < 0;
    for (char line[128]; status == 0 && fgets(line, sizeof line, stdin);) {
        char *rest = line + strcspn(line, " \n");
        *rest++ = '\0';
        long numbers[3];
        for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
            numbers[i] = strtol(rest, &rest, 10);
        int result = obey(hwctl, line, numbers);
        printf("%d %s\n", result, hwctl_message(hwctl));
        fflush(stdout);
    }
    hwctl_close(hwctl);
    return status;
}
