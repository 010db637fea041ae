#include "hwctl/daemon/lease.h"

#include "common/clock.h"
#include "common/list.h"
#include "hwctl/cpus.h"
#include "hwctl/daemon/frequency.h"
#include "hwctl/daemon/pinning.h"
#include "hwctl/hwctl.h"

#include <errno.h>

#define MOST_CLAMPED_CLUSTERS 16

struct clamped_cluster {
    cpu_set_t cpus;
    struct clamp clamp;
};

struct lease {
    struct list link;
    uid_t user;
    pid_t process;
    bool greeted;
    bool revoked; /* by a restore, since the holder last released it */
    bool lapsed;  /* likewise */
    bool within_limits;
    uint64_t term_ns;  /* 0 if it never lapses */
    uint64_t lapse_ns; /* when it will; 0 while it holds nothing */
    cpu_set_t policies;
    struct clamped_cluster clamped[MOST_CLAMPED_CLUSTERS];
    size_t clamped_count;
};

static struct list leases = LIST_INITIALIZER(leases);

/* What was undone at the start, for the restore that may have started us to report. */
static int recovered;

void leases_start(const char *sysfs)
{
    recovered = frequency_start(sysfs) + pinning_recover();
}

void leases_stop(void)
{
    frequency_stop();
}

struct lease *lease_new(uid_t user, pid_t process)
{
    struct lease *lease = calloc(1, sizeof *lease);
    if (lease) {
        lease->user = user;
        lease->process = process;
        list_append(&leases, &lease->link);
    }
    return lease;
}

/* Adds to `*count` the policies and pins that it held. */
static int undo(struct lease *lease, int *count, struct error *error)
{
    *count += CPU_COUNT(&lease->policies) + pinning_release(lease);
    lease->clamped_count = 0;
    lease->lapse_ns = 0;
    return frequency_release(&lease->policies, NULL, error);
}

void lease_free(struct lease *lease)
{
    if (!lease)
        return;
    undo(lease, &(int){0}, NULL);
    list_remove(&lease->link);
    free(lease);
}

uint64_t leases_next_lapse_ns(void)
{
    uint64_t next_ns = UINT64_MAX;
    list_for_each (struct lease, lease, &leases, link) {
        if (lease->lapse_ns)
            next_ns = MIN(next_ns, lease->lapse_ns);
    }
    return next_ns;
}

void leases_lapse(void)
{
    list_for_each (struct lease, lease, &leases, link) {
        if (lease->lapse_ns && lease->lapse_ns <= clock_now_ns()) {
            undo(lease, &(int){0}, NULL);
            lease->lapsed = true;
        }
    }
}

static struct clamped_cluster *find_clamped(struct lease *lease, const cpu_set_t *cpus)
{
    for (size_t i = 0; i < lease->clamped_count; i++) {
        if (CPU_EQUAL(&lease->clamped[i].cpus, cpus))
            return &lease->clamped[i];
    }
    return NULL;
}

/* NULL takes the clamp off. */
static int set_clamp(struct lease *lease, const cpu_set_t *cpus, const struct clamp *clamp,
                     struct error *error)
{
    struct clamped_cluster *entry = find_clamped(lease, cpus);
    if (!entry && lease->clamped_count == MOST_CLAMPED_CLUSTERS)
        return error_set(error, -ENOSPC, "a lease can clamp at most %d clusters",
                         MOST_CLAMPED_CLUSTERS);
    int result = pinning_clamp(lease, cpus, clamp, error);
    if (result < 0)
        pinning_clamp(lease, cpus, entry ? &entry->clamp : NULL, NULL);
    else if (clamp)
        *(entry ? entry : &lease->clamped[lease->clamped_count++]) =
            (struct clamped_cluster){*cpus, *clamp};
    else if (entry)
        *entry = lease->clamped[--lease->clamped_count];
    return result;
}

static int set_frequency(struct lease *lease, const struct request *request, struct error *error)
{
    if (request->min_khz > request->max_khz || request->clamp.min > request->clamp.max ||
        request->clamp.max > CLAMP_MOST)
        return error_set(error, -EINVAL, "the request's limits are out of order");
    const cpu_set_t *cpus = &request->cpus;
    bool lets_go = request->max_khz == 0;
    int method = frequency_method(cpus, error);
    int result = 0;
    if (lets_go)
        result = frequency_release(&lease->policies, cpus, error);
    else if (method == HWCTL_CPUFREQ)
        result = frequency_set(
            &lease->policies, cpus,
            (struct wish){{{request->min_khz, request->max_khz}}, lease->within_limits}, error);
    if (result == 0 && method == HWCTL_UCLAMP)
        result = set_clamp(lease, cpus, lets_go ? NULL : &request->clamp, error);
    return result < 0 ? result : method;
}

