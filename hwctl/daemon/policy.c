#include "hwctl/daemon/policy.h"

#include "common/log.h"
#include "common/text.h"
#include "hwctl/cpus.h"
#include "hwctl/daemon/records.h"

#include <errno.h>
#include <string.h>

struct policy *policy_new(const char *cpu_folder, struct domain *domain)
{
    AUTO_FREE struct policy *policy = calloc(1, sizeof *policy);
    if (!policy || !(policy->limits.folder = text_format("%s/%s", cpu_folder, domain->folder)))
        return NULL;
    policy->number = cpus_next(&domain->cpus, 0);
    policy->cpu_folder = cpu_folder;
    policy->domain = *domain;
    domain->steps = (struct steps){0};
    return TAKE(policy);
}

void policy_free(struct policy *policy)
{
    if (!policy)
        return;
    free(policy->domain.steps.khz);
    free(policy->limits.folder);
    free(policy);
}

static int set_original(struct policy *policy, struct range original, struct error *error)
{
    policy->original = original;
    policy->had_no_limit = original.khz[SIDE_MAX] >= policy->limits.hardware.khz[SIDE_MAX];
    struct cpus_text cpus;
    return records_put(POLICY_RECORD, policy->number,
                       json_pack("{s:s, s:s, s:I, s:I, s:b}", "folder", policy->domain.folder,
                                 "cpus", cpus_format(&policy->domain.cpus, &cpus), "min_khz",
                                 (json_int_t)policy->original.khz[SIDE_MIN], "max_khz",
                                 (json_int_t)policy->original.khz[SIDE_MAX], "no_limit",
                                 policy->had_no_limit),
                       error);
}

struct policy *policy_from_record(const char *cpu_folder, json_t *record)
{
    struct domain domain = {0};
    const char *folder, *cpus;
    json_int_t min_khz, max_khz;
    if (json_unpack(record, "{s:s, s:s, s:I, s:I}", "folder", &folder, "cpus", &cpus, "min_khz",
                    &min_khz, "max_khz", &max_khz) < 0 ||
        cpus_parse(cpus, &domain.cpus) < 0 || CPU_COUNT(&domain.cpus) == 0 || strstr(folder, ".."))
        return NULL;
    snprintf(domain.folder, sizeof domain.folder, "%s", folder);
    struct policy *policy = policy_new(cpu_folder, &domain);
    if (policy) {
        policy->original = (struct range){{(uint32_t)min_khz, (uint32_t)max_khz}};
        policy->had_no_limit = json_is_true(json_object_get(record, "no_limit"));
        policy->changed = true;
    }
    return policy;
}

bool policy_is_offline(int result)
{
    /* Old kernels remove the folder instead. */
    return result == -EBUSY || result == -ENOENT || result == -ENODEV;
}

static int explain(const struct policy *policy, const char *verb, int result, struct error *error)
{
    if (result >= 0)
        return 0;
    return error_set(error, result, "cannot %s the limits in %s: %s", verb, policy->limits.folder,
                     result == -EBUSY ? "its CPUs are offline" : strerror(-result));
}

static bool knows_requests(const struct policy *policy)
{
    return policy->limits.sides[SIDE_MAX].request != 0;
}

/* Learns the limits that the policy is to get back. */
static int acquire(struct policy *policy, struct error *error)
{
    struct limits *limits = &policy->limits;
    bool in_flight = limits_in_flight(limits);
    struct range reading;
    int result = domain_read_range(policy->cpu_folder, &policy->domain);
    if (result == 0)
        result = limits_read(limits, &reading);
    if (result < 0)
        return explain(policy, "read", result, error);
    limits->hardware = (struct range){{policy->domain.min_khz, policy->domain.max_khz}};
    if (!knows_requests(policy))
        limits->sides[SIDE_MIN].request = limits->hardware.khz[SIDE_MIN];
    if (!knows_requests(policy) || policy->had_no_limit)
        limits->sides[SIDE_MAX].request = limits->hardware.khz[SIDE_MAX];

    /* Observing may write, so the best guess goes on record first. */
    struct range guess = in_flight ? limits_requested(limits) : reading;
    if ((result = set_original(policy, guess, error)) < 0)
        return result;
    policy->changed = true;
    bool foreign[SIDE_COUNT];
    if ((result = limits_observe(limits, reading, foreign)) < 0)
        return explain(policy, "write", result, error);
    struct range found = limits_requested(limits);
    return memcmp(&guess, &found, sizeof guess) == 0 ? 0 : set_original(policy, found, error);
}

