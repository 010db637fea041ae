#include "hwctl/sense/call_costs.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "hwctl/sense/exercises.h"

#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/utsname.h>

#define CACHE_NAME "call-costs.json"
#define BATCHES 5
#define LONGEST_CALL_S 1.0

static const struct probe {
    const char *name;
    exercise *step;
    unsigned units; /* in a step */
    unsigned steps; /* in a batch */
} probes[] = {
    {"get_pid", exercise_nothing, 1, 200},
    {"memory_mapping", exercise_map, 2, 30},
    {"stat", exercise_stat, 1, 50},
    {"socket", exercise_socket, 2, 20},
    {"send", exercise_message, 2, 30},
    {"receive", exercise_message, 2, 30},
    {"read", exercise_read, 1, 100},
    {"write", exercise_write, 1, 100},
    {"seek", exercise_seek, 1, 200},
    {"open", exercise_open, 2, 30},
    {"sync", exercise_sync, 1, 100},
    {"list", exercise_list, 1, 10},
    {"paths", exercise_truncate, 1, 50},
    {"attributes", exercise_chmod, 1, 50},
    {"descriptors", exercise_duplicate, 2, 100},
    {"ioctl", exercise_ioctl, 1, 100},
    {"poll", exercise_poll, 1, 100},
    {"futex", exercise_futex, 1, 100},
    {"signal", exercise_signal, 1, 200},
    /* A new process makes about six more calls of this group, which cost next to nothing. */
    {"process", exercise_fork, 8, 1},
    {"minor_faults", exercise_touch_memory, EXERCISE_PAGES, 3},
    {"context_switches", exercise_nap, 1, 4},
};

/* The quickest batch is the one that other work disturbed least. */
static double time_probe(const struct probe *probe, const struct exercise_files *files)
{
    uint64_t least_ns = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start_ns = clock_own_cpu_ns();
        for (unsigned i = 0; i < probe->steps; i++)
            probe->step(files);
        uint64_t used_ns = clock_own_cpu_ns() - start_ns;
        least_ns = MIN(least_ns, used_ns);
    }
    return fmax(round((double)least_ns / (probe->steps * probe->units)), 1) / 1e9;
}

static json_t *measure(void)
{
    struct exercise_files files;
    /* Where a sandbox denies these files, the calls on them are timed failing. That shifts an
     * estimate's parts, and not its sum. */
    exercise_files_open(&files);
    json_t *costs = json_object();
    for (size_t i = 0; costs && i < ARRAY_SIZE(probes); i++)
        json_object_set_new(costs, probes[i].name, json_real(time_probe(&probes[i], &files)));
    exercise_files_close(&files);
    return costs;
}

static json_t *recall(const char *path, const char *owner)
{
    json_auto_t *kept = json_load_file(path, 0, NULL);
    json_t *costs = json_object_get(kept, "seconds");
    bool is_good = strcmp(json_text_at(kept, "of"), owner) == 0 &&
                   json_object_size(costs) == ARRAY_SIZE(probes);
    for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
        double seconds = json_number_at(costs, probes[i].name);
        is_good &= seconds > 0 && seconds < LONGEST_CALL_S;
    }
    return is_good ? json_incref(costs) : NULL;
}

/* Where this fails, they are only timed again. */
static void keep(const char *path, const char *owner, json_t *costs)
{
    json_auto_t *kept = json_pack("{s:s, s:O}", "of", owner, "seconds", costs);
    AUTO_FREE char *text = json_dumps(kept, JSON_REAL_PRECISION(10));
    AUTO_FREE char *folder = strdup(path);
    if (text && folder && file_make_directories(dirname(folder), 0700) == 0)
        file_write_atomic(path, text, strlen(text), 0666);
}

json_t *call_costs_get(const char *machine)
{
    struct utsname system = {0};
    uname(&system);
    AUTO_FREE char *owner = text_format("%s, Linux %s", machine, system.release);
    AUTO_FREE char *path = owner ? file_user_path(USER_CACHE, CACHE_NAME) : NULL;
    json_t *costs = path ? recall(path, owner) : NULL;
    if (!costs && (costs = measure()) && path)
        keep(path, owner, costs);
    return costs;
}
