#include "preload/browser/neighbours.h"

#include "common/clock.h"
#include "common/file.h"

#include <string.h>

#define PERIOD_NS (200 * NS_PER_MS)

/* Programs that use less than this share of one CPU still get all the time that they ask for. */
#define MOST_SHARE 0.5

/* One that was short of time at our frequency looks modest at the governor's, so it is remembered.
 */
#define STARVED_MEMORY_NS (5 * NS_PER_S)

/* The fields of a CPU's line in /proc/stat. */
enum {
    IDLE = 3,
    IO_WAIT,
    FIELDS_BEFORE_STEAL = 7
};

static uint64_t busy_ticks_of(const char *stat, unsigned cpu)
{
    char name[24];
    int length = snprintf(name, sizeof name, "\ncpu%u ", cpu);
    char *rest = strstr(stat, name);
    if (!rest)
        return 0;
    rest += length;
    uint64_t sum = 0;
    for (int field = 0; field < FIELDS_BEFORE_STEAL; field++) {
        uint64_t ticks = strtoull(rest, &rest, 10);
        sum += field == IDLE || field == IO_WAIT ? 0 : ticks;
    }
    return sum;
}

/* Without a lease, the browser may have run anywhere. With one, a second busy tab is a neighbour.
 */
static uint64_t own_ns(const struct placement *placement, struct crew_usage usage, size_t cluster)
{
    if (!placement->held || placement->held->cluster != cluster)
        return usage.all_ns;
    return usage.page_ns + (placement->machine.cluster_count == 1 ? usage.helpers_ns : 0);
}

void neighbours_watch(struct neighbours *neighbours, const struct placement *placement,
                      struct crew *crew, uint64_t now_ns)
{
    AUTO_FREE char *stat = NULL;
    uint64_t span_ns = now_ns - neighbours->looked_ns;
    if (span_ns < PERIOD_NS || file_read(placement->stat_path, MIB, &stat, NULL) < 0)
        return;
    struct crew_usage usage = crew_take_usage(crew);
    for (size_t i = 0; i < placement->machine.cluster_count; i++) {
        const struct hwctl_cluster *cluster = hwctl_cluster(placement->hwctl, i);
        uint64_t ticks = 0;
        for (size_t j = 0; j < cluster->cpu_count; j++)
            ticks += busy_ticks_of(stat, cluster->cpus[j]);
        double busy_s =
            ((double)ticks - (double)neighbours->busy_ticks[i]) / (double)sysconf(_SC_CLK_TCK);
        double others_s = busy_s - clock_seconds(own_ns(placement, usage, i));
        bool held = placement->held && placement->held->cluster == i;
        if (neighbours->looked_ns && others_s > MOST_SHARE * clock_seconds(span_ns))
            neighbours->needed_until_ns[i] =
                MAX(neighbours->needed_until_ns[i],
                    now_ns + (held ? STARVED_MEMORY_NS : 2 * PERIOD_NS));
        neighbours->busy_ticks[i] = ticks;
    }
    neighbours->looked_ns = now_ns;
}

bool neighbours_need(const struct neighbours *neighbours, size_t cluster, uint64_t now_ns)
{
    return now_ns < neighbours->needed_until_ns[cluster];
}
