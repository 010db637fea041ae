#include "hwctl/daemon/process.h"

#include "common/clock.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <string.h>

/* Counted from the state, which follows the command's name. */
enum {
    STAT_PARENT = 1,
    STAT_THREADS = 17,
    STAT_START = 19,
};

static int read_file(pid_t id, const char *name, struct sysfs_text *contents)
{
    /* The thread's own files spare the kernel a sum over all threads. */
    char folder[48];
    snprintf(folder, sizeof folder, "/proc/%d/task/%d", id, id);
    int result = sysfs_read(folder, name, contents);
    return result == -ENOENT ? -ESRCH : result;
}

int process_read_birth(pid_t id, struct process_birth *birth)
{
    struct sysfs_text stat;
    int result = read_file(id, "stat", &stat);
    if (result < 0)
        return result;
    /* The name, in parentheses, may hold any character. */
    char *rest = strrchr(stat.text, ')');
    if (!rest || rest[1] != ' ')
        return -EBADMSG;
    rest += 2;
    const char *fields[STAT_START + 1];
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (!(fields[i] = strsep(&rest, " ")))
            return -EBADMSG;
    }
    birth->parent = (pid_t)strtol(fields[STAT_PARENT], NULL, 10);
    birth->ticks = strtoull(fields[STAT_START], NULL, 10);
    birth->ended = fields[0][0] == 'Z' && strtol(fields[STAT_THREADS], NULL, 10) <= 1;
    return 0;
}

int process_read_owner(pid_t id, struct process_owner *owner)
{
    struct sysfs_text status;
    int result = read_file(id, "status", &status);
    if (result < 0)
        return result;
    /* The kernel escapes newlines in the name, so it cannot forge these lines. */
    const char *group = strstr(status.text, "\nTgid:"), *users = strstr(status.text, "\nUid:");
    if (!group || !users)
        return -EBADMSG;
    char *rest;
    owner->process = (pid_t)strtol(group + strlen("\nTgid:"), NULL, 10);
    owner->real_user = (uid_t)strtoul(users + strlen("\nUid:"), &rest, 10);
    owner->effective_user = (uid_t)strtoul(rest, NULL, 10);
    return 0;
}

uint64_t process_ticks_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    uint64_t per_second = (uint64_t)sysconf(_SC_CLK_TCK);
    return (uint64_t)now.tv_sec * per_second + (uint64_t)now.tv_nsec * per_second / NS_PER_S;
}

bool process_belongs_to(const struct process_owner *owner, uid_t user)
{
    return user == 0 || (owner->real_user == user && owner->effective_user == user);
}

int process_act_as(uid_t user)
{
    return getuid() == 0 && user != 0 && seteuid(user) < 0 ? -errno : 0;
}

void process_act_as_self(void)
{
    if (geteuid() != getuid() && seteuid(getuid()) < 0)
        abort();
}
