#include "hwctl/domain.h"

#include "common/array.h"
#include "common/text.h"
#include "hwctl/cpus.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <string.h>

int steps_add(struct steps *steps, uint32_t khz)
{
    size_t place = 0;
    while (place < steps->count && steps->khz[place] < khz)
        place++;
    if (place < steps->count && steps->khz[place] == khz)
        return 0;
    if (ARRAY_RESERVE(steps->khz, steps->capacity, steps->count + 1) < 0)
        return -ENOMEM;
    memmove(steps->khz + place + 1, steps->khz + place, (steps->count - place) * sizeof khz);
    steps->khz[place] = khz;
    steps->count++;
    return 0;
}

/* Adds the first word of each of a file's items. A file that is missing adds nothing. */
static int read_steps(const char *folder, const char *name, const char *separators,
                      struct domain *domain)
{
    struct sysfs_text contents;
    sysfs_read(folder, name, &contents);
    char *rest = contents.text;
    for (char *item; (item = strsep(&rest, separators));) {
        item[strcspn(item, " \t")] = '\0';
        uint64_t khz;
        if (text_parse_unsigned(item, &khz) < 0 || khz < domain->min_khz || khz > domain->max_khz)
            continue;
        if (steps_add(&domain->steps, (uint32_t)khz) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int find_steps(const char *folder, struct domain *domain)
{
    struct steps *steps = &domain->steps;
    if (read_steps(folder, "scaling_available_frequencies", " \n", domain) < 0 ||
        read_steps(folder, "scaling_boost_frequencies", " \n", domain) < 0)
        return -ENOMEM;
    bool complete = steps->count > 0 && steps->khz[steps->count - 1] == domain->max_khz;
    if (!complete && read_steps(folder, "stats/time_in_state", "\n", domain) < 0)
        return -ENOMEM;
    if (steps->count > 0 &&
        (steps_add(steps, domain->min_khz) < 0 || steps_add(steps, domain->max_khz) < 0))
        return -ENOMEM;
    return 0;
}

int domain_read_range(const char *cpu_folder, struct domain *domain)
{
    struct sysfs_path path;
    const char *folder = sysfs_path(&path, "%s/%s", cpu_folder, domain->folder);
    struct domain fresh = *domain;
    fresh.steps = (struct steps){0};
    int result = sysfs_read_u32(folder, "cpuinfo_min_freq", &fresh.min_khz);
    if (result == 0)
        result = sysfs_read_u32(folder, "cpuinfo_max_freq", &fresh.max_khz);
    if (result == 0 && (fresh.max_khz == 0 || fresh.min_khz > fresh.max_khz))
        result = -EBADMSG;
    if (result == 0)
        result = find_steps(folder, &fresh);
    free(result == 0 ? domain->steps.khz : fresh.steps.khz);
    if (result == 0)
        *domain = fresh;
    return result;
}

static int read_domain_of(const char *cpu_folder, unsigned cpu, struct domain *domain)
{
    *domain = (struct domain){0};
    snprintf(domain->folder, sizeof domain->folder, "cpufreq/policy%u", cpu);
    int result = domain_read_range(cpu_folder, domain);
    if (result == -ENOENT) {
        snprintf(domain->folder, sizeof domain->folder, "cpu%u/cpufreq", cpu);
        result = domain_read_range(cpu_folder, domain);
    }
    if (result < 0)
        return result;

    struct sysfs_path path;
    const char *folder = sysfs_path(&path, "%s/%s", cpu_folder, domain->folder);
    sysfs_read_cpus(folder, "related_cpus", &domain->cpus);
    if (CPU_COUNT(&domain->cpus) == 0)
        sysfs_read_cpus(folder, "affected_cpus", &domain->cpus);
    CPU_SET(cpu, &domain->cpus);
    return 0;
}

int domains_find(const char *cpu_folder, const cpu_set_t *cpus, struct domains *domains)
{
    *domains = (struct domains){0};
    cpu_set_t covered;
    CPU_ZERO(&covered);
    cpus_for_each (cpu, cpus) {
        if (CPU_ISSET(cpu, &covered))
            continue;
        if (ARRAY_RESERVE(domains->items, domains->capacity, domains->count + 1) < 0)
            return -ENOMEM;
        struct domain *domain = &domains->items[domains->count];
        int result = read_domain_of(cpu_folder, cpu, domain);
        if (result == -ENOMEM)
            return result;
        if (result == 0) {
            CPU_OR(&covered, &covered, &domain->cpus);
            domains->count++;
        }
    }
    return 0;
}

void domains_clear(struct domains *domains)
{
    for (size_t i = 0; i < domains->count; i++)
        free(domains->items[i].steps.khz);
    free(domains->items);
    *domains = (struct domains){0};
}

uint32_t domain_round_up(const struct domain *domain, uint32_t khz)
{
    for (size_t i = 0; i < domain->steps.count; i++) {
        if (domain->steps.khz[i] >= khz)
            return domain->steps.khz[i];
    }
    return MIN(MAX(khz, domain->min_khz), domain->max_khz);
}
