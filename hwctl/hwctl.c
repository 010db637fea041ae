#include "hwctl/hwctl.h"

#include "common/text.h"
#include "hwctl/connection.h"
#include "hwctl/cpus.h"
#include "hwctl/sysfs.h"
#include "hwctl/threads.h"
#include "hwctl/topology.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

struct hwctl {
    char *sysfs;
    struct topology topology;
    int socket;           /* -1 until hwctld is first needed */
    pid_t owner;          /* the process whose lease this is */
    bool holds;           /* something was set since the last release */
    bool lost;            /* and then hwctld went away */
    struct request terms; /* for each new connection; zeroed if there are none */
    struct error error;
};

int hwctl_open(const char *sysfs, struct hwctl **opened)
{
    struct hwctl *hwctl = *opened = calloc(1, sizeof *hwctl);
    if (!hwctl)
        return -ENOMEM;
    hwctl->socket = -1;
    hwctl->owner = getpid();
    if (!sysfs)
        sysfs = secure_getenv("EOFFLOAD_SYSFS");
    if (!sysfs || !*sysfs)
        sysfs = "/sys";
    hwctl->sysfs = realpath(sysfs, NULL);
    if (!hwctl->sysfs)
        return error_set(&hwctl->error, -errno, "cannot use \"%s\" as the sysfs root: %s", sysfs,
                         strerror(errno));
    return hwctl_refresh(hwctl);
}

static void disconnect(struct hwctl *hwctl)
{
    cleanup_close(&hwctl->socket);
    hwctl->socket = -1;
}

void hwctl_close(struct hwctl *hwctl)
{
    if (!hwctl)
        return;
    if (hwctl->owner == getpid())
        hwctl_release(hwctl);
    disconnect(hwctl);
    topology_clear(&hwctl->topology);
    free(hwctl->sysfs);
    free(hwctl);
}

const char *hwctl_message(const struct hwctl *hwctl)
{
    return hwctl ? hwctl->error.message : "out of memory";
}

size_t hwctl_cluster_count(const struct hwctl *hwctl)
{
    return hwctl->topology.count;
}

const struct hwctl_cluster *hwctl_cluster(const struct hwctl *hwctl, size_t cluster)
{
    return cluster < hwctl->topology.count ? &hwctl->topology.clusters[cluster].view : NULL;
}

PRINTF_LIKE(2, 3) static void extend_message(struct hwctl *hwctl, const char *format, ...)
{
    char *message = hwctl->error.message;
    size_t length = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof hwctl->error.message - length, format, arguments);
    va_end(arguments);
}

int hwctl_find_cluster(struct hwctl *hwctl, const char *name)
{
    const struct topology *topology = &hwctl->topology;
    for (size_t i = 0; i < topology->count; i++) {
        if (text_same_name(name, topology->clusters[i].name))
            return (int)i;
    }
    error_format(&hwctl->error, "no cluster \"%.100s\" is online; this machine has", name);
    for (size_t i = 0; i < topology->count; i++)
        extend_message(hwctl, "%s %s", i ? "," : ":", topology->clusters[i].name);
    return -ENOENT;
}

int hwctl_refresh(struct hwctl *hwctl)
{
    struct topology old = hwctl->topology;
    int result = topology_find(hwctl->sysfs, &hwctl->topology, &hwctl->error);
    if (result == 0)
        topology_clear(&old);
    return result;
}

static int call_connected(struct hwctl *hwctl, struct request *requests, size_t count)
{
    int result = connection_call(hwctl->socket, requests, count, &hwctl->error);
    if (result == -ECONNRESET) {
        disconnect(hwctl);
        hwctl->lost = hwctl->holds;
    }
    return result;
}

/* If hwctld has died, another is started, which first undoes what that one left. */
static int call_several(struct hwctl *hwctl, struct request *requests, size_t count)
{
    if (hwctl->owner != getpid())
        return error_set(&hwctl->error, -EBADF, "a forked child must open a handle of its own");
    if (hwctl->socket >= 0) {
        int result = call_connected(hwctl, requests, count);
        if (result != -ECONNRESET)
            return result;
    }
    int fd = connection_open(hwctl->sysfs, &hwctl->error);
    if (fd < 0)
        return fd;
    hwctl->socket = fd;
    int result = hwctl->terms.operation ? call_connected(hwctl, &hwctl->terms, 1) : 0;
    return result < 0 ? result : call_connected(hwctl, requests, count);
}

