#include "cli/child.h"
#include "cli/command.h"
#include "cli/hwctl/hwctl.h"
#include "common/log.h"
#include "common/numeral.h"
#include "common/text.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct run {
    const struct options *options;
    const char *cluster_name;
    bool has_khz;
    uint64_t khz;
    char **command;
    struct hwctl *hwctl;
    size_t cluster;
    bool holds_frequency;
    bool told_of_loss;
};

/* Takes "800MHz", "1.4 GHz", "1,4ghz". */
static int parse_frequency(const char *text, uint64_t *khz)
{
    static const char *const units[] = {"Hz", "kHz", "MHz", "GHz", NULL};
    char number[32];
    size_t length = strspn(text, "0123456789.,");
    if (length >= sizeof number)
        return -EINVAL;
    snprintf(number, sizeof number, "%.*s", (int)length, text);
    int unit = text_find_name(units, text + length + strspn(text + length, " "));
    double value;
    if (unit < 0 || numeral_parse_typed(number, &value) < 0)
        return -EINVAL;
    *khz = (uint64_t)llround(fmin(value * pow(1000, unit - 1), UINT32_MAX));
    return 0;
}

static int choose_cluster(struct run *run)
{
    const char *name = run->cluster_name;
    size_t count = hwctl_cluster_count(run->hwctl);
    if (!name && count > 1)
        return options_wrong_call(run->options, "expected --cluster, from %s to %s",
                                  hwctl_cluster(run->hwctl, 0)->name,
                                  hwctl_cluster(run->hwctl, count - 1)->name);
    int cluster = name ? hwctl_find_cluster(run->hwctl, name) : 0;
    if (cluster < 0)
        return options_wrong_call(run->options, "%s", hwctl_message(run->hwctl));
    run->cluster = (size_t)cluster;
    return OPTIONS_GO_ON;
}

static int hold_frequency(struct run *run)
{
    /* 0 would mean letting go; like any other value below the range, it is to be refused. */
    uint32_t khz = (uint32_t)MIN(MAX(run->khz, 1), UINT32_MAX);
    int method = hwctl_set_frequency(run->hwctl, run->cluster, khz, khz);
    const char *message = hwctl_message(run->hwctl);
    if (method == -ERANGE)
        return options_wrong_call(run->options, "%s", message);
    if (method < 0)
        return command_fail("%s", message);
    if (method == HWCTL_UCLAMP)
        log_warn("using uclamp, so the frequency is only a hint: %s", message);
    else if (method == HWCTL_PINNING_ONLY)
        log_warn("using pinning alone, which still works; the frequency is not set: %s", message);
    run->holds_frequency = method == HWCTL_CPUFREQ;
    return OPTIONS_GO_ON;
}

/* Returns the process, which waits to run the command until a byte is sent to `*gate`. */
static pid_t fork_waiting(char **command, int *gate)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        if (read(ends[0], &(char){0}, 1) != 1)
            _exit(STATUS_FAILED);
        child_exec(command);
    }
    close(ends[0]);
    *gate = ends[1];
    return child;
}

static void tell_of_loss(struct run *run)
{
    if (!run->told_of_loss)
        log_warn("%s", hwctl_message(run->hwctl));
    run->told_of_loss = true;
}

static int wait_and_watch(struct run *run, pid_t child)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, NULL);
    int status;
    pid_t found;
    while ((found = waitpid(child, &status, WNOHANG)) == 0) {
        if (sigtimedwait(&ended, NULL, &(struct timespec){.tv_sec = 1}) < 0 &&
            hwctl_check(run->hwctl) < 0)
            tell_of_loss(run);
    }
    if (found < 0)
        return command_fail("cannot wait for \"%s\": %s", run->command[0], strerror(errno));
    return child_exit_status(status);
}

/* The command is pinned, not we, so that it gets its CPUs back even if we are killed. */
static int run_pinned(struct run *run)
{
    AUTO_CLOSE int gate = -1;
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork_waiting(run->command, &gate);
    if (child < 0)
        return command_fail("cannot start \"%s\": %s", run->command[0], strerror(errno));
    child_forward_signals(child);
    int result = hwctl_pin_process(run->hwctl, child, run->cluster);
    if (result == -ENXIO && run->holds_frequency) {
        log_warn("%s; holding only the frequency", hwctl_message(run->hwctl));
    } else if (result < 0) {
        shutdown(gate, SHUT_WR);
        waitpid(child, NULL, 0);
        return command_fail("%s", hwctl_message(run->hwctl));
    }
    send(gate, "", 1, MSG_NOSIGNAL);
    return wait_and_watch(run, child);
}

static int run_under_setting(const struct board *board, void *context)
{
    struct run *run = context;
    run->hwctl = board->hwctl;
    int status = choose_cluster(run);
    if (status == OPTIONS_GO_ON && run->has_khz)
        status = hold_frequency(run);
    if (status != OPTIONS_GO_ON)
        return status;
    status = run_pinned(run);
    int result = hwctl_release(run->hwctl);
    if (result == -ESTALE)
        tell_of_loss(run);
    else if (result < 0)
        command_fail("%s; try \"eoffload hwctl restore\"", hwctl_message(run->hwctl));
    return status;
}

int hwctl_run_main(int argc, char **argv)
{
    struct run run = {.command = argv};
    const char *khz = NULL, *frequency = NULL;
    const struct flag flags[] = {
        {"cluster", "NAME", "as \"eoffload hwctl show\" lists it", .text = &run.cluster_name},
        {"khz", "N", "hold the cluster at this frequency, or the next step", .text = &khz},
        {"freq", "FREQUENCY", "the same with a unit: 800MHz, 1.4GHz", .text = &frequency},
        {0},
    };
    const struct options options = {
        .command = "eoffload hwctl run",
        .operands = "-- COMMAND [ARGUMENT...]",
        .description = "Runs a command on one cluster, and returns its exit status. However it\n"
                       "ends, the machine is put back as it was.",
        .flags = flags,
        .least_operands = 1,
        .most_operands = -1,
        .runs_a_program = true,
    };
    int status = options_parse(&options, &argc, argv);
    if (status != OPTIONS_GO_ON)
        return status;
    run.has_khz = khz || frequency;
    if (khz && frequency)
        return options_wrong_call(&options, "give either --khz or --freq");
    if (khz && text_parse_unsigned(khz, &run.khz) < 0)
        return options_wrong_call(&options, "--khz is \"%s\"; expected a whole number", khz);
    if (frequency && parse_frequency(frequency, &run.khz) < 0)
        return options_wrong_call(
            &options, "--freq is \"%s\"; expected a number with a unit, such as 800MHz or 1.4GHz",
            frequency);
    if (!run.cluster_name && !run.has_khz)
        return options_wrong_call(&options, "expected --cluster, --khz or --freq");
    run.options = &options;
    return board_use(run_under_setting, &run);
}
