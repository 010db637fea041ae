/* Counting calls in the kernel. Needs Linux 5.7, and root or CAP_BPF with CAP_PERFMON. */
#ifndef HWCTL_SENSE_COUNTER_EBPF_H
#define HWCTL_SENSE_COUNTER_EBPF_H

#include "hwctl/sense/counter.h"

/* Lasts until the process exits. */
struct counter_ebpf;

/* Counts from the next exec of `program`. Returns 0 or a negative errno. */
int counter_ebpf_attach(pid_t program, struct counter_ebpf **ebpf, struct error *error);

/* Sets result->calls and result->was_executed, and takes the time spent waiting for a CPU out of
 * result->usage. Returns 0 or a negative errno. */
int counter_ebpf_collect(const struct counter_ebpf *ebpf, struct counter_result *result,
                         struct error *error);

#endif