static int call(struct hwctl *hwctl, struct request *request)
{
    return call_several(hwctl, request, 1);
}

static int reject_number(struct hwctl *hwctl, size_t cluster)
{
    return error_set(&hwctl->error, -EINVAL, "there is no cluster %zu; this machine has %zu",
                     cluster, hwctl->topology.count);
}

static int call_on_cluster(struct hwctl *hwctl, size_t cluster, struct request request)
{
    if (cluster >= hwctl->topology.count)
        return reject_number(hwctl, cluster);
    request.cpus = hwctl->topology.clusters[cluster].cpus;
    int result = call(hwctl, &request);
    /* Even a refused setting may have left something to undo. */
    hwctl->holds |= request.operation != OPERATION_METHOD && hwctl->socket >= 0;
    return result;
}

int hwctl_method(struct hwctl *hwctl, size_t cluster)
{
    return call_on_cluster(hwctl, cluster, (struct request){.operation = OPERATION_METHOD});
}

int hwctl_limits(struct hwctl *hwctl, size_t cluster, uint32_t *min_khz, uint32_t *max_khz)
{
    if (cluster >= hwctl->topology.count)
        return reject_number(hwctl, cluster);
    const struct cluster *found = &hwctl->topology.clusters[cluster];
    uint32_t least = found->view.max_khz, most = 0;
    for (size_t i = 0; i < hwctl->topology.domains.count; i++) {
        const struct domain *domain = &hwctl->topology.domains.items[i];
        if (!cpus_overlap(&domain->cpus, &found->cpus))
            continue;
        struct sysfs_path folder;
        sysfs_path(&folder, "%s/" SYSFS_CPU_FOLDER "/%s", hwctl->sysfs, domain->folder);
        uint32_t low = domain->min_khz, high = domain->max_khz;
        sysfs_read_u32(folder.text, "scaling_min_freq", &low);
        sysfs_read_u32(folder.text, "scaling_max_freq", &high);
        least = MIN(least, low);
        most = MAX(most, high);
    }
    *min_khz = MIN(least, most);
    *max_khz = most;
    return 0;
}

int hwctl_set_terms(struct hwctl *hwctl, int lapse_ms, unsigned flags)
{
    struct request terms = {.operation = OPERATION_TERMS, .id = lapse_ms, .max_khz = flags};
    int result = call(hwctl, &terms);
    if (result == 0)
        hwctl->terms = terms;
    return result;
}

static int reject_frequency(struct hwctl *hwctl, const struct hwctl_cluster *cluster, uint32_t khz)
{
    /* A long list is thinned to fit the message. */
    enum {
        MOST_LISTED = 40
    };
    size_t stride = (cluster->step_count + MOST_LISTED - 1) / MOST_LISTED;
    error_format(&hwctl->error, "%" PRIu32 " kHz is outside the range of cluster %s; %s", khz,
                 cluster->name, stride > 1 ? "among its steps are" : "its steps are");
    for (size_t i = 0; i + 1 < cluster->step_count; i += stride)
        extend_message(hwctl, " %" PRIu32 ",", cluster->steps_khz[i]);
    extend_message(hwctl, " %" PRIu32 " kHz", cluster->max_khz);
    return -ERANGE;
}

static uint32_t load_at(const struct hwctl_cluster *cluster, uint32_t khz)
{
    return (uint32_t)MIN((uint64_t)cluster->capacity * khz / cluster->max_khz, CLAMP_MOST);
}

int hwctl_set_frequency(struct hwctl *hwctl, size_t cluster, uint32_t min_khz, uint32_t max_khz)
{
    const struct hwctl_cluster *view = hwctl_cluster(hwctl, cluster);
    if (!view)
        return reject_number(hwctl, cluster);
    if (min_khz > max_khz)
        return error_set(&hwctl->error, -EINVAL,
                         "the minimum, %" PRIu32 " kHz, is above the maximum, %" PRIu32 " kHz",
                         min_khz, max_khz);
    struct request request = {
        .operation = OPERATION_FREQUENCY, .min_khz = min_khz, .max_khz = max_khz};
    if (max_khz > 0 && view->domain_count > 0) {
        if (min_khz < view->min_khz || max_khz > view->max_khz)
            return reject_frequency(hwctl, view, min_khz < view->min_khz ? min_khz : max_khz);
        request.clamp = (struct clamp){load_at(view, min_khz), load_at(view, max_khz)};
    }
    return call_on_cluster(hwctl, cluster, request);
}

