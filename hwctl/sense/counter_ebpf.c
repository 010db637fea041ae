/*
 * Four programs on raw tracepoints. They are short enough to assemble here, which spares the build
 * a second compiler. They know a task by the address of its task_struct and read nothing inside it,
 * so they need no type information from the kernel.
 *
 * `tasks` maps each task of the tree to the slot of its latest call. That call is counted when the
 * task makes its next one, which proves that it returned.
 */
#include "hwctl/sense/counter_ebpf.h"

#include "common/log.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define MOST_TASKS 16384
#define MOST_INSTRUCTIONS 96

/* Counters beyond the calls' own. */
enum {
    SLOT_NO_CALL_YET = CALL_SLOT_COUNT,
    SLOT_LOST_TASKS,
    SLOT_COUNT
};

/* R0 is a helper's result and R1 to R4 its arguments; the named ones survive a helper call. */
enum {
    R0,
    R1,
    R2,
    R3,
    R4,
    CONTEXT = 6,
    LATEST_CALL,
    NEW_SLOT,
    FRAME = 10
};

/* Eight bytes each, below FRAME. */
enum {
    STACK_TASK = -8,
    STACK_SLOT = -16,
    STACK_SCRATCH = -24
};

struct counter_ebpf {
    pid_t program;
    struct stat pid_namespace;
    int tasks, counts;
    int links[4];
};

/* The assembler */

struct code {
    struct bpf_insn items[MOST_INSTRUCTIONS];
    int count;
};

static void emit(struct code *code, int opcode, int target, int source, int offset, int32_t value)
{
    code->items[code->count++] = (struct bpf_insn){.code = (uint8_t)opcode,
                                                   .dst_reg = (unsigned)target & 0xfU,
                                                   .src_reg = (unsigned)source & 0xfU,
                                                   .off = (int16_t)offset,
                                                   .imm = value};
}

static void compute(struct code *code, int operation, int target, int32_t value)
{
    emit(code, BPF_ALU64 | operation, target, 0, 0, value);
}

static void copy(struct code *code, int target, int source)
{
    emit(code, BPF_ALU64 | BPF_MOV | BPF_X, target, source, 0, 0);
}

/* `kind` is 0 for a number, or BPF_PSEUDO_MAP_FD. */
static void set_wide(struct code *code, int target, int kind, uint64_t value)
{
    emit(code, BPF_LD | BPF_DW, target, kind, 0, (int32_t)(uint32_t)value);
    emit(code, 0, 0, 0, 0, (int32_t)(uint32_t)(value >> 32));
}

static void load(struct code *code, int width, int target, int base, int offset)
{
    emit(code, BPF_LDX | BPF_MEM | width, target, base, offset, 0);
}

static void store(struct code *code, int width, int base, int offset, int source)
{
    emit(code, BPF_STX | BPF_MEM | width, base, source, offset, 0);
}

static void point_to_stack(struct code *code, int target, int offset)
{
    copy(code, target, FRAME);
    compute(code, BPF_ADD, target, offset);
}