static int pin(struct lease *lease, const struct request *request, struct error *error)
{
    struct threads threads = {request->id, request->operation == OPERATION_PIN_PROCESS};
    const struct clamped_cluster *entry = find_clamped(lease, &request->cpus);
    return pinning_pin(lease, lease->user, threads, &request->cpus, entry ? &entry->clamp : NULL,
                       error);
}

static int report_revoked(struct error *error)
{
    return error_set(error, -ESTALE, "\"eoffload hwctl restore\" has ended this setting");
}

static int check(const struct lease *lease, struct error *error)
{
    if (lease->lapsed)
        return error_set(error, -ETIME, "the lease was not renewed in time, and has lapsed");
    return lease->revoked ? report_revoked(error) : frequency_check(&lease->policies, error);
}

static int set_terms(struct lease *lease, const struct request *request, struct error *error)
{
    if (request->id < 0 || request->max_khz & ~HWCTL_WITHIN_LIMITS)
        return error_set(error, -EINVAL, "a lease cannot lapse after %d ms with the flags %#x",
                         request->id, request->max_khz);
    lease->term_ns = (uint64_t)request->id * NS_PER_MS;
    lease->within_limits = request->max_khz & HWCTL_WITHIN_LIMITS;
    return 0;
}

static int release(struct lease *lease, struct error *error)
{
    int result = undo(lease, &(int){0}, error);
    if (result == 0 && lease->revoked)
        result = report_revoked(error);
    lease->revoked = lease->lapsed = false;
    return result;
}

static int restore(const struct lease *asker, struct error *error)
{
    int count = recovered;
    recovered = 0;
    list_for_each (struct lease, lease, &leases, link) {
        int before = count;
        if (asker->user == 0 || asker->user == lease->user)
            undo(lease, &count, NULL);
        lease->revoked |= count > before && lease != asker;
    }
    int result = frequency_retry(error);
    if (result >= 0 && frequency_awaits_cpus())
        return error_set(error, -EAGAIN,
                         "some limits belong to CPUs that are offline; hwctld restores them as "
                         "soon as those return, and has restored the rest");
    return result < 0 ? result : count + result;
}

static int list_row(int32_t row, struct error *message)
{
    int64_t before = row;
    list_for_each (struct lease, lease, &leases, link) {
        cpu_set_t held = lease->policies, cpus;
        struct range range;
        struct cpus_text text;
        while (frequency_take_alike(&held, &cpus, &range)) {
            if (before-- == 0)
                return error_set(message, lease->process,
                                 "{\"cpus\": \"%.400s\", \"min_khz\": %u, \"max_khz\": %u}",
                                 cpus_format(&cpus, &text), range.khz[SIDE_MIN],
                                 range.khz[SIDE_MAX]);
        }
        size_t pins = pinning_count(lease);
        if (pins > 0 && before-- == 0)
            return error_set(message, lease->process, "{\"pins\": %zu}", pins);
    }
    return 0;
}

static int greet(struct lease *lease, const struct request *request, struct error *error)
{
    if (request->id != lease->process)
        return error_set(error, -EXDEV,
                         "hwctld runs in another PID namespace, where process ids mean others");
    lease->greeted = true;
    return 0;
}

static int obey(struct lease *lease, const struct request *request, struct error *error)
{
    if (request->operation == OPERATION_HELLO)
        return greet(lease, request, error);
    if (!lease->greeted || request->reserved != 0)
        return error_set(error, -EPROTO, "the request is malformed or out of order");
    switch (request->operation) {
    case OPERATION_METHOD:
        return frequency_method(&request->cpus, error);
    case OPERATION_FREQUENCY:
        return set_frequency(lease, request, error);
    case OPERATION_PIN_PROCESS:
    case OPERATION_PIN_THREAD:
        return pin(lease, request, error);
    case OPERATION_CHECK:
        return check(lease, error);
    case OPERATION_TERMS:
        return set_terms(lease, request, error);
    case OPERATION_RELEASE:
        return release(lease, error);
    case OPERATION_RESTORE:
        return restore(lease, error);
    case OPERATION_LIST:
        return list_row(request->id, error);
    default:
        return error_set(error, -EOPNOTSUPP, "this hwctld has no operation %u; upgrade it",
                         request->operation);
    }
}

int lease_serve(struct lease *lease, const struct request *request, struct error *error)
{
    int result = obey(lease, request, error);
    bool holds = CPU_COUNT(&lease->policies) > 0 || pinning_count(lease) > 0;
    lease->lapse_ns = holds && lease->term_ns ? clock_now_ns() + lease->term_ns : 0;
    return result;
}
