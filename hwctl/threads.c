#include "hwctl/threads.h"

#include "common/text.h"
#include "hwctl/cpus.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

/* Only a program that keeps undoing our change needs more. */
#define MOST_PASSES 8

struct move {
    const cpu_set_t *cpus;
    bool any_arrived;
};

/* Returns how many threads were changed. */
static int visit_once(DIR *folder, thread_visitor *visit, void *context)
{
    int changed = 0;
    bool any_alive = false;
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        uint64_t thread;
        if (text_parse_unsigned(entry->d_name, &thread) < 0)
            continue;
        int result = visit((pid_t)thread, context);
        if (result == -ESRCH)
            continue;
        if (result < 0)
            return result;
        any_alive = true;
        changed += result;
    }
    return any_alive ? changed : -ESRCH;
}

int threads_visit(struct threads threads, thread_visitor *visit, void *context)
{
    int result = 1;
    if (threads.whole_process) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/task", threads.id);
        DIR *folder = opendir(path);
        if (!folder)
            return errno == ENOENT ? -ESRCH : -errno;
        for (int pass = 0; pass < MOST_PASSES && result > 0; pass++)
            result = visit_once(folder, visit, context);
        closedir(folder);
    } else {
        result = visit(threads.id, context);
    }
    return MIN(result, 0);
}

static int move_thread(pid_t thread, void *context)
{
    struct move *move = context;
    cpu_set_t before, after;
    if (sched_getaffinity(thread, sizeof before, &before) < 0)
        return -errno;
    after = before;
    if (!CPU_EQUAL(&before, move->cpus) &&
        (sched_setaffinity(thread, sizeof *move->cpus, move->cpus) < 0 ||
         sched_getaffinity(thread, sizeof after, &after) < 0))
        return errno == EINVAL ? 0 : -errno;
    move->any_arrived = true;
    return !CPU_EQUAL(&before, &after);
}

int threads_move(struct threads threads, const cpu_set_t *cpus)
{
    struct move move = {.cpus = cpus};
    int result = threads_visit(threads, move_thread, &move);
    return result == 0 && !move.any_arrived ? -ENXIO : result;
}

int threads_explain(int failure, pid_t id, const cpu_set_t *cpus, struct error *error)
{
    struct cpus_text list;
    const char *cause =
        failure == -ENXIO ? "they are offline, absent or outside its cpuset" : strerror(-failure);
    return error_set(error, failure, "cannot pin process %d to CPUs %.200s: %s", id,
                     cpus_format(cpus, &list), cause);
}
