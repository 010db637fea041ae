#include "hwctl/topology.h"

#include "common/array.h"
#include "hwctl/cpus.h"

#include <errno.h>

/* Favoured cores are up to about 6% faster than their fellows; core types are 15% or more apart. */
#define SAME_SPEED_PERCENT 10

/* What is offered as steps where the hardware takes any frequency. */
#define RANGE_STEP_KHZ 100000

struct survey {
    const struct machine *machine;
    bool by_capacity;
};

/* x86 kernels often give every CPU the same capacity, whatever it is. */
static bool capacities_tell(const struct machine *machine)
{
    uint32_t least = UINT32_MAX;
    cpus_for_each (cpu, &machine->present) {
        uint32_t capacity = machine->processors[cpu].capacity;
        if (capacity == 0 && !CPU_ISSET(cpu, &machine->online))
            continue;
        least = MIN(least, capacity);
    }
    return least > 0 && least < FULL_CAPACITY;
}

/* Returns 0 where it is not known. */
static uint32_t speed_of(const struct survey *survey, unsigned cpu)
{
    const struct processor *processor = &survey->machine->processors[cpu];
    if (survey->by_capacity)
        return processor->capacity;
    return processor->domain ? processor->domain->max_khz : 0;
}

static bool same_speed(uint64_t a, uint64_t b)
{
    return MAX(a, b) * 100 <= MIN(a, b) * (100 + SAME_SPEED_PERCENT);
}

static bool alike(const struct survey *survey, unsigned a, unsigned b)
{
    const struct processor *first = &survey->machine->processors[a];
    const struct processor *second = &survey->machine->processors[b];
    bool one_clock = first->domain && first->domain == second->domain;
    return (one_clock || first->type == second->type) &&
           same_speed(speed_of(survey, a), speed_of(survey, b));
}

/* Moves `seed` from `left` to the cluster, with all that a chain of alike CPUs leads to. */
static void gather(const struct survey *survey, unsigned seed, cpu_set_t *left,
                   struct cluster *cluster)
{
    unsigned queue[CPU_SETSIZE] = {seed};
    size_t count = 1;
    CPU_CLR(seed, left);
    for (size_t i = 0; i < count; i++) {
        CPU_SET(queue[i], &cluster->cpus);
        cluster->speed = MAX(cluster->speed, speed_of(survey, queue[i]));
        cpus_for_each (cpu, left) {
            if (alike(survey, queue[i], cpu)) {
                CPU_CLR(cpu, left);
                queue[count++] = cpu;
            }
        }
    }
    cluster->type = survey->machine->processors[seed].type;
}

static int compare_clusters(const void *first, const void *second)
{
    const struct cluster *a = first, *b = second;
    if (a->speed != b->speed)
        return a->speed < b->speed ? -1 : 1;
    return (a->type > b->type) - (a->type < b->type);
}

static int group(const struct survey *survey, struct topology *topology)
{
    cpu_set_t left = survey->machine->online;
    size_t capacity = 0;
    cpus_for_each (seed, &left) {
        if (ARRAY_RESERVE(topology->clusters, capacity, topology->count + 1) < 0)
            return -ENOMEM;
        struct cluster *cluster = &topology->clusters[topology->count++];
        *cluster = (struct cluster){0};
        gather(survey, seed, &left, cluster);
    }
    if (topology->count > 1)
        qsort(topology->clusters, topology->count, sizeof *topology->clusters, compare_clusters);
    return 0;
}

/*
 * Where an offline CPU would rank: returns how many clusters are slower than it, or -1 if it would
 * join one. Of a CPU that is not described, all that is known is its number. Where a policy spans
 * CPUs, one in no policy belongs to another cluster, and Arm numbers clusters from the slowest.
 */
static int rank_offline(const struct survey *survey, const struct topology *topology, unsigned cpu)
{
    const struct machine *machine = survey->machine;
    uint32_t speed = speed_of(survey, cpu);
    if (speed == 0 && (machine->processors[cpu].domain || machine->domains.count == 0 ||
                       CPU_COUNT(&machine->domains.items[0].cpus) < 2))
        return -1;
    cpus_for_each (other, &machine->online) {
        if (speed > 0 && same_speed(speed, speed_of(survey, other)))
            return -1;
    }
    int rank = 0;
    for (size_t i = 0; i < topology->count; i++) {
        const struct cluster *cluster = &topology->clusters[i];
        rank += speed > 0 ? cluster->speed < speed : cpus_next(&cluster->cpus, 0) < cpu;
    }
    return rank;
}

