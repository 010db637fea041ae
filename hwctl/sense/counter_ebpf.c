/* Loads counter.bpf.c, and reads what it found. */
#include "hwctl/sense/counter_ebpf.h"

#include "common/clock.h"
#include "common/log.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "hwctl/sense/counter.skeleton.h"

static bool kernel_is_64_bit(void)
{
    struct utsname system;
    return sizeof(long) == 8 || (uname(&system) == 0 &&
                                 (strstr(system.machine, "64") || strstr(system.machine, "armv8")));
}

/* A 32-bit task is known by x86's code segment or by Arm's processor state. */
static void set_abi_marks(struct counter_setup *setup)
{
    static const struct {
        __u32 offset, mask, value;
    } marks[] = {
        [CALL_FAMILY_X86] = {136, 0xffff, 0x23},
        [CALL_FAMILY_ARM] = {264, 0x10, 0x10},
        [CALL_FAMILY_OTHER] = {0, 0, 1},
    };
    if (kernel_is_64_bit()) {
        setup->abi_offset = marks[CALL_FAMILY_HERE].offset;
        setup->abi_mask = marks[CALL_FAMILY_HERE].mask;
        setup->abi_value = marks[CALL_FAMILY_HERE].value;
    }
}

static int load(struct counter_ebpf *ebpf, pid_t program)
{
    struct stat pid_namespace;
    if (stat("/proc/self/ns/pid", &pid_namespace) < 0)
        return -errno;
    struct counter_setup setup = {0};
    set_abi_marks(&setup);
    setup.namespace_device = pid_namespace.st_dev;
    setup.namespace_inode = pid_namespace.st_ino;
    setup.program = (__u32)program;
    setup.cpus = counter_usable_cpus();
    setup.exec_slot = call_slot_here(SYS_execve);
    call_slot_find_kinds(setup.kinds);
    ebpf->rodata->setup = setup;

    bpf_program__set_autoattach(ebpf->progs.on_switch, false);
    bpf_program__set_autoattach(ebpf->progs.on_stateless_switch, false);
    int result = counter_ebpf__load(ebpf);
    if (result == 0)
        result = counter_ebpf__attach(ebpf);
    if (result < 0)
        return result;
    /* A kernel refuses a program that reads more arguments than the tracepoint has. */
    ebpf->links.on_switch = bpf_program__attach(ebpf->progs.on_switch);
    if (!ebpf->links.on_switch)
        ebpf->links.on_switch = bpf_program__attach(ebpf->progs.on_stateless_switch);
    return ebpf->links.on_switch ? 0 : -errno;
}

int counter_ebpf_attach(pid_t program, struct counter_ebpf **ebpf, struct error *error)
{
    libbpf_set_print(NULL);
    struct counter_ebpf *made = counter_ebpf__open();
    int result = made ? load(made, program) : -ENOMEM;
    if (result == 0) {
        *ebpf = made;
        return 0;
    }
    counter_ebpf__destroy(made);
    return error_set(error, result,
                     "cannot count with eBPF: %s; it needs Linux 5.7, and root or CAP_BPF with "
                     "CAP_PERFMON",
                     strerror(-result));
}

static int read_calls(const struct counter_ebpf *ebpf, uint64_t *calls, struct error *error)
{
    int cpus = libbpf_num_possible_cpus();
    if (cpus < 0)
        return error_set(error, cpus, "cannot count the CPUs: %s", strerror(-cpus));
    size_t count = (size_t)cpus * CALL_SLOT_COUNT;
    AUTO_FREE uint64_t *by_cpu = calloc(count, sizeof *by_cpu);
    if (!by_cpu)
        return error_set(error, -ENOMEM, "out of memory");
    if (bpf_map_lookup_elem(bpf_map__fd(ebpf->maps.calls), &(uint32_t){0}, by_cpu) < 0)
        return error_set(error, -errno, "cannot read the eBPF counters: %m");
    for (size_t i = 0; i < count; i++)
        calls[i % CALL_SLOT_COUNT] += by_cpu[i];
    return 0;
}

int counter_ebpf_collect(const struct counter_ebpf *ebpf, struct counter_result *result,
                         struct error *error)
{
    const struct counter_totals totals = ebpf->bss->totals;
    if (totals.lost_tasks > 0)
        log_warn("calls were missed, since eBPF follows at most %d threads at a time",
                 COUNTER_MOST_TASKS);
    const struct counter_pace pace = {
        .asleep_seconds = clock_seconds(totals.asleep_ns),
        .longest_sleep = clock_seconds(totals.longest_sleep_ns),
        .width = totals.progress_ns ? (double)totals.on_cpu_ns / (double)totals.progress_ns : 1,
    };
    result->usage.seconds = counter_free_seconds(&result->usage, &pace);
    int status = read_calls(ebpf, result->calls, error);
    result->was_executed = result->calls[call_slot_here(SYS_execve)] > 0;
    return status;
}