static int write_originals(struct policy *policy, struct error *error)
{
    int result = limits_write(&policy->limits, policy->original);
    if (result == 0 && policy->had_no_limit)
        result = limits_lift(&policy->limits);
    if (result < 0)
        return explain(policy, "restore", result, error);
    policy->changed = false;
    records_drop(POLICY_RECORD, policy->number);
    return 0;
}

/* What another program has written becomes what the policy is to get back. */
static int notice_others(struct policy *policy, struct error *error)
{
    struct range reading;
    bool foreign[SIDE_COUNT];
    int result = limits_read(&policy->limits, &reading);
    if (result < 0)
        return explain(policy, "read", result, error);
    if ((result = limits_observe(&policy->limits, reading, foreign)) < 0)
        return explain(policy, "write", result, error);
    if (!foreign[SIDE_MIN] && !foreign[SIDE_MAX])
        return 0;

    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        if (foreign[side])
            policy->original.khz[side] = reading.khz[side];
    }
    policy->overwritten = policy->holders > 0;
    log_warn("another program has overwritten the limits in %s", policy->limits.folder);
    set_original(policy, policy->original, NULL);
    return write_originals(policy, error);
}

int policy_check(struct policy *policy, struct error *error)
{
    int result = policy->changed && !policy->overwritten ? notice_others(policy, error) : 0;
    if (!policy->overwritten)
        return result;
    return error_set(error, -ESTALE,
                     "another program, such as a power daemon, has overwritten the limits in %s; "
                     "they are left to it",
                     policy->limits.folder);
}

static struct range grant(const struct policy *policy, struct wish wish)
{
    const uint32_t *found = policy->original.khz;
    struct range granted;
    for (enum side side = SIDE_MIN; side < SIDE_COUNT; side++) {
        uint32_t khz = domain_round_up(&policy->domain, wish.range.khz[side]);
        granted.khz[side] =
            wish.within_limits ? MIN(MAX(khz, found[SIDE_MIN]), found[SIDE_MAX]) : khz;
    }
    return granted;
}

bool policy_is_held_at(const struct policy *policy, struct wish wish)
{
    struct range granted = grant(policy, wish);
    return memcmp(&granted, &policy->wanted, sizeof granted) == 0;
}

int policy_apply(struct policy *policy, struct wish wish, struct error *error)
{
    int result = policy->holders > 0 ? policy_check(policy, error) : 0;
    if (result == 0 && policy->changed && policy->holders == 0)
        result = policy_restore(policy, error);
    if (result == 0 && !policy->changed)
        result = acquire(policy, error);
    if (result < 0)
        return result;
    policy->wanted = grant(policy, wish);
    return explain(policy, "write", limits_write(&policy->limits, policy->wanted), error);
}

int policy_restore(struct policy *policy, struct error *error)
{
    if (!policy->changed)
        return 0;
    struct range reading = policy->original;
    if (knows_requests(policy)) {
        notice_others(policy, NULL);
    } else {
        int result = limits_read(&policy->limits, &reading);
        if (policy_is_offline(result))
            return explain(policy, "restore", result, error);
        limits_assume(&policy->limits, reading);
    }
    return policy->changed ? write_originals(policy, error) : 0;
}
