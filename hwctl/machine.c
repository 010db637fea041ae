#include "hwctl/machine.h"

#include "hwctl/cpus.h"
#include "hwctl/sysfs.h"

#include <errno.h>
#include <string.h>

/* Of Arm's main ID register, the implementer and the part number, without the revision. */
#define MIDR_DESIGN 0xff00fff0U

static int read_lists(const char *cpu_folder, struct machine *machine, struct error *error)
{
    int result = sysfs_read_cpus(cpu_folder, "online", &machine->online);
    if (result == -ERANGE)
        return error_set(error, result, "%s lists more than the %d CPUs that hwctl can handle",
                         cpu_folder, CPU_SETSIZE);
    if (result < 0)
        return error_set(error, result, "cannot read the list of CPUs in %s/online: %s", cpu_folder,
                         strerror(-result));
    if (CPU_COUNT(&machine->online) == 0)
        return error_set(error, -ENODEV, "%s/online lists no CPU", cpu_folder);
    sysfs_read_cpus(cpu_folder, "present", &machine->present);
    CPU_OR(&machine->present, &machine->present, &machine->online);
    return 0;
}

static void read_processor(const char *cpu_folder, unsigned cpu, struct processor *processor)
{
    struct sysfs_path path;
    const char *folder = sysfs_path(&path, "%s/cpu%u", cpu_folder, cpu);
    sysfs_read_u32(folder, "cpu_capacity", &processor->capacity);
    struct sysfs_text midr;
    if (sysfs_read(folder, "regs/identification/midr_el1", &midr) == 0)
        processor->type = (uint32_t)strtoull(midr.text, NULL, 16) & MIDR_DESIGN;
}

static void read_intel_types(const char *sysfs, struct machine *machine)
{
    static const char *const slowest_first[] = {"cpu_lowpower", "cpu_atom", "cpu_core"};
    for (uint32_t i = 0; i < ARRAY_SIZE(slowest_first); i++) {
        struct sysfs_path path;
        cpu_set_t cpus;
        if (sysfs_read_cpus(sysfs_path(&path, "%s/devices/%s", sysfs, slowest_first[i]), "cpus",
                            &cpus) < 0)
            continue;
        cpus_for_each (cpu, &cpus)
            machine->processors[cpu].type = i + 1;
        if (CPU_COUNT(&cpus) == 0 && i + 1 < ARRAY_SIZE(slowest_first))
            machine->small_cores_offline = true;
    }
}

int machine_read(const char *sysfs, struct machine **found, struct error *error)
{
    struct machine *machine = *found = calloc(1, sizeof *machine);
    if (!machine)
        return error_set(error, -ENOMEM, "out of memory");
    struct sysfs_path path;
    const char *cpu_folder = sysfs_path(&path, "%s/" SYSFS_CPU_FOLDER, sysfs);
    int status = read_lists(cpu_folder, machine, error);
    if (status < 0)
        return status;
    if (domains_find(cpu_folder, &machine->present, &machine->domains) < 0)
        return error_set(error, -ENOMEM, "out of memory");

    for (size_t i = 0; i < machine->domains.count; i++) {
        cpus_for_each (cpu, &machine->domains.items[i].cpus)
            machine->processors[cpu].domain = &machine->domains.items[i];
    }
    cpus_for_each (cpu, &machine->present)
        read_processor(cpu_folder, cpu, &machine->processors[cpu]);
    read_intel_types(sysfs, machine);
    return 0;
}

void machine_free(struct machine *machine)
{
    if (machine)
        domains_clear(&machine->domains);
    free(machine);
}