static void call(struct code *code, int helper)
{
    emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

/* If the test holds, execution goes on where land() is called with what this returns. */
static int skip_if(struct code *code, int tested, int test, int32_t value)
{
    emit(code, BPF_JMP | test, tested, 0, 0, value);
    return code->count;
}

static void land(struct code *code, int skip)
{
    code->items[skip - 1].off = (int16_t)(code->count - skip);
}

static void finish(struct code *code)
{
    compute(code, BPF_MOV, R0, 0);
    emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static void finish_unless(struct code *code, int tested, int test, int32_t value)
{
    int skip = skip_if(code, tested, test, value);
    finish(code);
    land(code, skip);
}

/* Pieces of the programs */

static void call_on_map(struct code *code, int helper, int map, int key)
{
    set_wide(code, R1, BPF_PSEUDO_MAP_FD, (uint64_t)map);
    point_to_stack(code, R2, key);
    call(code, helper);
}

static void choose_current_task(struct code *code)
{
    call(code, BPF_FUNC_get_current_task);
    store(code, BPF_DW, FRAME, STACK_TASK, R0);
}

static void choose_slot(struct code *code, unsigned slot)
{
    emit(code, BPF_ST | BPF_MEM | BPF_W, FRAME, 0, STACK_SLOT, (int32_t)slot);
}

/* Leaves a pointer to the task's latest call in R0. */
static void finish_unless_ours(struct code *code, const struct counter_ebpf *ebpf)
{
    choose_current_task(code);
    call_on_map(code, BPF_FUNC_map_lookup_elem, ebpf->tasks, STACK_TASK);
    finish_unless(code, R0, BPF_JNE, 0);
}

/* Leaves 0 in R0 on success. */
static void adopt_chosen_task(struct code *code, const struct counter_ebpf *ebpf, int flags)
{
    choose_slot(code, SLOT_NO_CALL_YET);
    point_to_stack(code, R3, STACK_SLOT);
    compute(code, BPF_MOV, R4, flags);
    call_on_map(code, BPF_FUNC_map_update_elem, ebpf->tasks, STACK_TASK);
}

static void count_chosen_slot(struct code *code, const struct counter_ebpf *ebpf)
{
    call_on_map(code, BPF_FUNC_map_lookup_elem, ebpf->counts, STACK_SLOT);
    finish_unless(code, R0, BPF_JNE, 0);
    compute(code, BPF_MOV, R1, 1);
    emit(code, BPF_STX | BPF_XADD | BPF_DW, R0, R1, 0, 0);
}

static bool kernel_is_64_bit(void)
{
    struct utsname system;
    return sizeof(long) == 8 || (uname(&system) == 0 &&
                                 (strstr(system.machine, "64") || strstr(system.machine, "armv8")));
}

/* A 32-bit task is known by x86's code segment or by Arm's processor state, in struct pt_regs. */
static void add_abi_to_slot(struct code *code)
{
    static const struct {
        int32_t offset, mask, value;
    } marks[] = {
        [CALL_FAMILY_X86] = {136, 0xffff, 0x23},
        [CALL_FAMILY_ARM] = {264, 0x10, 0x10},
        [CALL_FAMILY_OTHER] = {0, 0, 1},
    };
    if (!kernel_is_64_bit()) {
        compute(code, BPF_ADD, NEW_SLOT, CALL_SLOTS_PER_ABI);
        return;
    }
    point_to_stack(code, R1, STACK_SCRATCH);
    compute(code, BPF_MOV, R2, sizeof(uint64_t));
    load(code, BPF_DW, R3, CONTEXT, 0);
    compute(code, BPF_ADD, R3, marks[CALL_FAMILY_HERE].offset);
    call(code, BPF_FUNC_probe_read_kernel);
    load(code, BPF_DW, R1, FRAME, STACK_SCRATCH);
    compute(code, BPF_AND, R1, marks[CALL_FAMILY_HERE].mask);
    int is_64_bit = skip_if(code, R1, BPF_JNE, marks[CALL_FAMILY_HERE].value);
    compute(code, BPF_ADD, NEW_SLOT, CALL_SLOTS_PER_ABI);
    land(code, is_64_bit);
}

/* The same as call_slot(), on the tracepoint's arguments (registers, number). */
static void find_new_slot(struct code *code)
{
    load(code, BPF_DW, NEW_SLOT, CONTEXT, sizeof(uint64_t));
    int is_ordinary = skip_if(code, NEW_SLOT, BPF_JLT, CALL_SLOT_ARM_PRIVATE);
    compute(code, BPF_SUB, NEW_SLOT, CALL_ARM_PRIVATE_BASE);
    int is_private =
        skip_if(code, NEW_SLOT, BPF_JLT, CALL_SLOT_OUT_OF_RANGE - CALL_SLOT_ARM_PRIVATE);
    compute(code, BPF_MOV, NEW_SLOT, CALL_SLOT_OUT_OF_RANGE - CALL_SLOT_ARM_PRIVATE);
    land(code, is_private);
    compute(code, BPF_ADD, NEW_SLOT, CALL_SLOT_ARM_PRIVATE);
    land(code, is_ordinary);
    add_abi_to_slot(code);
}

/* The programs */

/* The program's first exec makes it the root of the tree, and is its first call. */
static void on_exec(struct code *code, const struct counter_ebpf *ebpf)
{
    set_wide(code, R1, 0, ebpf->pid_namespace.st_dev);
    set_wide(code, R2, 0, ebpf->pid_namespace.st_ino);
    point_to_stack(code, R3, STACK_SCRATCH);
    compute(code, BPF_MOV, R4, sizeof(struct bpf_pidns_info));
    call(code, BPF_FUNC_get_ns_current_pid_tgid);
    load(code, BPF_W, R1, FRAME, STACK_SCRATCH + (int)offsetof(struct bpf_pidns_info, tgid));
    finish_unless(code, R1, BPF_JEQ, ebpf->program);
    choose_current_task(code);
    adopt_chosen_task(code, ebpf, BPF_NOEXIST);
    finish_unless(code, R0, BPF_JEQ, 0);
    choose_slot(code, call_slot_of_exec());
    count_chosen_slot(code, ebpf);
}

/* The arguments are (parent, child), for threads too. */
static void on_fork(struct code *code, const struct counter_ebpf *ebpf)
{
    finish_unless_ours(code, ebpf);
    load(code, BPF_DW, R1, CONTEXT, sizeof(uint64_t));
    store(code, BPF_DW, FRAME, STACK_TASK, R1);
    adopt_chosen_task(code, ebpf, BPF_ANY);
    finish_unless(code, R0, BPF_JNE, 0);
    choose_slot(code, SLOT_LOST_TASKS);
    count_chosen_slot(code, ebpf);
}

static void on_task_exit(struct code *code, const struct counter_ebpf *ebpf)
{
    choose_current_task(code);
    call_on_map(code, BPF_FUNC_map_delete_elem, ebpf->tasks, STACK_TASK);
}

static void on_call(struct code *code, const struct counter_ebpf *ebpf)
{
    finish_unless_ours(code, ebpf);
    copy(code, LATEST_CALL, R0);
    load(code, BPF_W, R1, LATEST_CALL, 0);
    store(code, BPF_W, FRAME, STACK_SLOT, R1);
    count_chosen_slot(code, ebpf);
    find_new_slot(code);
    store(code, BPF_W, LATEST_CALL, 0, NEW_SLOT);
}

static const struct program {
    const char *tracepoint;
    void (*assemble)(struct code *code, const struct counter_ebpf *ebpf);
} programs[] = {
    {"sched_process_exit", on_task_exit},
    {"sched_process_fork", on_fork},
    {"sched_process_exec", on_exec},
    {"sys_enter", on_call},
};

/* Loading and reading */

/* Returns the link's descriptor or a negative errno. */
static int attach_program(const struct counter_ebpf *ebpf, const struct program *program)
{
    struct code code = {0};
    copy(&code, CONTEXT, R1);
    program->assemble(&code, ebpf);
    finish(&code);
    /* The kernel lends its tracing helpers only to programs under a licence that suits the GPL. */
    AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "eoffload", "Dual MIT/GPL",
                                      code.items, (size_t)code.count, NULL);
    int link = fd < 0 ? fd : bpf_raw_tracepoint_open(program->tracepoint, fd);
    return link < 0 ? -errno : link;
}

static int set_up(struct counter_ebpf *ebpf)
{
    if (stat("/proc/self/ns/pid", &ebpf->pid_namespace) < 0)
        return -errno;
    ebpf->tasks = bpf_map_create(BPF_MAP_TYPE_HASH, "tasks", sizeof(uint64_t), sizeof(uint32_t),
                                 MOST_TASKS, NULL);
    if (ebpf->tasks < 0)
        return -errno;
    ebpf->counts = bpf_map_create(BPF_MAP_TYPE_PERCPU_ARRAY, "counts", sizeof(uint32_t),
                                  sizeof(uint64_t), SLOT_COUNT, NULL);
    if (ebpf->counts < 0)
        return -errno;
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
        ebpf->links[i] = attach_program(ebpf, &programs[i]);
        if (ebpf->links[i] < 0)
            return ebpf->links[i];
    }
    return 0;
}

