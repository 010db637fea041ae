/*
 * One cpufreq policy under lease: what its limits were, who holds it, and giving it back.
 * Functions return 0 or a negative errno; -EBUSY is the kernel's word for an offline policy.
 */
#ifndef HWCTL_DAEMON_POLICY_H
#define HWCTL_DAEMON_POLICY_H

#include "common/error.h"
#include "hwctl/daemon/limits.h"
#include "hwctl/domain.h"

#include <jansson.h>

#define POLICY_RECORD "policy"

/* What a lease asks for. */
struct wish {
    struct range range;
    bool within_limits; /* of the policy's `original` */
};

struct policy {
    unsigned number; /* its first CPU */
    const char *cpu_folder;
    struct domain domain;
    struct limits limits;
    struct range original;
    bool had_no_limit; /* the original maximum was only the hardware's, which may yet rise */
    struct range wanted;
    unsigned holders;
    bool changed;     /* `original` is on record, and has yet to be written back */
    bool overwritten; /* by another program, which keeps it until the last holder lets go */
};

/* Takes over the domain's steps. `cpu_folder` must last. Returns NULL if memory runs out. */
struct policy *policy_new(const char *cpu_folder, struct domain *domain);

/* The policy that a killed hwctld left changed, or NULL if the record makes no sense. */
struct policy *policy_from_record(const char *cpu_folder, json_t *record);

/* Accepts NULL. */
void policy_free(struct policy *policy);

/* Says whether `wish` comes to the same steps as what the policy is held at. */
bool policy_is_held_at(const struct policy *policy, struct wish wish);

/* Records the originals if it is the first change, and writes the range, rounded to steps. */
int policy_apply(struct policy *policy, struct wish wish, struct error *error);

/* Returns -ESTALE if another program has written a limit, and then leaves the policy to it. */
int policy_check(struct policy *policy, struct error *error);

/* Writes the originals back. After a failure the policy is still `changed`; try again later. */
int policy_restore(struct policy *policy, struct error *error);

/* Whether this result means that the policy's CPUs are all offline. */
bool policy_is_offline(int result);

#endif