static int pin_at_once(struct hwctl *hwctl, const struct hwctl_pin *pins, size_t count)
{
    struct request requests[CONNECTION_MOST_REQUESTS];
    for (size_t i = 0; i < count; i++) {
        const struct hwctl_pin *pin = &pins[i];
        pid_t caller = pin->is_thread ? gettid() : getpid();
        requests[i] = (struct request){.operation = pin->is_thread ? OPERATION_PIN_THREAD
                                                                   : OPERATION_PIN_PROCESS,
                                       .id = pin->id ? pin->id : caller,
                                       .cpus = hwctl->topology.clusters[pin->cluster].cpus};
    }
    int result = call_several(hwctl, requests, count);
    hwctl->holds |= hwctl->socket >= 0;
    return result;
}

int hwctl_pin_several(struct hwctl *hwctl, const struct hwctl_pin *pins, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (pins[i].cluster >= hwctl->topology.count)
            return reject_number(hwctl, pins[i].cluster);
    }
    int failure = 0;
    for (size_t done = 0; done < count; done += CONNECTION_MOST_REQUESTS) {
        int result = pin_at_once(hwctl, pins + done, MIN(count - done, CONNECTION_MOST_REQUESTS));
        failure = result < 0 ? result : failure;
    }
    return failure;
}

int hwctl_pin_process(struct hwctl *hwctl, pid_t process, size_t cluster)
{
    return hwctl_pin_several(hwctl, &(struct hwctl_pin){process, false, cluster}, 1);
}

int hwctl_pin_thread(struct hwctl *hwctl, pid_t thread, size_t cluster)
{
    return hwctl_pin_several(hwctl, &(struct hwctl_pin){thread, true, cluster}, 1);
}

static int report_loss(struct hwctl *hwctl)
{
    return error_set(&hwctl->error, -ESTALE, "hwctld ended while it held this setting");
}

int hwctl_check(struct hwctl *hwctl)
{
    int result = 0;
    if (hwctl->holds && !hwctl->lost && hwctl->owner == getpid())
        result = call_connected(hwctl, &(struct request){.operation = OPERATION_CHECK}, 1);
    return hwctl->lost ? report_loss(hwctl) : result;
}

int hwctl_release(struct hwctl *hwctl)
{
    if (!hwctl->holds)
        return 0;
    int result = call(hwctl, &(struct request){.operation = OPERATION_RELEASE});
    if (hwctl->socket < 0)
        return result;
    if (result == 0 && hwctl->lost)
        result = report_loss(hwctl);
    hwctl->holds = false;
    hwctl->lost = false;
    return result;
}

int hwctl_restore(struct hwctl *hwctl)
{
    return call(hwctl, &(struct request){.operation = OPERATION_RESTORE});
}

int hwctl_slow_down(struct hwctl *hwctl)
{
    int cpu = sched_getcpu();
    for (size_t i = 0; i < hwctl->topology.count && cpu >= 0; i++) {
        const struct cluster *cluster = &hwctl->topology.clusters[i];
        if (!CPU_ISSET((unsigned)cpu, &cluster->cpus))
            continue;
        if (cluster->view.domain_count == 0)
            return error_set(&hwctl->error, HWCTL_PINNING_ONLY, "this machine has no cpufreq");
        return hwctl_set_frequency(hwctl, i, cluster->view.min_khz, cluster->view.min_khz);
    }
    return error_set(&hwctl->error, -ENXIO, "CPU %d is in no known cluster", cpu);
}

int hwctl_confine(struct hwctl *hwctl, const char *name)
{
    int cluster = hwctl_find_cluster(hwctl, name);
    if (cluster < 0)
        return cluster;
    const cpu_set_t *cpus = &hwctl->topology.clusters[cluster].cpus;
    int result = threads_move((struct threads){getpid(), true}, cpus);
    return result < 0 ? threads_explain(result, getpid(), cpus, &hwctl->error) : 0;
}