static void name_cluster(struct cluster *cluster, size_t rank, size_t count)
{
    const char *word = count == 1          ? "uniform"
                       : rank == 0         ? "little"
                       : rank == count - 1 ? "big"
                       : count == 3        ? "mid"
                                           : NULL;
    if (word)
        snprintf(cluster->name, sizeof cluster->name, "%s", word);
    else
        snprintf(cluster->name, sizeof cluster->name, "mid%zu", rank);
}

/* A cluster that is wholly offline is not listed, but it still takes its place among the names. */
static void name_clusters(const struct survey *survey, struct topology *topology)
{
    const struct machine *machine = survey->machine;
    bool offline_before[CPU_SETSIZE + 1] = {machine->small_cores_offline};
    cpus_for_each (cpu, &machine->present) {
        int rank = CPU_ISSET(cpu, &machine->online) ? -1 : rank_offline(survey, topology, cpu);
        if (rank >= 0)
            offline_before[rank] = true;
    }
    size_t count = topology->count, rank = 0;
    for (size_t i = 0; i <= topology->count; i++)
        count += offline_before[i];
    for (size_t i = 0; i < topology->count; i++) {
        rank += offline_before[i];
        name_cluster(&topology->clusters[i], rank++, count);
    }
}

static int add_domain(struct cluster *cluster, const struct domain *domain)
{
    struct hwctl_cluster *view = &cluster->view;
    view->min_khz = view->domain_count++ ? MIN(view->min_khz, domain->min_khz) : domain->min_khz;
    view->max_khz = MAX(view->max_khz, domain->max_khz);
    int result = 0;
    for (size_t i = 0; i < domain->steps.count && result == 0; i++)
        result = steps_add(&cluster->steps, domain->steps.khz[i]);
    return result;
}

static int find_frequencies(const struct machine *machine, struct cluster *cluster)
{
    const struct hwctl_cluster *view = &cluster->view;
    for (size_t i = 0; i < machine->domains.count; i++) {
        const struct domain *domain = &machine->domains.items[i];
        if (cpus_overlap(&domain->cpus, &cluster->cpus) && add_domain(cluster, domain) < 0)
            return -ENOMEM;
    }
    if (view->domain_count == 0)
        return 0;
    if (cluster->steps.count == 0) {
        for (uint32_t n = view->min_khz / RANGE_STEP_KHZ + 1; n <= view->max_khz / RANGE_STEP_KHZ;
             n++) {
            if (steps_add(&cluster->steps, n * RANGE_STEP_KHZ) < 0)
                return -ENOMEM;
        }
    }
    int result = steps_add(&cluster->steps, view->min_khz);
    return result < 0 ? result : steps_add(&cluster->steps, view->max_khz);
}

static int describe(const struct survey *survey, struct cluster *cluster, uint32_t top_speed)
{
    struct hwctl_cluster *view = &cluster->view;
    cluster->cpu_list = calloc((size_t)CPU_COUNT(&cluster->cpus), sizeof *cluster->cpu_list);
    if (!cluster->cpu_list || find_frequencies(survey->machine, cluster) < 0)
        return -ENOMEM;
    cpus_for_each (cpu, &cluster->cpus)
        cluster->cpu_list[view->cpu_count++] = cpu;
    view->name = cluster->name;
    view->cpus = cluster->cpu_list;
    view->steps_khz = cluster->steps.khz;
    view->step_count = cluster->steps.count;
    if (survey->by_capacity)
        view->capacity = cluster->speed;
    else if (top_speed > 0)
        view->capacity = (uint32_t)((uint64_t)cluster->speed * FULL_CAPACITY / top_speed);
    else
        view->capacity = FULL_CAPACITY;
    return 0;
}

static int classify(const struct machine *machine, struct topology *topology)
{
    const struct survey survey = {machine, capacities_tell(machine)};
    int result = group(&survey, topology);
    if (result == 0)
        name_clusters(&survey, topology);
    for (size_t i = 0; i < topology->count && result == 0; i++)
        result = describe(&survey, &topology->clusters[i],
                          topology->clusters[topology->count - 1].speed);
    return result;
}

int topology_find(const char *sysfs, struct topology *topology, struct error *error)
{
    struct machine *machine;
    struct topology found = {0};
    int result = machine_read(sysfs, &machine, error);
    if (result == 0 && classify(machine, &found) < 0)
        result = error_set(error, -ENOMEM, "out of memory");
    if (result == 0) {
        found.domains = machine->domains;
        machine->domains = (struct domains){0};
    }
    machine_free(machine);
    if (result == 0)
        *topology = found;
    else
        topology_clear(&found);
    return result;
}

void topology_clear(struct topology *topology)
{
    for (size_t i = 0; i < topology->count; i++) {
        free(topology->clusters[i].cpu_list);
        free(topology->clusters[i].steps.khz);
    }
    free(topology->clusters);
    domains_clear(&topology->domains);
    *topology = (struct topology){0};
}