int counter_ebpf_attach(pid_t program, struct counter_ebpf **ebpf, struct error *error)
{
    AUTO_FREE struct counter_ebpf *made = malloc(sizeof *made);
    if (!made)
        return error_set(error, -ENOMEM, "out of memory");
    *made = (struct counter_ebpf){
        .program = program, .tasks = -1, .counts = -1, .links = {-1, -1, -1, -1}};
    libbpf_set_print(NULL);
    int result = set_up(made);
    if (result == 0) {
        *ebpf = TAKE(made);
        return 0;
    }
    for (size_t i = 0; i < ARRAY_SIZE(made->links); i++)
        cleanup_close(&made->links[i]);
    cleanup_close(&made->tasks);
    cleanup_close(&made->counts);
    return error_set(error, result,
                     "cannot count with eBPF: %s; it needs Linux 5.7, and root or CAP_BPF with "
                     "CAP_PERFMON",
                     strerror(-result));
}

int counter_ebpf_collect(const struct counter_ebpf *ebpf, struct counter_result *result,
                         struct error *error)
{
    int cpus = libbpf_num_possible_cpus();
    if (cpus < 0)
        return error_set(error, cpus, "cannot count the CPUs: %s", strerror(-cpus));
    AUTO_FREE uint64_t *by_cpu = calloc((size_t)cpus, sizeof *by_cpu);
    if (!by_cpu)
        return error_set(error, -ENOMEM, "out of memory");
    uint64_t counts[SLOT_COUNT] = {0};
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        if (bpf_map_lookup_elem(ebpf->counts, &slot, by_cpu) < 0)
            return error_set(error, -errno, "cannot read the eBPF counters: %m");
        for (int cpu = 0; cpu < cpus; cpu++)
            counts[slot] += by_cpu[cpu];
    }
    if (counts[SLOT_LOST_TASKS] > 0)
        log_warn("calls were missed, since eBPF follows at most %d threads at a time", MOST_TASKS);
    memcpy(result->calls, counts, sizeof result->calls);
    result->was_executed = counts[call_slot_of_exec()] > 0;
    return 0;
}
